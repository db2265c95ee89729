"""Writes `state.json` and the tokens."""

from datetime import datetime
from pathlib import Path

from leopold_hooks.store.files import exclusive, keep_corrupt, write_json
from leopold_hooks.store.journal import timestamp
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import LOCK_MARK, STATE, TOKENS, State

# What only a run in progress has.
_OF_A_LIVE_RUN = dict.fromkeys(("owner", "session_id", "settings", "read_only", "turn"))


def update_state(project: Project, **fields: object) -> None:
    """Merge fields in, keeping unknown ones. `None` removes a field."""
    with exclusive(project):
        state = State(project)
        path = project.path(STATE)
        if not state.is_readable:
            keep_corrupt(path)
        merged = {"active": state.is_locked, **state.fields, **fields}
        removed = {key for key, value in fields.items() if value is None}
        write_json(path, {key: value for key, value in merged.items() if key not in removed})


def mark_locked(project: Project, **fields: object) -> None:
    Path(project.path(LOCK_MARK)).touch()
    started = {"active": True, "started_at": timestamp(), "stopped_reason": None}
    update_state(project, **{**_OF_A_LIVE_RUN, **started, **fields})


def locked_at(project: Project) -> float:
    """When the latest run began, in seconds since the epoch, or 0."""
    try:
        return datetime.fromisoformat(str(State(project).fields.get("started_at"))).timestamp()
    except ValueError:
        return 0


def mark_unlocked(project: Project, reason: str) -> None:
    # The tokens go first: a permission must not outlive the lock that it was given under.
    for token in TOKENS:
        Path(project.path(token)).unlink(missing_ok=True)
    update_state(project, **_OF_A_LIVE_RUN, active=False, stopped_reason=reason)
    Path(project.path(LOCK_MARK)).unlink(missing_ok=True)


def give_token(project: Project, token: str) -> None:
    Path(project.path(token)).touch()
