"""Turns the lock on and off: the state that the guard reads, and git's own hooks with it."""

from leopold_hooks.git.backstop import arm, disarm
from leopold_hooks.git.backstop_rewrite import write_driver_settings
from leopold_hooks.store.lock import mark_locked, mark_unlocked
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import ALLOW_PUSH, State, has_token


def turn_on(project: Project, **state_fields: object) -> None:
    mark_locked(project, **state_fields)
    arm(project.root)
    follow_push_token(project)


def turn_off(project: Project, reason: str) -> None:
    mark_unlocked(project, reason)
    disarm(project.root)


def follow_push_token(project: Project) -> None:
    """Lift or restore the driver's push rewrite, also for sessions that are running."""
    if State(project).is_locked:
        write_driver_settings(project.root, may_push=has_token(project, ALLOW_PUSH))
