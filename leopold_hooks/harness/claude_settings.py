"""What the person's and the administrator's settings tell Claude Code."""

from __future__ import annotations

import json
import os
import re

from leopold_hooks.harness.registry import CLIENTS, start_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from pathlib import Path
    from typing import Any

    from leopold_hooks.harness.payloads import ToolCall
    from leopold_hooks.parsing.shell.command import Command

POLICY_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
#: The tools that a rule covers beside the one that it names.
_ALSO_COVERS = {
    "Bash": ("Monitor",),
    "Read": ("Grep", "Glob"),
    "Edit": ("Write", "MultiEdit", "NotebookEdit"),
    "Task": ("Agent",),
}
#: The argument that stands in a rule's brackets, for tools that take no command and no path.
_SUBJECTS = {"Agent": "subagent_type", "Skill": "skill"}


def read_settings(path: Path | str) -> dict[str, Any]:
    """As the client reads them: a file that is missing or malformed holds none."""
    try:
        with open(path, "rb") as file:
            settings = json.loads(file.read())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _policy_files() -> Iterator[str]:
    for folder in POLICY_FOLDERS:
        yield f"{folder}/managed-settings.json"
        if os.path.isdir(more := f"{folder}/managed-settings.d"):
            yield from (f"{more}/{name}" for name in os.listdir(more) if name.endswith(".json"))


def policy_against_hooks() -> str | None:
    """An administrator's setting that no flag overrides."""
    for path in _policy_files():
        for key in ("disableAllHooks", "allowManagedHooksOnly"):
            if read_settings(path).get(key) is True:
                return f"{key} in {path}"
    return None


def _ask_rules(folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each `ask` rule, with the folder that a leading slash stands for in it."""
    user_file = CLIENTS["claude"].user_path
    cached_policy = os.path.join(os.path.dirname(user_file), "remote-settings.json")
    bases = dict.fromkeys([*_policy_files(), cached_policy], folders[0])
    bases[user_file] = os.path.dirname(user_file)
    for name in ("settings.json", "settings.local.json"):
        bases |= {f"{folder}/.claude/{name}": folder for folder in folders}
    for path, base in bases.items():
        match read_settings(path):
            case {"permissions": {"ask": list(rules)}}:
                yield from ((rule.strip(), base) for rule in rules if isinstance(rule, str))


def _fits(pattern: str, text: str) -> bool:
    """`*` stands for any text, and no other character is special."""
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def _fits_command(pattern: str, line: str, commands: Sequence[Command]) -> bool:
    """`npm test:*` and `npm test *` cover `npm test`, with or without more words."""
    pattern = " ".join((pattern[:-2] + " *" if pattern.endswith(":*") else pattern).split())
    texts = {line, *(c.source for c in commands), *(" ".join(c.words) for c in commands)}
    plain = (" ".join(text.split()) for text in texts)
    return any(_fits(pattern, text) or pattern == f"{text} *" for text in plain)


def _fits_path(pattern: str, path: str, base: str, folders: Sequence[str]) -> bool:
    """Patterns are those of `.gitignore`, in any case. A folder's rule covers all that is in it."""
    anchors = {"//": ["/"], "~/": [os.path.expanduser("~")], "/": [base, *folders], "./": folders}
    mark = next((mark for mark in anchors if pattern.startswith(mark)), "")
    parts = pattern.removeprefix(mark).lower().strip("/").split("/")
    if mark in ("", "./"):
        parts.insert(0, "**")  # at any depth: to hold too much is the lesser harm
    for anchor in anchors.get(mark, folders):
        for spelt in (os.path.abspath, os.path.realpath):
            names = os.path.relpath(spelt(path), spelt(anchor)).lower().split("/")
            if names[0] != ".." and _leads(parts, names):
                return True
    return False


def _leads(parts: list[str], names: list[str]) -> bool:
    from fnmatch import fnmatchcase

    used = {0}  # how many names the parts so far can stand for
    for part in parts:
        if part == "**" and used:
            used = set(range(min(used), len(names) + 1))
        else:
            used = {n + 1 for n in used if n < len(names) and fnmatchcase(names[n], part)}
    return bool(used)


def _fits_argument(pattern: str, tool: str, arguments: dict[str, Any]) -> bool:
    name, colon, wanted = pattern.partition(":")
    if name == "domain" and "url" in arguments:
        from urllib.parse import urlsplit

        return _fits(wanted.lower(), urlsplit(arguments["url"]).hostname or "")
    if colon and name in arguments:
        return _fits(wanted.strip().lower(), str(arguments[name]).lower())
    subject = arguments.get(_SUBJECTS.get(tool, ""))
    return isinstance(subject, str) and _fits_command(pattern, subject, ())


def _files_of(commands: Sequence[Command], tool: str) -> Iterator[str]:
    """The files that a line shows it would read, or edit."""
    for command in commands:
        named = [os.path.join(command.cwd, word) for word in command.words[1:]]
        if tool == "Read":
            yield from filter(os.path.exists, named)
        elif tool == "Edit":
            yield from (os.path.join(command.cwd, path) for path in command.writes)
            yield from named if command.program == "tee" else ()


def asking_rule(
    call: ToolCall, arguments: dict[str, Any], commands: Sequence[Command], project_root: str
) -> str | None:
    """The `ask` rule that covers a call. The client does not tell its hook why it asks."""
    folders = [os.path.abspath(start_folder()), project_root]
    named = (arguments.get(key) for key in ("file_path", "path"))
    paths = [os.path.join(call.cwd, path) for path in (*call.paths, *filter(None, named))]
    for rule, base in _ask_rules(folders):
        tool, _, pattern = rule.removesuffix(")").partition("(")
        pattern = re.sub(r"\\([()\\])", r"\1", pattern)  # the client saves these with a backslash
        is_about_tool = (
            _fits(tool, call.tool)
            or call.tool in _ALSO_COVERS.get(tool, ())
            or call.tool.startswith(f"{tool}__")  # all the tools of an MCP server
        )
        if tool in ("Read", "Edit", "Write") and pattern not in ("", "*"):
            files = paths if is_about_tool else _files_of(commands, tool)
            known = (path for path in files if "\0" not in path)
            if any(_fits_path(pattern, path, base, folders) for path in known):
                return rule
        elif is_about_tool and (
            pattern in ("", "*")
            or _fits_command(pattern, call.command, commands)
            or _fits_argument(pattern, call.tool, arguments)
        ):
            return rule
    return None
