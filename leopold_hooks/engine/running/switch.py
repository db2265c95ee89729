"""`leopold start` and `stop`: the lock for a person's own open client."""

from leopold_hooks.engine.running.in_session import put_items_down
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.stops import Stop
from leopold_hooks.git.repository import require_repository
from leopold_hooks.store.driver_seat import live_driver, take_seat
from leopold_hooks.store.events import log_event
from leopold_hooks.store.lock import give_token
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.state import STOP, State
from leopold_hooks.wiring.lock import turn_off, turn_on


def lock_git(project: Project) -> None:
    """A run that holds the lock already keeps it."""
    require_repository(project.root)
    ensure_ignored(project)
    with take_seat(project):
        state = State(project)
        turn_on(project, **(state.fields if state.is_locked else {}))
    log_event(project, "locked", actor="user")


def stop(project: Project, progress: Progress) -> int | None:
    """Returns the process id of a driver that was asked to stop, and will unlock git itself."""
    if pid := live_driver(project):
        give_token(project, STOP)
        return pid
    try:
        put_items_down(project, progress)
    finally:
        turn_off(project, Stop.ASKED_TO_STOP)
    log_event(project, "stop", reason=Stop.ASKED_TO_STOP, actor="user")
    return None
