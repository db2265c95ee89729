"""Headless sessions of Codex."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.codex_config import config_flags, inspect_codex
from leopold_hooks.harness.faults import brief, classify, last_words, stated_wait
from leopold_hooks.harness.hooks import is_ours, session_hooks
from leopold_hooks.harness.session import Access, Launch, Reply, Request, read_events

_UNATTENDED = {
    "features.unified_exec_tty": False,  # no hook sees what is typed into a terminal
    "features.unbounded_connection_retries": False,  # longer waits are the driver's
    "allow_login_shell": False,  # a profile would reset the PATH
}
_SANDBOX_AND_APPROVALS: dict[Access, tuple[str, str]] = {
    "write": ("workspace-write", "on-request"),
    "verify": ("workspace-write", "never"),
    "read": ("read-only", "never"),
}
_EFFORTS = {"max": "xhigh"}  # Codex sends `max` as it is, also to models that lack it
_SHELL_POLICY = "shell_environment_policy"


class Codex:
    name = "codex"
    reports_cost = False

    def __init__(self, program: str, project_root: Path) -> None:
        self._program = program
        hooks = {f"hooks.{event}": groups for event, groups in session_hooks(self.name).items()}
        self._hook_flags = config_flags({"features.hooks": True, **hooks})
        loaded = inspect_codex(program, project_root, self._hook_flags)
        # Only our own hooks are trusted. Those that `init` wired would run a second time.
        state = {
            hook.key: {"enabled": hook.is_from_flag, "trusted_hash": hook.hash}
            for hook in loaded.hooks
            if is_ours(hook.command)
        }
        if sum(hook.is_from_flag for hook in loaded.hooks) != len(hooks):
            raise InputError(
                "Codex would run without the guard: it does not load hooks given by flag. "
                "Update it, ask your administrator, or use --harness claude."
            )
        self._hook_flags += config_flags({"hooks.state": state})
        self._only_variables = (loaded.config.get(_SHELL_POLICY) or {}).get("include_only")

    def _passing_on(self, env: Mapping[str, str]) -> dict[str, object]:
        settings: dict[str, object] = {f"{_SHELL_POLICY}.set.{name}": env[name] for name in env}
        if self._only_variables:
            settings[f"{_SHELL_POLICY}.include_only"] = [*self._only_variables, *env]
        return settings

    def launch(self, request: Request) -> Launch:
        """A resumed session keeps next to nothing, so it gets all the flags again."""
        sandbox, approvals = _SANDBOX_AND_APPROVALS[request.access]
        may_escalate = request.may_escalate and request.access == "write"
        chosen = {
            "model": request.model,
            "model_reasoning_effort": _EFFORTS.get(request.effort, request.effort),
        }
        settings = {
            **_UNATTENDED,
            "approval_policy": approvals,
            # Under `user` an older Codex refuses without asking. The hook answers before either.
            "approvals_reviewer": "auto_review" if may_escalate else "user",
            "sandbox_workspace_write.network_access": request.network,
            **{key: value for key, value in chosen.items() if value},
            **self._passing_on(request.env),
        }
        resume = ["resume", request.resume] if request.resume else []
        flags = ["--json", f"--sandbox={sandbox}", *self._hook_flags, *config_flags(settings)]
        argv = [self._program, "exec", *flags, *resume, "-"]
        return Launch(argv, dict(request.env), request.prompt)

    def read_reply(self, stdout: Iterable[str], stderr: str, status: int) -> Reply:
        session_id, text, failure, tokens = "", "", "", None
        for event in read_events(stdout):
            match event:
                case {"type": "thread.started", "thread_id": str(thread)}:
                    session_id = thread
                case {"type": "item.completed", "item": {"type": "agent_message", "text": said}}:
                    text = said
                case {"type": "turn.completed", "usage": usage}:
                    tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
                case {"type": "turn.failed", "error": {"message": message}}:
                    failure = message
        if failure:
            return Reply(
                session_id=session_id,
                fault=classify(failure),
                detail=brief(failure),
                retry_after=stated_wait(failure, datetime.now()),
            )
        if tokens is None:
            detail = last_words(self.name, stderr, status)
            return Reply(session_id=session_id, fault="error", detail=detail)
        return Reply(text, session_id, tokens=tokens)
