"""Reading and writing so that a crash or a second writer never tears a file."""

import fcntl
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from leopold_hooks.atomic import write_atomic
from leopold_hooks.store.project import Project

Json = dict[str, Any]
_held = threading.local()


@contextmanager
def exclusive(project: Project) -> Iterator[None]:
    """One writer of `.leopold/` at a time, across threads and processes. It may be nested."""
    if getattr(_held, "root", None) == project.root:
        yield
        return
    # The kernel drops the lock of a dead process, and locking the folder leaves no file behind.
    descriptor = os.open(project.path(), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        _held.root = project.root
        yield
    finally:
        _held.root = None
        os.close(descriptor)


def write_json(path: str, value: object) -> None:
    write_atomic(path, json.dumps(value, indent=2).encode() + b"\n")


def keep_corrupt(path: str) -> str:
    """Move a file that cannot be read out of the way. Returns its new name."""
    kept = f"{path}.corrupt-{time.time_ns() // 1_000_000}"
    os.replace(path, kept)
    return os.path.basename(kept)
