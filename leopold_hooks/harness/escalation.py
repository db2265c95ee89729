"""Tells a request to leave Codex's sandbox from other permission requests."""

import json

from leopold_hooks.harness.payloads import ToolCall


def is_escalation(call: ToolCall, data: bytes) -> bool:
    """Codex, which alone sends `turn_id`, asks about a command or a patch for no other reason."""
    return (call.is_shell or call.is_edit) and "turn_id" in json.loads(data)
