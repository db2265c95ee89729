"""Reads the `key: value` lines of GUARDRAILS.md. The guard loads this, so it imports little."""

from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import DRIVEN
from leopold_hooks.parsing.text import split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator, Mapping


class Settings:
    """Every setting, with its default. Durations are in seconds."""

    allow: tuple[str, ...] = ()
    autonomy: str = "full"
    budget_tokens: int | None = None
    budget_usd: float | None = None
    check: tuple[str, ...] = ()
    conformance: bool = True
    deny: tuple[str, ...] = ()
    discard: str = "refuse"
    escalation: str = "refuse"
    external: str = "off"
    force: str = "refuse"
    harness: str = ""
    lock: str = "run"
    hooks: bool = True
    max_failures: int = 3
    max_iterations: int = 50
    max_no_progress: int = 6
    max_review_rounds: int = 2
    max_wait: float = 6 * 3600
    model: str = ""
    network: bool = False
    on_failure: str = "stop"
    on_stop: str = ""
    optional: bool = False
    parallel: int = 1
    plan_first: str = "auto"
    plan_first_threshold: int = 6
    promotion: str = "auto"
    review: bool = True
    review_harness: str = ""
    review_model: str = ""
    sandbox: bool = False
    session_timeout: float = 3600
    shape: str = ""
    snapshots: bool = True
    tool_timeout: float = 30 * 60
    worktree_setup: str = ""
    writable: tuple[str, ...] = ()

    def __init__(self, values: "Mapping[str, object] | None" = None) -> None:
        for key, value in (values or {}).items():
            setattr(self, key, tuple(value) if isinstance(value, list) else value)


def _word(text: str) -> str:
    return text.partition("#")[0].strip().strip("`*\"'.")


def _one_of(*words: str, **synonyms: str) -> "Callable[[str], str]":
    def convert(text: str) -> str:
        word = _word(text).lower()
        word = synonyms.get(word, word)
        if word not in words:
            raise ValueError(" or ".join(words))
        return word

    return convert


SHAPES = ("box", "section", "id", "list")


def _shape(text: str) -> str:
    """Empty for `auto`: the plan decides."""
    return _one_of("auto", *SHAPES)(text).removeprefix("auto")


def _switch(text: str) -> bool:
    word = _word(text).lower()
    if word in ("on", "true", "yes", "enabled", "1"):
        return True
    if word in ("off", "false", "no", "disabled", "0"):
        return False
    raise ValueError("on or off")


def _whole(least: int, most: int = 1_000_000) -> "Callable[[str], int]":
    def convert(text: str) -> int:
        word = _word(text)
        if not (word.isdecimal() and len(word) < 10 and least <= int(word) <= most):
            raise ValueError(f"a whole number from {least} to {most}")
        return int(word)

    return convert


def _number(text: str, expected: str) -> float:
    if not text.strip().replace(".", "", 1).isdecimal():
        raise ValueError(expected)
    return float(text)


def _dollars(text: str) -> float | None:
    word = _word(text).lower().removeprefix("$")
    return None if word in ("none", "off") else _number(word, "an amount such as 2.50")


def _tokens(text: str) -> int | None:
    word = _word(text).lower().removesuffix("tokens").strip().replace("_", "")
    if word in ("none", "off"):
        return None
    if all(len(group) == 3 for group in word.rstrip("km").split(",")[1:]):
        word = word.replace(",", "")
    scale = {"k": 1000, "m": 1_000_000}.get(word[-1:], 1)
    expected = "a number of tokens such as 500000, 500k or 2.5m"
    if len(word) > 15 or (scale == 1 and "." in word):
        raise ValueError(expected)
    return round(_number(word if scale == 1 else word[:-1], expected) * scale)


_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
}


def _duration(text: str) -> float:
    expected = "a duration such as 90s, 30m or 6h"
    word = _word(text).lower()
    unit = word.lstrip("0123456789. ")
    if unit not in _SECONDS:
        raise ValueError(expected)
    return _number(word.removesuffix(unit), expected) * _SECONDS[unit]


def _time_limit(text: str) -> float:
    if seconds := _duration(text):
        return seconds
    raise ValueError("a duration above zero")


def _name(text: str) -> str:
    word = _word(text)
    if len(word.split()) != 1 or word.startswith("-"):
        raise ValueError("one name")
    return word


def _command(text: str) -> str:
    """A leading code span is the command, and the rest is prose. The shell drops `# comments`."""
    command = text[1:].partition("`")[0] if text.startswith("`") else text
    if not command.strip() or command.startswith("#"):
        raise ValueError("a command")
    return "" if _word(command).lower() in ("none", "off") else command.strip()


def _folder(text: str) -> str:
    """A leading code span is the folder. Without one, a comment begins at ` #`."""
    folder = text[1:].partition("`")[0] if text.startswith("`") else f" {text}".partition(" #")[0]
    if not (folder := folder.strip().strip("\"'")):
        raise ValueError("a folder")
    return "" if folder.lower() == "none" else folder


CONVERTERS: "dict[str, Callable[[str], object]]" = {
    "allow": _command,
    "autonomy": _one_of("full", "ask", halt="ask", human="ask"),
    "budget_tokens": _tokens,
    "budget_usd": _dollars,
    "check": _command,
    "conformance": _switch,
    "deny": _command,
    "discard": _one_of("refuse", "snapshot", deny="refuse"),
    "escalation": _one_of("refuse", "allow", deny="refuse"),
    "external": _one_of("hold", "off", on="hold", refuse="hold", allow="off"),
    "force": _one_of("refuse", "lease", deny="refuse"),
    "harness": _one_of(*DRIVEN),
    "lock": _one_of("run", "always", off="run"),
    "hooks": _switch,
    "max_failures": _whole(1),
    "max_iterations": _whole(0),
    "max_no_progress": _whole(1),
    "max_review_rounds": _whole(1),
    "max_wait": _duration,
    "model": _name,
    "network": _switch,
    "on_failure": _one_of("stop", "independent", "continue"),
    "on_stop": _command,
    "optional": _switch,
    "parallel": _whole(1, 64),
    "plan_first": _one_of("off", "auto", "always"),
    "plan_first_threshold": _whole(0, 10),
    "promotion": _one_of("manual", "auto"),
    "review": _switch,
    "review_harness": _one_of(*DRIVEN),
    "review_model": _name,
    "sandbox": _switch,
    "session_timeout": _time_limit,
    "shape": _shape,
    "snapshots": _switch,
    "tool_timeout": _time_limit,
    "worktree_setup": _command,
    "writable": _folder,
}
ALIASES = {"provider": "harness", "worker_model": "model"}
_REPEATABLE = ("allow", "check", "deny", "writable")
#: A sentence may start with one of these, and the first release read every such line as prose.
_EVERYDAY_KEYS = """
    allow budget_tokens external hooks lock optional review_harness sandbox shape writable
"""
#: Sentences have these, and commands and folders hardly do.
_ENGLISH = """
    a an and any anything are but everything except for i if in inside is may me must my never no
    not nothing of only or our outside the to under unless when with without you your
"""


def convert_setting(key: str, text: str, where: str) -> object:
    try:
        value = CONVERTERS[key](text.strip())
    except ValueError as error:
        raise InputError(f"{where}: {key} must be {error}, not {text.strip()!r}.") from None
    return tuple(filter(None, [value])) if key in _REPEATABLE else value


def live_lines(text: str) -> "Iterator[tuple[int, str]]":
    """The numbered lines, without what HTML comments hide."""
    in_comment = False
    for number, line in enumerate(split_lines(text), 1):
        kept, rest = [], line
        while rest:
            before, mark, rest = rest.partition("-->" if in_comment else "<!--")
            if not in_comment:
                kept.append(before)
            in_comment ^= bool(mark)
        yield number, "".join(kept).replace("\xa0", " ").strip()


def _bullet_text(line: str) -> str | None:
    mark, *rest = line.split(None, 1) or [""]
    is_bullet = mark in ("-", "*", "+") or (mark[:-1].isdecimal() and mark[-1] in ".)")
    return rest[0] if is_bullet and rest else None


def _spelling_and_value(line: str) -> tuple[str, str]:
    if line.startswith("`") and ":" in line[1:].partition("`")[0]:
        line = line[1:].partition("`")[0]
    key, colon, value = line.partition(":")
    if key.startswith("**") and not key.endswith("**"):
        value = value.replace("**", "", 1)
    return (key.strip("-*_` \t") if colon else ""), value.strip()


def _key(spelling: str) -> str:
    name = "_".join(spelling.lower().replace("-", " ").split())
    return ALIASES.get(name, name)


def is_prose(line: str) -> bool:
    """Whether it only starts like a setting, as "Hooks: never skip them" does."""
    spelling, value = _spelling_and_value(_bullet_text(line) or line)
    key = _key(spelling)
    if key not in _EVERYDAY_KEYS.split() or "_" in spelling:
        return False
    if not value:
        return True  # the caption of a list
    if key in _REPEATABLE:
        return _is_sentence(value) and not (spelling.islower() and value.startswith("`"))
    try:
        CONVERTERS[key](value)
    except ValueError as expected:
        words = _word(value).lower().split()
        return len(words) > 1 or not (spelling.islower() or _is_typo(words, str(expected)))
    return False


def _is_sentence(value: str) -> bool:
    """Up to a command's first option, since what follows that may be any text."""
    words = value.partition(" #")[0].partition(" -")[0].lower().split()
    is_quoted = value.startswith(("'", '"'))
    is_listing = any(word.endswith(",") for word in words)
    return not is_quoted and (is_listing or any(w.rstrip(".") in _ENGLISH.split() for w in words))


def _is_typo(words: list[str], expected: str) -> bool:
    from difflib import get_close_matches

    return bool(get_close_matches("".join(words), expected.split(), cutoff=0.75))


def is_checks_heading(line: str) -> bool:
    """Also with a number before it, or a remark in brackets after it."""
    return line.partition("(")[0].strip("#*:. \t0123456789").lower() == "verification commands"


def _listed_command(bullet: str) -> str:
    """In "tests: `make test`" and "Run `make test` first", the code span is the command."""
    bullet = bullet.removeprefix("[ ] ").removeprefix("[x] ")
    caption, tick, rest = bullet.partition("`")
    first_word = caption.strip("*_ ").partition(" ")[0]
    is_caption = caption.rstrip("* ").endswith(":") or (
        first_word.isalpha() and first_word.istitle()
    )
    return tick + rest if tick and is_caption else bullet


def setting_lines(text: str) -> "Iterator[tuple[int, str, str]]":
    """`(line number, key, value)` for each line that has a setting's form, known or not."""
    checks_level, in_fence = 0, False  # the level of the checks' heading, while under it
    for number, line in live_lines(text):
        in_fence ^= line.startswith(("```", "~~~"))
        if line.startswith("#"):
            level = len(line) - len(line.lstrip("#"))
            if not (in_fence or 0 < checks_level < level):
                checks_level = level if is_checks_heading(line) else 0
            continue
        bullet = _bullet_text(line)
        spelling, value = _spelling_and_value(bullet or line)
        key = "" if is_prose(line) else _key(spelling)
        if checks_level and bullet and key not in CONVERTERS:
            yield number, "check", _listed_command(bullet)
        elif key:
            yield number, key, value


def parse_settings(text: str, name: str, keys: "Container[str]" = CONVERTERS) -> dict[str, object]:
    """The settings that the text gives. Of two lines with one key the first wins."""
    values: dict[str, object] = {}
    for number, key, raw in setting_lines(text):
        if key in keys:
            value = convert_setting(key, raw, f"{name}:{number}")
            earlier = values.setdefault(key, value)
            if earlier is not value and isinstance(earlier, tuple) and isinstance(value, tuple):
                values[key] = earlier + value
    return values
