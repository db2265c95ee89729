"""Reads the events of a headless session of Claude Code."""

import time
from collections import Counter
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
    read_events,
)
from leopold_hooks.parsing.replies import read_report

_TOTALS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
#: Each count of a reply's usage, with its price in input tokens.
_WEIGHTS = {
    "input_tokens": 1,
    "output_tokens": 5,
    "cache_read_input_tokens": 0.1,
    "cache_creation_input_tokens": 1.25,
}
#: Dollars for an input token of any model, where a client has neither given nor saved its cost.
_GUESSED_PRICE = 5e-6
_AGENT_TASKS = ("local_agent", "local_workflow")  # these end by themselves; a server does not
_ENDED = ("completed", "failed", "stopped", "killed")


def _tokens(usage: Json) -> int:
    return sum(usage.get(count) or 0 for count in _WEIGHTS)


def _total_tokens(totals: Json) -> int:
    models = totals.get("modelUsage", {}).values()
    return sum(model.get(count, 0) for model in models for count in _TOTALS)


def _saved_totals(session_id: str) -> tuple[float, int]:
    """The dollars and tokens that the client wrote to its transcript when it last ended."""
    totals = (0.0, 0)
    for path in Path(CLIENTS["claude"].user_path).parent.glob(f"projects/*/{session_id}.jsonl"):
        with suppress(OSError), path.open("rb") as file:
            for row in read_events(line for line in file if b'"cost-state"' in line):
                if row.get("type") == "cost-state":
                    totals = (row.get("totalCostUSD", 0), _total_tokens(row))
    return totals


class _Usage:
    """What each reply of the model used, a subagent's too."""

    def __init__(self) -> None:
        self._replies: dict[str, Json] = {}
        self._calling: set[str] = set()
        self._streaming = ""
        self.tokens = self.tokens_at_call = 0

    def hear(self, event: Json) -> None:
        match event:
            case {"type": "assistant", "message": {"usage": dict(usage)} as message}:
                name = message.get("id") or str(len(self._replies))
                if any(block.get("type") == "tool_use" for block in message.get("content", ())):
                    self._calling.add(name)
                self._note(name, usage)
            case {"event": {"type": "message_start", "message": {"id": name} as message}}:
                self._streaming = name
                self._note(name, message.get("usage") or {})
            case {"event": {"type": "message_delta", "usage": dict(usage)}}:
                self._note(self._streaming, usage)  # only this has the whole output

    def _note(self, name: str, usage: Json) -> None:
        known = self._replies.setdefault(name, {})
        self.tokens -= _tokens(known)
        known |= {count: max(known.get(count, 0), usage.get(count) or 0) for count in _WEIGHTS}
        self.tokens += _tokens(known)
        if name in self._calling:
            self.tokens_at_call = self.tokens

    def estimated_cost(self) -> float:
        replies = self._replies.values()
        return _GUESSED_PRICE * sum(r[count] * _WEIGHTS[count] for r in replies for count in r)


class _HookWatch:
    """Tells from a session's events that our hooks do not run."""

    def __init__(self, request: Request) -> None:
        self._sign, self._has_sign = request.sign, False
        self._version = ""
        self._seen: Counter[str] = Counter()
        self._commands: set[str] = set()
        self.problem = ""

    def hear(self, event: Json) -> None:
        match event:
            case {
                "subtype": "hook_started" | "hook_response" as stage,
                "hook_event": "SessionStart",
            }:
                self._seen[stage] += 1
            case {"subtype": "hook_response", "hook_name": "PreToolUse:Bash", "outcome": "success"}:
                self._seen["judged"] += 1
            case {"subtype": "init", "claude_code_version": str(version)}:
                self._version = version
            case {"subtype": "status", "status": "requesting"}:
                if self._seen["hook_started"] == self._seen["hook_response"]:
                    self._look_for_sign()
            case {"type": "stream_event"} if self._version:
                self._look_for_sign()
            case {"parent_tool_use_id": None, "message": {"content": list(blocks)}} if (
                self._version
            ):
                for block in blocks:
                    self._count(block)

    def _look_for_sign(self) -> None:
        self._has_sign = self._has_sign or self._sign.exists()
        if not self._has_sign:
            self.problem = hooks_are_off(f"Claude Code {self._version}")

    def _count(self, block: Json) -> None:
        if block.get("type") == "tool_use":
            self._look_for_sign()
            if block.get("name") == "Bash":
                self._commands.add(block["id"])
        elif block.get("tool_use_id") in self._commands and not block.get("is_error"):
            self._seen["ran"] += 1
            if self._seen["ran"] > self._seen["judged"] and not self.problem:
                self.problem = (
                    f"Claude Code {self._version} ran a command that the guard had not answered "
                    "for. `leopold doctor` shows whether it is too old, or its hooks are off."
                )


class ClaudeReader:
    """A launch has several results if background work wakes the agent after it has answered."""

    def __init__(self, request: Request) -> None:
        self._earlier_totals = request.totals
        self._usage, self._hooks = _Usage(), _HookWatch(request)
        self._session_id = self._report = self._error_kind = ""
        self._result: Json | None = None
        self._resets_at: float | None = None
        self._commands: set[str] = set()  # the ids of the calls that run one
        self._tasks: dict[str, bool] = {}  # whether each running task is an agent
        self._has_answered = self._is_done = False

    def hear(self, event: Json) -> list[Action]:
        self._session_id = event.get("session_id") or self._session_id
        self._usage.hear(event)
        self._hooks.hear(event)
        match event:
            case {"type": "assistant" | "user" as speaker, "message": {"content": list(blocks)}}:
                self._has_answered = False
                self._error_kind = str(event.get("api_error") or event.get("error") or "")
                return [action for block in blocks if (action := self._action(speaker, block))]
            case {"type": "result"} if not self._is_done:
                self._hear_result(event)
            case {"subtype": "init"}:
                self._has_answered = False
            case {"subtype": "task_started", "task_id": task}:
                self._tasks[task] = event.get("task_type") in _AGENT_TASKS
            case {"task_id": task, "status": status} | {
                "task_id": task,
                "patch": {"status": status},
            } if status in _ENDED:
                self._tasks.pop(task, None)
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                is_rejected = limit.get("status") == "rejected"
                self._resets_at = limit.get("resetsAt") if is_rejected else None
        return []

    def _hear_result(self, result: Json) -> None:
        self._result, text = result, result.get("result") or ""
        if read_report(text):
            self._report = text
        self._has_answered = not any(self._tasks.values())
        # With no report, the agent may be waiting for its command.
        has_ended = bool(self._report or result.get("is_error"))
        self._is_done = self._has_answered and has_ended and bool(self._tasks)

    def _action(self, speaker: str, block: Json) -> Action | None:
        match block:
            case {"type": "text", "text": str(text)} if speaker == "assistant":
                return Action("said", text)
            case {"type": "tool_use", "id": str(call), "input": {"command": str(command)}}:
                self._commands.add(call)
                return Action("ran", command)
            case {"type": "tool_use", "name": str(tool)}:
                return Action("ran", describe_call(tool, block.get("input")))
            case {"type": "tool_result", "tool_use_id": str(call), "content": content}:
                if call in self._commands or block.get("is_error"):
                    return Action("printed", _text_of(content))
        return None

    def standing(self) -> Standing:
        is_over = self._is_done or bool(self._hooks.problem)
        return Standing(self._usage.tokens_at_call, self._has_answered, is_over)

    def reply(self, stderr: str, status: int) -> Reply:
        result, spent = self._result, self._spent()
        if self._hooks.problem:
            return replace(spent, fault="unsafe", detail=self._hooks.problem)
        if result is None:
            return replace(spent, fault="error", detail=last_words("claude", stderr, status))
        if result.get("is_error"):
            return self._with_fault(spent, result)
        return replace(spent, text=self._report or result.get("result") or "")

    def _spent(self) -> Reply:
        reply = Reply(session_id=self._session_id, totals=self._earlier_totals)
        result, heard = self._result or {}, self._usage.tokens
        own = max(heard, _tokens(result.get("usage") or {}))
        usd, tokens = result.get("total_cost_usd"), _total_tokens(result) or own
        if self._session_id and not self._has_answered:  # it was ended at work
            saved = _saved_totals(self._session_id)
            if saved[0] > max(usd or 0, self._earlier_totals[0]):
                usd, tokens = saved
        if not usd:
            cost = self._usage.estimated_cost() if usd is None else usd
            return replace(reply, cost_usd=cost, tokens=heard, is_cost_estimated=cost > 0)
        reply = replace(reply, cost_usd=usd, tokens=tokens, totals=(usd, tokens))
        # Older versions count each launch by itself. Newer ones carry the session's totals on.
        earlier_usd, earlier_tokens = self._earlier_totals
        has_grown = usd > earlier_usd or (usd == earlier_usd and result.get("is_error"))
        if has_grown and tokens - own >= 0.9 * earlier_tokens:
            return replace(reply, cost_usd=usd - earlier_usd, tokens=tokens - earlier_tokens)
        return reply

    def _with_fault(self, reply: Reply, result: Json) -> Reply:
        message = result.get("result") or " ".join(result.get("errors", ())) or result["subtype"]
        if result.get("subtype") == "error_max_budget_usd":
            return replace(reply, fault="budget", detail=brief(message))
        fault = classify(message, result.get("api_error_status"), self._error_kind)
        wait = stated_wait(message, datetime.now())
        if fault == "rate_limit" and self._resets_at and self._resets_at > time.time():
            wait = self._resets_at - time.time()
        return replace(reply, fault=fault, detail=brief(message), retry_after=wait)


def _text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)
