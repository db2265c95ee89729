"""Calls a wired hook as its client would, in a throw-away project whose lock is on."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.harness.hooks import GUARD_EVENT, PERMISSION_EVENT, STOP_EVENT, program_of
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.lock import mark_locked
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import IN_SESSION

_OWNER = "leopold-doctor"
_PATIENCE = 30  # seconds


@dataclass(frozen=True)
class _Question:
    duty: str
    fields: dict[str, object]
    answer: str  # the decision, or nothing for silence


def _shell(duty: str, command: str, answer: str) -> _Question:
    return _Question(duty, {"tool_name": "Bash", "tool_input": {"command": command}}, answer)


_QUESTIONS = {
    GUARD_EVENT: (
        _shell("refuse a commit", "git commit -m test", "deny"),
        _shell("pass a harmless command", "git status", ""),
    ),
    PERMISSION_EVENT: (
        _shell("refuse a push", "git push", "deny"),
        _shell("allow a harmless command", "git status", "allow"),
    ),
    STOP_EVENT: (_Question("let another window stop", {"session_id": "another"}, ""),),
}


@contextmanager
def locked_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="leopold-doctor-") as folder:
        root = Path(folder).resolve()
        project = Project(str(root))
        subprocess.run(["git", "init", "--quiet", "--template=", root], env=_env(), check=True)
        os.mkdir(project.path())
        mark_locked(project, owner={"engine": IN_SESSION, "session_id": _OWNER})
        yield root


def _env() -> dict[str, str]:
    """Without the variables that would lead a hook to the real project."""
    leads = {client.start_folder_variable for client in CLIENTS.values()}
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("LEOPOLD_", "GIT_")) and name not in leads
    }


def _decision(output: str) -> str:
    """Output that holds no decision is given back whole."""
    try:
        reply = json.loads(output)["hookSpecificOutput"]
        return str(reply.get("permissionDecision") or reply["decision"]["behavior"])
    except (ValueError, KeyError, TypeError):
        return output.strip()


def probe(harness: str, event: str, command: str, root: Path) -> str | None:
    """What is wrong with the hook, if anything."""
    program = program_of(command)
    if not os.access(program, os.X_OK):
        return f"its path is stale, since {program} is gone"
    for question in _QUESTIONS[event]:
        payload = {"session_id": _OWNER, "cwd": str(root), "hook_event_name": event}
        try:
            done = subprocess.run(
                [CLIENTS[harness].hook_shell, "-c", command],
                input=json.dumps(payload | question.fields),
                cwd=root,
                env=_env(),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired:
            return f"{program} gave no answer in {_PATIENCE} s"
        if done.returncode or _decision(done.stdout) != question.answer:
            said = one_line(done.stderr.strip().rpartition("\n")[2], 200)
            return f"{program} did not {question.duty}" + (f" ({said})" if said else "")
    return None
