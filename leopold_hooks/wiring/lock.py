"""Turns the lock on and off: the state that the guard reads, and git's own hooks with it."""

from contextlib import suppress

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.backstop import arm, disarm
from leopold_hooks.git.hooks.rewrite import write_driver_settings
from leopold_hooks.git.snapshot.take import warm_up
from leopold_hooks.store.lock import mark_locked, mark_unlocked
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import load_settings
from leopold_hooks.store.state import ALLOW_PUSH, State, has_token


def turn_on(project: Project, **state_fields: object) -> None:
    mark_locked(project, **state_fields)
    arm(project.root)
    follow_push_token(project)
    with suppress(LeopoldError, OSError):  # the guard reports a snapshot that fails
        if load_settings(project, keys=("snapshots",)).snapshots:
            warm_up(project.root)


def turn_off(project: Project, reason: str) -> None:
    mark_unlocked(project, reason)
    disarm(project.root)


def follow_push_token(project: Project) -> None:
    """Lift or restore the driver's push rewrite, also for sessions that are running."""
    if State(project).is_locked:
        write_driver_settings(project.root, may_push=has_token(project, ALLOW_PUSH))
