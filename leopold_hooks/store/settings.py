"""Where settings come from: flag, `LEOPOLD_<KEY>`, GUARDRAILS.md, default."""

import os

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import (
    ALIASES,
    CONVERTERS,
    Settings,
    convert_setting,
    is_checks_heading,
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


def read_brief(project: Project, name: str) -> str:
    """The text of GUARDRAILS.md, MISSION.md or CHARTER.md, each of which may be absent."""
    try:
        with open(project.path(name), "rb") as file:
            return decode(file.read(), f"{FOLDER}/{name}")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise InputError(f"{FOLDER}/{name} cannot be read: {error.strerror}.") from None


def brief_text(project: Project, name: str) -> str:
    """MISSION.md or CHARTER.md, without the hints that stand in comments."""
    import re

    text = re.sub(r"(?s)<!--.*?-->", "", read_brief(project, name).removeprefix("\ufeff"))
    has_words = any(line.strip() and not line.startswith("#") for line in text.splitlines())
    return text if has_words else ""


def file_settings(project: Project) -> Settings:
    """What GUARDRAILS.md says, without flags and variables."""
    return Settings(parse_settings(read_brief(project, GUARDRAILS), _SHOWN_AS, CONVERTERS))


def load_settings(
    project: Project,
    flags: "Mapping[str, object] | None" = None,
    keys: "Collection[str]" = CONVERTERS,
) -> Settings:
    """`keys` lets a caller ignore a mistake in a setting that it does not use."""
    values = parse_settings(read_brief(project, GUARDRAILS), _SHOWN_AS, keys)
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


def misspelt_settings(project: Project) -> list[str]:
    """Warnings about lines that are read as prose, although they look like a setting."""
    import re  # these two are too slow to load for the guard
    from difflib import get_close_matches

    text = read_brief(project, GUARDRAILS)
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
        if found and found[1] in CONVERTERS.keys() - given:
            warnings[number] = f"This line is ignored. A setting is written `{found[1]}: VALUE`."
        elif is_checks_heading(line) and "check" not in given:
            warnings[number] = "No check is read here. List each as a bullet under a `##` heading."
    return [f"{_SHOWN_AS}:{number}: {warnings[number]}" for number in sorted(warnings)]
