"""What the clients send to a hook about a tool call, and the replies that they accept."""

import os

from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import of_any_client
from leopold_hooks.parsing.quick_json import loads

SHELL_TOOLS = of_any_client("shell_tools")
EDIT_TOOLS = of_any_client("edit_tools")
_PATH_ARGUMENTS = of_any_client("path_arguments")
_PATCH_ARGUMENTS = of_any_client("patch_arguments")
# These serve for tools that we do not know too, such as those of an MCP server.
_COMMAND_ARGUMENTS = ("command", "cmd", "commandLine", "command_line")
_FOLDER_ARGUMENTS = ("working_directory", "workdir", "cwd", "dir_path")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class ToolCall:
    """`command` is a shell tool's line. `paths` are the files that an edit tool writes."""

    __slots__ = ("command", "cwd", "id", "paths", "session_id", "tool")

    def __init__(
        self,
        tool: str,
        cwd: str,
        *,
        command: str = "",
        paths: tuple[str, ...] = (),
        session_id: str = "",
        id: str = "",
    ) -> None:
        self.tool = tool
        self.cwd = cwd
        self.command = command
        self.paths = paths
        self.session_id = session_id
        #: What tells this call from a later one that is just the same.
        self.id = id

    @property
    def is_shell(self) -> bool:
        return self.tool in SHELL_TOOLS or bool(self.command)

    @property
    def is_edit(self) -> bool:
        return self.tool in EDIT_TOOLS


def read_call(data: bytes) -> ToolCall:
    """Reads the input of PreToolUse or PermissionRequest. Raises `InputError` if it is neither."""
    try:
        payload = loads(data)
    except (ValueError, RecursionError):
        raise InputError("the hook's input is not JSON") from None
    # Copilot CLI spells its PermissionRequest in camel case, and Cursor has conversations.
    call = ToolCall(
        _text(payload, "tool_name", "toolName"),
        _text(payload, "cwd", default="") or _workspace(payload),
        session_id=_text(payload, "session_id", "sessionId", "conversation_id", default=""),
        id=str(_value(payload, "tool_use_id") or ""),
    )
    arguments = _value(payload, "tool_input", "toolInput", "toolArgs")
    if call.is_edit:
        call.paths = _edited_paths(arguments)
    elif command := _command(arguments):
        call.command = command
        folder = _value(arguments, *_FOLDER_ARGUMENTS)
        call.cwd = os.path.join(call.cwd, _clean(folder) if isinstance(folder, str) else "")
    elif call.is_shell:
        # A monitor may watch a socket instead of a command.
        call.command = _text(arguments, "command", default="" if call.tool == "Monitor" else None)
    call.cwd = os.path.abspath(call.cwd)
    return call


def _value(source: object, *keys: str) -> object:
    """That of the first key that has one."""
    values = map(source.get, keys) if isinstance(source, dict) else ()
    return next((value for value in values if value is not None), None)


def _text(source: object, *keys: str, default: str | None = None) -> str:
    value = _value(source, *keys)
    value = default if value is None else value
    if not isinstance(value, str):
        raise InputError(f"the hook's input has no text under `{keys[0]}`")
    return _clean(value)


def _clean(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair


def _workspace(payload: object) -> str:
    """Cursor may leave `cwd` empty."""
    roots = _value(payload, "workspace_roots")
    return _clean(str(roots[0])) if roots and isinstance(roots, list) else ""


def _command(arguments: object) -> str:
    """The line that a tool carries, whole or as a list of words. Nothing if it carries none."""
    command, more = _value(arguments, *_COMMAND_ARGUMENTS), _value(arguments, "args")
    if command is None and isinstance(lines := _value(arguments, "commands"), list):
        return "\n".join(_clean(line) for line in lines if isinstance(line, str))
    if not isinstance(command, str | list):
        return ""
    line = command if isinstance(command, str) else _joined(command)
    return _clean(f"{line} {_joined(more)}" if more and isinstance(more, list) else line)


def _joined(words: list[object]) -> str:
    import shlex

    return shlex.join(map(str, words))


def _edited_paths(arguments: object) -> tuple[str, ...]:
    patch = arguments if isinstance(arguments, str) else _value(arguments, *_PATCH_ARGUMENTS)
    paths = _named_paths(arguments)
    if isinstance(patch, str):
        return (*paths, *patched_paths(_clean(patch)))
    if not paths:
        raise InputError("the hook's input names no file to edit")
    return tuple(paths)


def _named_paths(value: object) -> list[str]:
    """An argument holds a path, or a list of paths or of edits."""
    if isinstance(value, dict):
        value = [value.get(name) for name in _PATH_ARGUMENTS]
    if isinstance(value, list):
        return [path for each in value for path in _named_paths(each)]
    return [_clean(value)] if isinstance(value, str) else []


def patched_paths(patch: str) -> tuple[str, ...]:
    lines = (line.strip() for line in patch.split("\n"))
    return tuple(
        line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)
    )


def _dumps(reply: object) -> str:
    import json  # a call that passes gets no reply, and does without it

    return json.dumps(reply)


def _reply(event: str, **fields: object) -> str:
    # Codex ignores a reply with any key that it does not know.
    return _dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})


def deny_tool_use(reason: str) -> str:
    """For PreToolUse, which passes a call by printing nothing."""
    return _reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def tell_person(message: str) -> str:
    """A warning that the client shows to the person. It decides nothing about the call."""
    return _dumps({"systemMessage": message})


def permission_reply(data: bytes, refusal: str | None) -> str:
    """Allows or refuses the request in `data`. Copilot CLI takes the decision bare."""
    decision = {"behavior": "deny", "message": refusal} if refusal else {"behavior": "allow"}
    try:
        is_bare = _value(loads(data), "toolName") is not None
    except (ValueError, RecursionError):
        is_bare = False
    return _dumps(decision) if is_bare else _reply("PermissionRequest", decision=decision)


def is_escalation(call: ToolCall, data: bytes) -> bool:
    """Claude Code says so. Codex asks about a command or a patch for no other reason."""
    arguments = claude_arguments(data)
    if arguments is None:
        return call.tool in (*SHELL_TOOLS, *EDIT_TOOLS)
    return arguments.get("dangerouslyDisableSandbox") in (True, "true")


def claude_arguments(data: bytes) -> "dict[str, object] | None":
    """The tool's whole input. `None` if the call is from Codex, which alone sends `turn_id`."""
    payload = loads(data)
    arguments = payload.get("tool_input")
    return None if "turn_id" in payload else arguments if isinstance(arguments, dict) else {}
