"""Where settings come from: flag, `LEOPOLD_<KEY>`, the project's file, the person's, default."""

import os

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import (
    ALIASES,
    CONVERTERS,
    Settings,
    convert_setting,
    is_checks_heading,
    is_prose,
    live_lines,
    parse_settings,
    setting_lines,
)
from leopold_hooks.parsing.text import decode
from leopold_hooks.store.project import FOLDER, Project
from leopold_hooks.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

GUARDRAILS = "GUARDRAILS.md"
_SHOWN_AS = f"{FOLDER}/{GUARDRAILS}"
_ADDING_UP = ("allow", "deny", "writable")  # a project's lines add to the person's


def user_settings_path() -> str:
    """The person's own GUARDRAILS.md, which lies beneath that of every project."""
    moved = os.environ.get("XDG_CONFIG_HOME", "")
    folder = moved if os.path.isabs(moved) else os.path.expanduser("~/.config")
    return os.path.join(folder, "leopold", GUARDRAILS)


def _read(path: str, shown_as: str) -> str:
    try:
        with open(path, "rb") as file:
            return decode(file.read(), shown_as)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise InputError(f"{shown_as} cannot be read: {error.strerror}.") from None


def read_brief(project: Project, name: str) -> str:
    """The text of GUARDRAILS.md, MISSION.md or CHARTER.md, each of which may be absent."""
    return _read(project.path(name), f"{FOLDER}/{name}")


def brief_text(project: Project, name: str) -> str:
    """MISSION.md or CHARTER.md, without the hints that stand in comments."""
    import re

    text = re.sub(r"(?s)<!--.*?-->", "", read_brief(project, name).removeprefix("\ufeff"))
    has_words = any(line.strip() and not line.startswith("#") for line in text.splitlines())
    return text if has_words else ""


def _texts(project: Project | None) -> dict[str, str]:
    """Each GUARDRAILS.md by the name that messages give it, the one that wins last."""
    path = user_settings_path()
    texts = {path: _read(path, path)}
    if project:
        texts[_SHOWN_AS] = read_brief(project, GUARDRAILS)
    return texts


def file_values(project: Project | None, keys: "Collection[str]" = CONVERTERS) -> dict[str, object]:
    """The settings that the files give."""
    values: dict[str, object] = {}
    for name, text in _texts(project).items():
        for key, value in parse_settings(text, name, keys).items():
            below = values.get(key)
            if key in _ADDING_UP and isinstance(below, tuple) and isinstance(value, tuple):
                value = below + value
            values[key] = value
    return values


def user_keys() -> set[str]:
    """The settings that the person's own file gives."""
    return {key for text in _texts(None).values() for _, key, _ in setting_lines(text)}


def file_settings(project: Project) -> Settings:
    """What the files say, without flags and variables."""
    return Settings(file_values(project))


def load_settings(
    project: Project | None,
    flags: "Mapping[str, object] | None" = None,
    keys: "Collection[str]" = CONVERTERS,
) -> Settings:
    """`keys` lets a caller ignore a mistake in a setting that it does not use."""
    values = file_values(project, keys)
    for name in (*ALIASES, *keys):
        key, variable = ALIASES.get(name, name), f"LEOPOLD_{name.upper()}"
        if key in keys and os.environ.get(variable):
            values[key] = convert_setting(key, os.environ[variable], variable)
    values.update({key: value for key, value in (flags or {}).items() if value is not None})
    return Settings(values)


def settings_in_force(
    project: Project, state: State, keys: "Collection[str]" = CONVERTERS
) -> Settings:
    """A run keeps the settings that it started with."""
    if state.settings is not None:
        return Settings(state.settings)
    return load_settings(project, keys=keys)


def is_always_locked(project: Project | None) -> bool:
    """Whether agents may not commit or push even outside a run. The guard reports a bad value."""
    try:
        return load_settings(project, keys=("lock",)).lock == "always"
    except InputError:
        return False


def misspelt_settings(project: Project | None) -> list[str]:
    """Warnings about lines that are read as prose, although they look like a setting."""
    return [warning for name, text in _texts(project).items() for warning in _misspelt(text, name)]


def prose_warnings(project: Project | None) -> list[str]:
    """Warnings about sentences that start with a setting's name. They are no mistake."""
    warnings = []
    for name, text in _texts(project).items():
        checks = {number for number, _, _ in setting_lines(text)}
        warnings += [
            f"{name}:{number}: This line starts like a setting, but is read as prose. "
            "To set it, write the key in lower case, and its value alone or in backticks."
            for number, line in live_lines(text)
            if is_prose(line) and number not in checks
        ]
    return warnings


def _misspelt(text: str, name: str) -> list[str]:
    import re  # these two are too slow to load for the guard
    from difflib import get_close_matches

    lines = list(setting_lines(text))
    given = {key for _, key, _ in lines}
    warnings = {
        number: f"`{key}` is not a setting and is ignored. Did you mean `{meant}`?"
        for number, key, value in lines
        if key not in CONVERTERS and value
        for meant in get_close_matches(key, CONVERTERS, n=1, cutoff=0.85)
    }
    for number, line in live_lines(text):
        found = re.match(r"(?:[-*+>|`\s]|\[.\])*(\w+)[*`\s]*[=|:]", line.lower())
        if found and found[1] in CONVERTERS.keys() - given and not is_prose(line):
            warnings[number] = f"This line is ignored. A setting is written `{found[1]}: VALUE`."
        elif is_checks_heading(line) and "check" not in given:
            warnings[number] = "No check is read here. List each as a bullet under a `##` heading."
    return [f"{name}:{number}: {warnings[number]}" for number in sorted(warnings)]
