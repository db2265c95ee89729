"""Answers a run's permission requests, so that no prompt waits for a person who has left.

Code grants. A model's score is asked for last, and can only take the grant away.
"""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import suppress

from leopold_hooks.guard.enforce import log_refusal
from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.guard.verdict import excerpt, refuse_because
from leopold_hooks.harness.claude_settings import asking_rule
from leopold_hooks.harness.payloads import ToolCall
from leopold_hooks.parsing.secrets import masked_excerpt, secret_values
from leopold_hooks.store.catalogs import PERMISSION, has_catalog
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import settings_in_force
from leopold_hooks.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DEFAULT_TIMEOUT_MS = 2000
_LONGEST_TIMEOUT_MS = 100_000  # the clients give up on the hook after 120 s
_START_UP = 15  # seconds for the scorer to load, which are not the provider's
_GRACE = 0.25
_TIME_TO_REPORT = 0.1  # of the grace, so that the scorer can log its own timeout
_PERSON_WANTS_ASKING = (
    "matches the person's `ask` rule `{}`, and nobody is there to ask. It is held for the person. "
    "Do not look for another way to do it: finish the rest of your task, and say what is left."
)
_STAY_INSIDE = (
    "Refused: this asks to leave the sandbox, and {}. Do it inside the sandbox, or report the "
    "item as blocked and say what it needs."
)


def _log(project: Project, event: str, **fields: object) -> None:
    known = secret_values(os.environ)
    masked = {
        name: masked_excerpt(value, known) if isinstance(value, str) else value
        for name, value in fields.items()
    }
    with suppress(OSError):  # a log that cannot be written must not change the answer
        log_event(project, event, **masked)


def log_permission(project: Project, tool: str, command: str, refusal: str | None) -> None:
    decision, reason = ("deny", refusal) if refusal else ("allow", "nothing refuses it")
    _log(
        project, "permission_decided", tool=tool, command=command, decision=decision, reason=reason
    )


def _timeout_ms() -> int:
    text = os.environ.get("LEOPOLD_DECISIONS_TIMEOUT_MS", "").strip()
    given = int(text) if text.isdecimal() else 0
    return min(given, _LONGEST_TIMEOUT_MS) or _DEFAULT_TIMEOUT_MS


def _score_in_a_child(project: Project, call: ToolCall) -> dict[str, Any]:
    """The fields of a `Scoring`. A process can be killed whatever it is stuck in."""
    import subprocess  # loaded only for projects that score
    from select import select

    timeout_ms, pipe = _timeout_ms(), subprocess.PIPE
    patience = timeout_ms / 1000 + _GRACE
    request = {"root": project.root, "tool": call.tool, "command": call.command}
    # -P keeps the working folder, with whatever modules the agent wrote there, off the import path.
    scorer = [sys.executable, "-P", "-m", "leopold_hooks.entry.score"]
    failure = {"fallback_reason": "transport", "detail": "The scorer failed."}
    try:
        with subprocess.Popen(scorer, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
            try:
                # It prints an empty line once it has loaded, and only then does the clock start.
                is_ready = child.stdout and select([child.stdout], [], [], _START_UP)[0]
                deadline = time.monotonic() + patience - _TIME_TO_REPORT
                stdin = json.dumps({**request, "timeout_ms": timeout_ms, "deadline": deadline})
                output = child.communicate(stdin.encode(), patience if is_ready else 0)[0]
            except subprocess.TimeoutExpired as late:
                child.kill()
                output, detail = late.stdout or b"", f"No answer within {timeout_ms} ms."
                failure = {"fallback_reason": "timeout", "detail": detail}
        return dict(json.loads(output))
    except (OSError, ValueError):
        return failure


def _refusal_by_score(project: Project, call: ToolCall) -> str | None:
    scoring = _score_in_a_child(project, call)
    about = {"command": call.command, "axis": "semantic", "detail": scoring["detail"]}
    if reason := scoring["fallback_reason"]:
        _log(project, "decision_timeout", **about, fell_back=True, reason=reason)
    elif scoring["refusal"]:
        _log(project, "decision_denied", **about, score=scoring["score"])
    return scoring.get("refusal")


def _refusal_to_escalate(project: Project, state: State, call: ToolCall) -> str | None:
    if state.is_read_only(call.session_id):
        return _STAY_INSIDE.format("this session may only read")
    if settings_in_force(project, state, ["escalation"]).escalation != "allow":
        return _STAY_INSIDE.format("the run's guardrails do not allow that")
    return None


def _hold_for_asking(project: Project, call: ToolCall, arguments: dict[str, Any], rule: str) -> str:
    """Refuse a call, and list it with what was held: a `Read` with its file, and so on."""
    from leopold_hooks.harness.session import describe_call  # slow to load

    subject = call.command or " ".join(call.paths) or describe_call(call.tool, arguments)
    held = refuse_because("external", subject, _PERSON_WANTS_ASKING.format(excerpt(rule)))
    log_refusal(
        held, ToolCall(call.tool, call.cwd, command=subject, session_id=call.session_id), project
    )
    return str(held.refusal)


def permission_refusal(
    project: Project,
    state: State,
    call: ToolCall,
    *,
    escalates: bool,
    arguments: dict[str, Any] | None = None,
) -> str | None:
    """Why a session of the run may not make this call, if there is a reason.

    `arguments` are the tool's whole input, for a client that follows Claude Code's `ask` rules.
    """
    verdict = judge_call(call, project, prompts=True)
    if verdict.refusal:
        if verdict.rule == "external":  # so that it is listed with the rest of what was held
            log_refusal(verdict, call, project)
        return verdict.refusal
    if (
        arguments is not None
        and not verdict.is_allowed
        and (rule := asking_rule(call, arguments, verdict.commands, project.root))
    ):
        return _hold_for_asking(project, call, arguments, rule)
    if escalates and (refusal := _refusal_to_escalate(project, state, call)):
        return refusal
    is_settled = verdict.is_read_only or verdict.is_allowed
    if call.command and not is_settled and has_catalog(project, PERMISSION):
        return _refusal_by_score(project, call)
    return None


def explain_score(project: Project, command: str) -> str | None:
    """The score that the command would get during a run, if it would get one. Nothing is logged."""
    if not has_catalog(project, PERMISSION):
        return None
    verdict = judge_command(command, os.getcwd(), project, locked=True)
    if verdict.refusal or verdict.is_read_only or verdict.is_allowed:
        return None
    from leopold_hooks.decisions.scoring import ask_for_score, read_score  # slow to load

    return read_score(ask_for_score(project, "Bash", command, _timeout_ms())).explanation
