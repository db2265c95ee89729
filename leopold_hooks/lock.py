"""The only code that takes the git lock or gives it back, and the seat of a project's one driver.

The lock is the state that the guard reads, together with git's own hooks. The person may hold it
(`leopold start`), and so may a run. It stays on for as long as either does.
"""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.install import arm, disarm
from leopold_hooks.git.hooks.rewrite import write_driver_settings
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.snapshot.take import snapshot_at_lock
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.journal import log_event, timestamp
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.settings import load_settings
from leopold_hooks.store.state import (
    ALLOW_PUSH,
    IN_SESSION,
    LOCK_MARK,
    STOP,
    TOKENS,
    State,
    has_token,
    update_state,
)

if TYPE_CHECKING:
    from leopold_hooks.store.state import Fields

SEAT = "driver.pid"
_NO_RUN: Fields = {
    "owner": None,
    "session_id": None,
    "settings": None,
    "read_only": None,
    "turn": None,
}


def live_driver(project: Project) -> int | None:
    """The process id of the driver that is running."""
    try:
        with exclusive(project), open(project.path(SEAT), "rb") as seat:
            try:
                fcntl.flock(seat, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(seat.read() or 0)
    except FileNotFoundError:
        pass
    return None


@contextmanager
def take_seat(project: Project) -> Iterator[None]:
    """Be the only writer of records. The kernel frees the seat of a process that dies."""
    with exclusive(project):
        if (pid := live_driver(project)) is not None:
            raise LeopoldError(
                f"A driver is already running here (process {pid}). "
                "Wait for it, or end it with `leopold stop`."
            )
        seat = os.open(project.path(SEAT), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        fcntl.flock(seat, fcntl.LOCK_EX)
        os.write(seat, b"%d\n" % os.getpid())
    try:
        yield
    finally:
        os.close(seat)


@contextmanager
def after_orphans(project: Project) -> Iterator[int]:
    """Wait until an earlier driver's children are gone. Ours must keep the descriptor open."""
    os.makedirs(project.path("runs"), exist_ok=True)
    witness = os.open(project.path("runs"), os.O_RDONLY)
    try:
        fcntl.flock(witness, fcntl.LOCK_EX)
        yield witness
    finally:
        os.close(witness)


def refuse_if_in_session(project: Project) -> None:
    """Refuse a driver while a session owns the run. Between its turns the seat is free."""
    state = State(project)
    if state.engine == IN_SESSION and state.session_id:
        raise LeopoldError(
            "An open client is working through a plan here (`leopold start --run`). "
            "Wait for it, or end that run with `leopold stop`."
        )


def mark_locked(project: Project, **fields: Unpack[Fields]) -> None:
    """Write what the guard reads, and leave git's hooks alone."""
    Path(project.path(LOCK_MARK)).touch()
    started: Fields = {
        "active": True,
        "locked_by_hand": State(project).is_locked_by_hand or None,
        "started_at": timestamp(),
        "stopped_reason": None,
    }
    update_state(project, **(_NO_RUN | started | fields))


def turn_on(project: Project, **fields: Unpack[Fields]) -> None:
    """Take the lock for the run that the fields describe."""
    mark_locked(project, **fields)
    _arm(project)


def _arm(project: Project) -> None:
    arm(project.root)
    follow_push_token(project)
    with suppress(LeopoldError, OSError):  # the guard reports settings that it cannot read
        if load_settings(project, keys=("snapshots",)).snapshots:
            snapshot_at_lock(project.root)


def turn_on_by_hand(project: Project) -> None:
    """Take the lock for the person. A run that holds it already keeps it too."""
    require_repository(project.root)
    ensure_ignored(project)
    with take_seat(project):
        if State(project).is_locked:
            Path(project.path(LOCK_MARK)).touch()
            update_state(project, active=True, locked_by_hand=True)
        else:
            mark_locked(project, locked_by_hand=True)
        _arm(project)
    log_event(project, "locked", actor="user")


def hand_to_session(project: Project, session_id: str) -> None:
    update_state(
        project, owner={"engine": IN_SESSION, "session_id": session_id, "claimed_at": timestamp()}
    )


def _end_run(project: Project, reason: str, *, stays_locked: bool) -> None:
    # The tokens go first: a permission must not outlive the run that it was given for.
    for token in TOKENS:
        Path(project.path(token)).unlink(missing_ok=True)
    ended: Fields = {
        "active": stays_locked,
        "locked_by_hand": stays_locked or None,
        "stopped_reason": reason,
    }
    update_state(project, **(_NO_RUN | ended))


def turn_off(project: Project, reason: str) -> None:
    """Unlock git, whoever held the lock."""
    _end_run(project, reason, stays_locked=False)
    Path(project.path(LOCK_MARK)).unlink(missing_ok=True)
    disarm(project.root)


def give_back(project: Project, reason: str) -> None:
    """End a run's hold on the lock. The person's hold stays."""
    if State(project).is_locked_by_hand:
        _end_run(project, reason, stays_locked=True)
        follow_push_token(project)
    else:
        turn_off(project, reason)


def ask_driver_to_stop(project: Project) -> None:
    """Give up the person's hold too, so that the driver unlocks git as it ends."""
    update_state(project, locked_by_hand=None)
    give_token(project, STOP)


def give_token(project: Project, token: str) -> None:
    Path(project.path(token)).touch()


def follow_push_token(project: Project) -> None:
    """Lift or restore the driver's push rewrite, also for sessions that are running."""
    if State(project).is_locked:
        write_driver_settings(project.root, may_push=has_token(project, ALLOW_PUSH))
