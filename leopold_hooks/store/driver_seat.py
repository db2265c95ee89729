"""One driver for each project. The kernel frees the seat of a driver that dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from leopold_hooks.errors import LeopoldError
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.project import Project

SEAT = "driver.pid"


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
    """Held by whatever writes records, so that it is the only one."""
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
    """Waits until an earlier driver's children are gone. Ours must keep the descriptor open."""
    os.makedirs(project.path("runs"), exist_ok=True)
    witness = os.open(project.path("runs"), os.O_RDONLY)
    try:
        fcntl.flock(witness, fcntl.LOCK_EX)
        yield witness
    finally:
        os.close(witness)
