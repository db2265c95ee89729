"""Follows Codex's own records of a session and of its subagents, the rollouts.

What Codex prints gives no usage until a turn has ended well, no error's kind, and nothing of a
subagent. The rollouts have all three.
"""

import time
from contextlib import suppress
from pathlib import Path

from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.harness.session import read_new_events

_RECENT_DAYS = 3
_GLANCE = 0.1  # seconds


def tokens_in(usage: Json) -> int:
    return int(usage.get("input_tokens", 0) + usage.get("output_tokens", 0))


def _find(thread: str) -> Path | None:
    days = sorted(Path(CLIENTS["codex"].user_path).parent.glob("sessions/*/*/*"))[-_RECENT_DAYS:]
    return next((path for day in days for path in day.glob(f"rollout-*{thread}.jsonl")), None)


class _Thread:
    """What one rollout has shown so far."""

    def __init__(self, name: str, *, is_subagent: bool, path: Path | None = None) -> None:
        self._name, self._is_subagent = name, is_subagent
        self._path, self._offset = path, 0
        self._is_calling = self.is_in_a_turn = False
        self.tokens = self.tokens_at_call = self.prompts = 0
        self.turn_began = self.error_kind = ""
        self.http_status: int | None = None
        self.others: set[str] = set()  # the threads that it started or wrote to

    def read_on(self) -> None:
        self._path = self._path or _find(self._name)
        if self._path:
            with suppress(OSError):
                rows, self._offset = read_new_events(self._path, self._offset)
                for row in rows:
                    self._hear(row.get("payload"), row.get("timestamp", ""))

    def _hear(self, row: object, when: str) -> None:
        match row:
            case {"type": "task_started"}:
                self.is_in_a_turn, self.turn_began = True, when
                self.error_kind, self.http_status = "", None
            case {"type": "task_complete" | "turn_aborted"}:
                self.is_in_a_turn = False
        match row:
            case {"type": "user_message"} | {"item": {"type": "UserMessage"}}:
                self.prompts += 1
            case {"type": "function_call" | "custom_tool_call"}:
                self._is_calling = True
            case {"thread_id": self._name, "thread_token_usage": totals}:
                self._count(totals)
            # This names no thread, and a subagent's rollout may start with a copy of its parent's.
            case {"info": {"total_token_usage": totals}} if not self._is_subagent:
                self._count(totals)
            case {"item": {"agent_thread_id": str(other)}} | {"new_thread_id": str(other)}:
                self.others.add(other)
            case {"item": {"receiver_thread_ids": list(others)}}:
                self.others.update(others)
            case {"error": {"codex_error_info": str(kind)}}:
                self.error_kind = kind
            case {"error": {"codex_error_info": dict(kinds)}}:
                for facts in kinds.values():
                    self.http_status = (facts or {}).get("http_status_code")

    def _count(self, totals: Json) -> None:
        self.tokens = max(self.tokens, tokens_in(totals))
        if self._is_calling:
            self.tokens_at_call, self._is_calling = self.tokens, False


class Rollouts:
    """`main` is the session's own thread. `path` is its rollout, if that is known."""

    def __init__(self, session_id: str, path: Path | None = None) -> None:
        self._session_id = session_id
        self.main = _Thread(session_id, is_subagent=False, path=path)
        self._subagents: dict[str, _Thread] = {}
        self.read_on()

    def read_on(self) -> None:
        threads = [self.main, *self._subagents.values()]
        for thread in threads:
            thread.read_on()
            for name in thread.others - {self._session_id, *self._subagents}:
                self._subagents[name] = _Thread(name, is_subagent=True)
                threads.append(self._subagents[name])

    @property
    def subagents_tokens(self) -> int:
        return sum(thread.tokens for thread in self._subagents.values())

    def wait_for_subagents(self, seconds: float) -> None:
        """Only for those of the present turn: one that was killed earlier has recorded no end."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and any(
            thread.is_in_a_turn and thread.turn_began >= self.main.turn_began
            for thread in self._subagents.values()
        ):
            time.sleep(_GLANCE)
            self.read_on()
