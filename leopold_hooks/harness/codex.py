"""Headless sessions of Codex, and the hooks and settings that it would load."""

import json
import shlex
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.codex_events import CodexReader
from leopold_hooks.harness.codex_profile import profile_settings
from leopold_hooks.harness.hooks import STOP_EVENT, Json, hook_config, is_ours, session_hooks
from leopold_hooks.harness.session import (
    SIGN_VARIABLE,
    Access,
    Launch,
    Request,
    read_events,
    start_hooks,
)

_PATIENCE = 60  # seconds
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


@dataclass(frozen=True)
class LoadedHook:
    key: str
    event: str
    command: str
    is_from_flag: bool
    is_enabled: bool
    is_trusted: bool
    hash: str


@dataclass(frozen=True)
class Loaded:
    hooks: list[LoadedHook]
    config: Json
    complaints: list[str]  # about files of hooks that it skipped


def toml_value(value: object) -> str:
    """An inline TOML value. Other than tables, what we write is spelt as in JSON."""
    if isinstance(value, Mapping):
        pairs = (f"{toml_value(key)}={toml_value(item)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def config_flags(settings: Mapping[str, object]) -> list[str]:
    return [
        word for key, value in settings.items() for word in ("-c", f"{key}={toml_value(value)}")
    ]


def _ask(command: Sequence[str], cwd: Path, questions: Mapping[str, Json]) -> dict[str, Json]:
    """The app server's answers by method. It drops open questions once its input ends."""
    client = {"clientInfo": {"name": "leopold", "version": "1"}}
    messages = [
        {"id": "initialize", "method": "initialize", "params": client},
        {"method": "initialized"},
        *({"id": method, "method": method, "params": asked} for method, asked in questions.items()),
    ]
    answers: dict[str, Json] = {}
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with (
        suppress(OSError),  # a program that does not start, or ends early, gives no answers
        subprocess.Popen(
            command, cwd=cwd, stdin=pipe, stdout=pipe, stderr=quiet, text=True
        ) as server,
    ):
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_PATIENCE, server.terminate)
        watchdog.start()
        try:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            for answer in read_events(server.stdout):
                if answer.get("id") in questions:
                    answers[answer["id"]] = answer.get("result", {})
                if len(answers) == len(questions):
                    break
        finally:
            watchdog.cancel()
    return answers


def inspect_codex(program: str, cwd: Path, flags: Sequence[str] = ()) -> Loaded:
    questions: dict[str, Json] = {
        "hooks/list": {"cwds": [str(cwd)]},
        "config/read": {"cwd": str(cwd)},
    }
    answers = _ask([program, *flags, "app-server"], cwd, questions)
    if not all(answers.get(method) for method in questions):
        raise InputError(
            "Codex did not say which hooks it loads. "
            "Run `codex` to see whether it starts, and update it if it is old."
        )
    listing = answers["hooks/list"]["data"][0]
    hooks = [
        LoadedHook(
            key=hook["key"],
            event=hook["eventName"][0].upper() + hook["eventName"][1:],
            command=hook.get("command") or "",
            is_from_flag=hook["source"] == "sessionFlags",
            is_enabled=hook["enabled"],
            is_trusted=hook["trustStatus"] in ("trusted", "managed"),
            hash=hook["currentHash"],
        )
        for hook in listing["hooks"]
    ]
    return Loaded(hooks, answers["config/read"]["config"], listing.get("warnings", []))


class Codex:
    name = "codex"
    reports_cost = False

    def __init__(self, program: str, project_root: Path) -> None:
        self._program = program
        self._root = project_root
        guarding = session_hooks(self.name)
        # The Stop hook waits for subagents, which Codex would cut off as it exits.
        waiting = {STOP_EVENT: hook_config(self.name)["hooks"][STOP_EVENT]}
        by_event = guarding | waiting | start_hooks()
        hooks = {f"hooks.{event}": groups for event, groups in by_event.items()}
        self._hook_flags = config_flags({"features.hooks": True, **hooks})
        loaded = inspect_codex(program, project_root, self._hook_flags)
        # Only our own hooks are trusted. Those that `init` wired would run a second time.
        state = {
            hook.key: {"enabled": hook.is_from_flag, "trusted_hash": hook.hash}
            for hook in loaded.hooks
            if is_ours(hook.command)
        }
        if guarding.keys() - {hook.event for hook in loaded.hooks if hook.is_from_flag}:
            raise InputError(
                "Codex would run without the guard: it does not load hooks given by flag. "
                "Update it, ask your administrator, or use --harness claude."
            )
        self._hook_flags += config_flags({"hooks.state": state})
        self._config = loaded.config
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
        # The flag would replace a permission profile of the person's, with all that it denies.
        profile = profile_settings(self._config, request, self._root)
        confinement = [] if profile else [f"--sandbox={sandbox}"]
        settings = {
            **_UNATTENDED,
            **(profile or {"sandbox_workspace_write.network_access": request.network}),
            "approval_policy": approvals,
            # Under `user` an older Codex refuses without asking. The hook answers before either.
            "approvals_reviewer": "auto_review" if may_escalate else "user",
            **{key: value for key, value in chosen.items() if value},
            **self._passing_on(request.env),
        }
        resume = ["resume", request.resume] if request.resume else []
        flags = ["--json", *confinement, *self._hook_flags, *config_flags(settings)]
        argv = [self._program, "exec", *flags, *resume, "-"]
        return Launch(argv, {**request.env, SIGN_VARIABLE: str(request.sign)}, request.prompt)

    def reader(self, request: Request) -> CodexReader:
        return CodexReader(request)

    def resume_command(self, session_id: str) -> str:
        return shlex.join([self.name, "resume", session_id])
