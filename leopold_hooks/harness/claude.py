"""Headless sessions of Claude Code."""

import json
import os
import shlex
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.faults import brief, classify, last_words, stated_wait
from leopold_hooks.harness.hooks import Json, session_hooks
from leopold_hooks.harness.session import Access, Action, Launch, Reply, Request, describe_call

POLICY_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
# The variables behind --bare and --safe-mode, each of which switches all hooks off.
HOOKS_OFF_VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_RETRIES = "CLAUDE_CODE_MAX_RETRIES"

_READING = "Read,Grep,Glob"
_EDITING = "Edit,Write,NotebookEdit"
# These wait for a person, or take the work out of the tree or the session that the driver watches.
_ATTENDED = "AskUserQuestion,EnterPlanMode,EnterWorktree,ScheduleWakeup,CronCreate"
# Root may not skip permissions, so leopold-permission answers whatever the mode would ask.
_ACCESS: dict[Access, list[str]] = {
    "write": ["--permission-mode=acceptEdits", f"--disallowedTools={_ATTENDED}"],
    "verify": ["--permission-mode=default", f"--disallowedTools={_ATTENDED},{_EDITING}"],
    "read": [
        "--permission-mode=dontAsk",
        f"--tools={_READING}",
        f"--allowedTools={_READING}",
        "--strict-mcp-config",
    ],
}
_TOKEN_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def read_settings(path: Path) -> Json:
    """As the client reads them: a file that is missing or malformed holds none."""
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def policy_against_hooks() -> str | None:
    """An administrator's setting that no flag overrides."""
    for folder in POLICY_FOLDERS:
        for path in (folder / "managed-settings.json", *folder.glob("managed-settings.d/*.json")):
            for key in ("disableAllHooks", "allowManagedHooksOnly"):
                if read_settings(path).get(key) is True:
                    return f"{key} in {path}"
    return None


class Claude:
    name = "claude"
    reports_cost = True

    def __init__(self, program: str) -> None:
        if policy := policy_against_hooks():
            raise InputError(
                f"Claude Code would run without the guard, because of {policy}. "
                "Ask your administrator, or use --harness codex."
            )
        self._program = program
        # These are the very commands that `init` wires, and Claude Code runs equal ones once.
        self._hooks = session_hooks(self.name)

    def launch(self, request: Request) -> Launch:
        env = {
            **dict.fromkeys(HOOKS_OFF_VARIABLES, "0"),
            _RETRIES: os.environ.get(_RETRIES, "2"),  # longer waits are the driver's
        }
        if request.effort:
            env["CLAUDE_CODE_EFFORT_LEVEL"] = request.effort  # the person's would beat the flag
        # The `env` of the person's settings beats the process's, and this one beats theirs.
        settings = {"disableAllHooks": False, "hooks": self._hooks, "env": {**env, **request.env}}
        options = {
            "output-format": "stream-json",
            "settings": json.dumps(settings),
            "model": request.model,
            "effort": request.effort,
            "resume": request.resume,
            "max-budget-usd": "" if request.budget_usd is None else f"{request.budget_usd:.6f}",
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        argv = [self._program, "--print", "--verbose", *_ACCESS[request.access], *flags]
        return Launch(argv, {**env, **request.env}, request.prompt)

    def reader(self, request: Request) -> "ClaudeReader":
        return ClaudeReader()

    def resume_command(self, session_id: str) -> str:
        return shlex.join([self.name, "--resume", session_id])


class ClaudeReader:
    def __init__(self) -> None:
        self._session_id = ""
        self._result: Json | None = None
        self._resets_at: float | None = None
        self._commands: set[str] = set()  # the ids of the calls that run one

    def hear(self, event: Json) -> list[Action]:
        self._session_id = event.get("session_id") or self._session_id
        match event:
            case {"type": "assistant" | "user" as speaker, "message": {"content": list(blocks)}}:
                return [action for block in blocks if (action := self._action(speaker, block))]
            case {"type": "result"}:
                self._result = event
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                is_rejected = limit.get("status") == "rejected"
                self._resets_at = limit.get("resetsAt") if is_rejected else None
        return []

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

    def reply(self, stderr: str, status: int) -> Reply:
        session_id, result, resets_at = self._session_id, self._result, self._resets_at
        if result is None:
            detail = last_words(Claude.name, stderr, status)
            return Reply(session_id=session_id, fault="error", detail=detail)
        models = result.get("modelUsage", {}).values()
        tokens = sum(model.get(count, 0) for model in models for count in _TOKEN_COUNTS)
        reply = Reply(session_id=session_id, cost_usd=result.get("total_cost_usd"), tokens=tokens)
        if result.get("is_error"):
            return _with_fault(reply, result, resets_at)
        return replace(reply, text=result.get("result") or "")


def _text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


def _with_fault(reply: Reply, result: Json, resets_at: float | None) -> Reply:
    message = result.get("result") or " ".join(result.get("errors", ())) or str(result["subtype"])
    if result.get("subtype") == "error_max_budget_usd":
        return replace(reply, fault="budget", detail=brief(message))
    fault = classify(message, result.get("api_error_status"))
    wait = stated_wait(message, datetime.now())
    if fault == "rate_limit" and resets_at and resets_at > time.time():
        wait = resets_at - time.time()
    return replace(reply, fault=fault, detail=brief(message), retry_after=wait)
