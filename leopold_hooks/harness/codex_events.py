"""Reads the events of a headless session of Codex."""

import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from leopold_hooks.harness.codex_rollout import Rollouts, tokens_in
from leopold_hooks.harness.faults import brief, classify, hooks_are_off, last_words, stated_wait
from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.session import Action, Reply, Request, Standing, describe_call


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


class CodexReader:
    def __init__(self, request: Request) -> None:
        self._sign = request.sign
        self._session_id = self._text = self._failure = ""
        self._has_completed = self._has_sign = self._is_unguarded = False
        self._earlier = self._printed_total = request.totals[1]  # of the main thread alone
        self._rollouts = past = Rollouts(request.resume) if request.resume else None
        self._earlier_prompts = past.main.prompts if past else 0
        self._subagents_earlier = past.subagents_tokens if past else 0

    def hear(self, event: Json) -> list[Action]:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self._session_id = thread
                self._rollouts = self._rollouts or Rollouts(thread)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                self._text = said
            case {"type": "turn.completed", "usage": usage}:
                self._has_completed = True
                self._printed_total = max(self._printed_total, tokens_in(usage))
            case {"type": "turn.failed", "error": {"message": message}}:
                self._failure = message
        actions = _actions(event.get("type", ""), event.get("item", {}))
        if any(action.kind != "said" for action in actions):
            self._look_for_sign()
        return actions

    def _look_for_sign(self) -> None:
        self._has_sign = self._has_sign or self._sign.exists()
        self._is_unguarded = not self._has_sign

    def _read_on(self) -> None:
        if self._rollouts:
            self._rollouts.read_on()
            if self._rollouts.main.prompts > self._earlier_prompts:
                self._look_for_sign()  # as a rule, before the model has replied

    def _own_tokens(self, total: int) -> int:
        """What this launch has used, given the main thread's total."""
        subagents = self._rollouts.subagents_tokens if self._rollouts else 0
        return max(total - self._earlier, 0) + subagents - self._subagents_earlier

    def standing(self) -> Standing:
        self._read_on()
        tokens = self._own_tokens(self._rollouts.main.tokens_at_call if self._rollouts else 0)
        return Standing(tokens, self._has_completed, self._is_unguarded)

    def reply(self, stderr: str, status: int) -> Reply:
        self._read_on()
        main = self._rollouts.main if self._rollouts else None
        total = max(self._printed_total, main.tokens if main else 0)
        reply = Reply("", self._session_id, tokens=self._own_tokens(total), totals=(0, total))
        if self._is_unguarded:
            return replace(reply, fault="unsafe", detail=hooks_are_off("Codex"))
        if failure := self._failure:
            http_status, kind = (main.http_status, main.error_kind) if main else (None, "")
            return replace(
                reply,
                fault=classify(failure, http_status, kind),
                detail=brief(failure),
                retry_after=stated_wait(failure, datetime.now()),
            )
        if not self._has_completed:
            return replace(reply, fault="error", detail=last_words("codex", stderr, status))
        return replace(reply, text=self._text)
