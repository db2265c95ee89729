"""What the clients send to a hook about a tool call, and the replies that both of them accept."""

import json
import os

from leopold_hooks.errors import InputError

SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class ToolCall:
    """`command` is a shell tool's line. `paths` are the files that an edit tool writes."""

    __slots__ = ("command", "cwd", "paths", "session_id", "tool")

    def __init__(
        self,
        tool: str,
        cwd: str,
        *,
        command: str = "",
        paths: tuple[str, ...] = (),
        session_id: str = "",
    ) -> None:
        self.tool = tool
        self.cwd = cwd
        self.command = command
        self.paths = paths
        self.session_id = session_id

    @property
    def is_shell(self) -> bool:
        return self.tool in SHELL_TOOLS

    @property
    def is_edit(self) -> bool:
        return self.tool in EDIT_TOOLS


def read_call(data: bytes) -> ToolCall:
    """Reads the input of PreToolUse or PermissionRequest. Raises `InputError` if it is neither."""
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        raise InputError("the hook's input is not JSON") from None
    tool = _text(payload, "tool_name")
    cwd = _text(payload, "cwd", "")
    call = ToolCall(
        tool,
        os.path.normpath(cwd) if os.path.isabs(cwd) else os.path.abspath(cwd),
        session_id=_text(payload, "session_id", ""),
    )
    arguments = payload.get("tool_input")
    if call.is_shell:
        # A monitor may watch a socket instead of a command.
        call.command = _text(arguments, "command", "" if tool == "Monitor" else None)
    elif tool == "apply_patch":
        call.paths = patched_paths(_text(arguments, "command"))
    elif call.is_edit:
        call.paths = (_text(arguments, "notebook_path", "") or _text(arguments, "file_path"),)
    return call


def _text(source: object, key: str, default: str | None = None) -> str:
    value = source.get(key) if isinstance(source, dict) else None
    value = default if value is None else value
    if not isinstance(value, str):
        raise InputError(f"the hook's input has no text under `{key}`")
    return value.encode(errors="replace").decode()  # JSON can hold half a surrogate pair


def patched_paths(patch: str) -> tuple[str, ...]:
    lines = (line.strip() for line in patch.split("\n"))
    return tuple(
        line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)
    )


def _reply(event: str, **fields: object) -> str:
    # Codex ignores a reply with any key that it does not know.
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})


def deny_tool_use(reason: str) -> str:
    """For PreToolUse, which passes a call by printing nothing."""
    return _reply("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def tell_person(message: str) -> str:
    """A warning that the client shows to the person. It decides nothing about the call."""
    return json.dumps({"systemMessage": message})


def allow_permission() -> str:
    return _reply("PermissionRequest", decision={"behavior": "allow"})


def deny_permission(message: str) -> str:
    return _reply("PermissionRequest", decision={"behavior": "deny", "message": message})


def is_escalation(call: ToolCall, data: bytes) -> bool:
    """Codex, which alone sends `turn_id`, asks about a command or a patch for no other reason."""
    return (call.is_shell or call.is_edit) and "turn_id" in json.loads(data)
