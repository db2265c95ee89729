"""Headless sessions of Claude Code."""

import json
import os
import shlex

from leopold_hooks.errors import InputError
from leopold_hooks.harness.claude_events import ClaudeReader
from leopold_hooks.harness.claude_sandbox import (
    RESTORE_GIT_SETTINGS,
    git_variables,
    placeholder_remover,
    sandbox_settings,
)
from leopold_hooks.harness.claude_settings import policy_against_hooks
from leopold_hooks.harness.hooks import session_hooks
from leopold_hooks.harness.session import (
    SIGN_VARIABLE,
    Access,
    Launch,
    Request,
    start_hooks,
)

# The variables behind --bare and --safe-mode, each of which switches all hooks off.
HOOKS_OFF_VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
_RETRIES = "CLAUDE_CODE_MAX_RETRIES"

_HEADLESS = (
    *("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
    *("--include-hook-events", "--include-partial-messages"),
)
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
        self._hooks = session_hooks(self.name) | start_hooks(RESTORE_GIT_SETTINGS)

    def launch(self, request: Request) -> Launch:
        env = {
            **dict.fromkeys(HOOKS_OFF_VARIABLES, "0"),
            _RETRIES: os.environ.get(_RETRIES, "2"),  # longer waits are the driver's
            "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0",  # or a subagent is ended after ten minutes
            SIGN_VARIABLE: str(request.sign),
            **git_variables(request),
            **request.env,
        }
        if request.effort:
            env["CLAUDE_CODE_EFFORT_LEVEL"] = request.effort  # the person's would beat the flag
        # The `env` of the person's settings beats the process's, and this one beats theirs.
        settings = {"disableAllHooks": False, "hooks": self._hooks, "env": env}
        if request.sandbox and request.access != "read":
            settings["sandbox"] = sandbox_settings(request)
        options = {
            "settings": json.dumps(settings),
            "model": request.model,
            "effort": request.effort,
            "resume": request.resume,
            "max-budget-usd": "" if request.budget_usd is None else f"{request.budget_usd:.6f}",
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        argv = [self._program, *_HEADLESS, *_ACCESS[request.access], *flags]
        # Without `client_composed`, an `@.env` in a quoted diff would attach that file.
        message = {"role": "user", "content": request.prompt.encode(errors="replace").decode()}
        prompt = {"type": "user", "message": message, "client_composed": True}
        return Launch(argv, env, json.dumps(prompt) + "\n", placeholder_remover(request.cwd))

    def reader(self, request: Request) -> ClaudeReader:
        return ClaudeReader(request)

    def resume_command(self, session_id: str) -> str:
        return shlex.join([self.name, "--resume", session_id])
