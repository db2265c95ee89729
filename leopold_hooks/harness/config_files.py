"""Puts our hooks into the text of a client's config file, and takes them out again.

JSON that does not parse raises `InputError`, and any other fault in the text `ValueError`.
"""

import json
import re
import tomllib
from collections.abc import Iterator

from leopold_hooks.harness.codex import toml_value
from leopold_hooks.harness.hooks import Json, is_ours
from leopold_hooks.parsing.json_text import parse_json
from leopold_hooks.parsing.marked_block import line_end, with_block

_BOM = "\ufeff"


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def parse_config(text: str, name: str) -> Json:
    if name.endswith(".toml"):
        return tomllib.loads(text.removeprefix(_BOM))
    config = parse_json(text.encode(), name) if text.removeprefix(_BOM).strip() else {}
    if not isinstance(config, dict):
        raise ValueError("it must hold one JSON object")
    for key in ("hooks", "env"):
        if not isinstance(config.get(key) or {}, dict):
            raise ValueError(f"{key!r} must be an object")
    for event, groups in (config.get("hooks") or {}).items():
        if not _is_list_of_objects(groups) or not all(
            _is_list_of_objects(group.get("hooks", [])) for group in groups
        ):
            raise ValueError(f"hooks.{event} must be a list of objects, each with a list of hooks")
    return config


def _dump_like(text: str, config: Json) -> str:
    """Without a BOM, which makes Codex skip the file."""
    indent = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    dumped = json.dumps(config, indent=indent[1] if indent else 2, ensure_ascii=False)
    return f"{dumped}\n".replace("\n", line_end(text))


def our_hooks(config: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each of our hooks, after its event and its group."""
    for event, groups in (config.get("hooks") or {}).items():
        for group in groups if isinstance(groups, list) else ():
            for hook in group.get("hooks", ()):
                if is_ours(hook.get("command")):
                    yield event, group, hook


def _take_out(config: Json, event: str) -> int:
    """Removes our hooks from one event. Returns the place where they were, or else the end."""
    groups: list[Json] = config["hooks"][event]
    place = len(groups)
    for index, group in reversed(list(enumerate(groups))):
        others = [hook for hook in group.get("hooks", ()) if not is_ours(hook.get("command"))]
        if others:
            group["hooks"] = others
        elif group.get("hooks"):
            del groups[place := index]
    return place


def json_with_hooks(text: str, name: str, ours: Json) -> str:
    config = parse_config(text, name)
    if "env" in ours:
        theirs = config.get("env") or {}
        config["env"] = {**theirs, **ours["env"], **theirs}
    config["hooks"] = config.get("hooks") or {}
    for event, groups in ours["hooks"].items():
        config["hooks"].setdefault(event, [])
        # Codex keeps its trust by position, so the hooks after ours must not move.
        place = _take_out(config, event)
        config["hooks"][event][place:place] = groups
    is_unchanged = config == parse_config(text, name) and not text.startswith(_BOM)
    return text if is_unchanged else _dump_like(text, config)


def json_without_hooks(text: str, name: str, ours: Json) -> str:
    """Gives no text at all if nothing else is left."""
    config = parse_config(text, name)
    events = {event for event, _, _ in our_hooks(config)}
    if not events:
        return text
    for event in events:
        _take_out(config, event)
        if not config["hooks"][event]:
            del config["hooks"][event]
    for variable, value in ours.get("env", {}).items():
        if (config.get("env") or {}).get(variable) == value:
            del config["env"][variable]
    config = {key: value for key, value in config.items() if value or key not in ours}
    return _dump_like(text, config) if config else ""


def toml_with_hooks(text: str, name: str, ours: Json) -> str:
    lines = [
        line
        for event, groups in ours["hooks"].items()
        for group in groups
        for line in (f"[[hooks.{event}]]", *(f"{key} = {toml_value(group[key])}" for key in group))
    ]
    wired = with_block(text, lines)
    parse_config(wired, name)
    return wired
