"""Reads the events of a headless session of Codex.

What it prints gives no usage until a turn has ended well, and no error's kind. Its own record of
the session, the rollout, has both.
"""

import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from leopold_hooks.harness.faults import brief, classify, hooks_are_off, last_words, stated_wait
from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.harness.session import (
    Action,
    Reply,
    Request,
    Standing,
    describe_call,
    read_new_events,
)

_RECENT_DAYS = 3


def _as_typed(command: str) -> str:
    """Take the agent's line out of the shell that Codex wraps around it."""
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c" | "-lc", line]:
                return line
    return command


def _actions(stage: str, item: Json) -> list[Action]:
    match stage, item:
        case "item.started", {"type": "command_execution", "command": str(command)}:
            return [Action("ran", _as_typed(command))]
        case "item.started", {"type": "mcp_tool_call", "server": server, "tool": tool}:
            return [Action("ran", describe_call(f"mcp__{server}__{tool}", item.get("arguments")))]
        case "item.completed", {"type": "command_execution", "aggregated_output": str(output)}:
            return [Action("printed", output)]
        case "item.completed", {"type": "file_change", "changes": list(changes)}:
            return [Action("ran", f"apply_patch {change['path']}") for change in changes]
        case "item.completed", {"type": "web_search"}:
            return [Action("ran", describe_call("web_search", item))]
        case "item.completed", {"type": "agent_message", "text": str(text)}:
            return [Action("said", text)]
    return []


def _find_rollout(session_id: str) -> Path | None:
    days = sorted(Path(CLIENTS["codex"].user_path).parent.glob("sessions/*/*/*"))[-_RECENT_DAYS:]
    return next((path for day in days for path in day.glob(f"rollout-*{session_id}.jsonl")), None)


class CodexReader:
    def __init__(self, request: Request) -> None:
        self._sign, self._earlier = request.sign, request.totals[1]
        self._session_id = self._text = self._failure = self._error_kind = ""
        self._http_status: int | None = None
        self._total = self._total_at_call = self._earlier
        self._is_calling = self._has_completed = False
        self._has_sign = self._is_unguarded = False
        self._rollout = _find_rollout(request.resume) if request.resume else None
        self._offset = self._rollout.stat().st_size if self._rollout else 0

    def hear(self, event: Json) -> list[Action]:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self._session_id = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                self._text = said
            case {"type": "turn.completed", "usage": usage}:
                self._has_completed = True
                self._count(usage)
            case {"type": "turn.failed", "error": {"message": message}}:
                self._failure = message
        if actions := _actions(event.get("type", ""), event.get("item", {})):
            self._look_for_sign()
        return actions

    def _look_for_sign(self) -> None:
        self._has_sign = self._has_sign or self._sign.exists()
        self._is_unguarded = not self._has_sign

    def _count(self, totals: Json) -> None:
        total = totals.get("input_tokens", 0) + totals.get("output_tokens", 0)
        self._total = max(self._total, total)

    def _read_rollout(self) -> None:
        if self._session_id and not self._rollout:
            self._rollout = _find_rollout(self._session_id)
        if self._rollout:
            with suppress(OSError):
                rows, self._offset = read_new_events(self._rollout, self._offset)
                for row in rows:
                    self._hear_row(row.get("payload"))

    def _hear_row(self, row: object) -> None:
        match row:
            case {"type": "user_message"} | {"item": {"type": "UserMessage"}}:
                self._look_for_sign()  # the model has not replied yet
            case {"type": "function_call" | "custom_tool_call"}:
                self._is_calling = True
            case {"thread_token_usage": totals} | {"info": {"total_token_usage": totals}}:
                self._count(totals)
                if self._is_calling:
                    self._total_at_call, self._is_calling = self._total, False
            case {"error": {"codex_error_info": str(kind)}}:
                self._error_kind = kind
            case {"error": {"codex_error_info": dict(kinds)}}:
                for facts in kinds.values():
                    self._http_status = (facts or {}).get("http_status_code")

    def standing(self) -> Standing:
        self._read_rollout()
        tokens = self._total_at_call - self._earlier
        return Standing(tokens, self._has_completed, self._is_unguarded)

    def reply(self, stderr: str, status: int) -> Reply:
        self._read_rollout()
        reply = Reply(
            "", self._session_id, tokens=self._total - self._earlier, totals=(0, self._total)
        )
        if self._is_unguarded:
            return replace(reply, fault="unsafe", detail=hooks_are_off("Codex"))
        if failure := self._failure:
            return replace(
                reply,
                fault=classify(failure, self._http_status, self._error_kind),
                detail=brief(failure),
                retry_after=stated_wait(failure, datetime.now()),
            )
        if not self._has_completed:
            return replace(reply, fault="error", detail=last_words("codex", stderr, status))
        return replace(reply, text=self._text)
