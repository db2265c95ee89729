"""Append-only files with one JSON object on each line, such as the log of events."""

from __future__ import annotations

import json
import os
import time

from leopold_hooks.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any
EVENTS = "events.jsonl"
_LATEST = 64_000  # bytes


def timestamp() -> str:
    now = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1000):03}Z"


def append_row(path: str, row: Mapping[str, object]) -> None:
    """One write for each row keeps concurrent writers apart."""
    with open(path, "ab+") as file:
        size = file.tell()
        # A row that a crash cut short must not swallow the next one.
        is_torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write((b"\n" if is_torn else b"") + json.dumps(row).encode() + b"\n")


def read_rows(
    path: str, offset: int = 0, limit: int | None = None
) -> tuple[list[dict[str, Any]], int]:
    """The whole rows from `offset` on, and the offset to go on from. Torn rows are left out."""
    rows: list[dict[str, Any]] = []
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    row = json.loads(line.decode("utf-8-sig"))
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):
                        break  # its writer may not have finished
                    row = None
                offset += len(line)
                if isinstance(row, dict):
                    rows.append(row)
                if len(rows) == limit:
                    break
    except FileNotFoundError:
        pass
    return rows, offset


def log_event(project: Project, event: str, **fields: object) -> None:
    append_row(project.path(EVENTS), {"ts": timestamp(), "event": event, **fields})


def log_event_once(project: Project, event: str, **fields: object) -> None:
    """Log the event, unless another hook that got the same call has just done so."""
    import fcntl

    with open(project.path(EVENTS), "ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        latest, _ = read_rows(log.name, max(0, log.tell() - _LATEST))
        if not any(row.items() >= {"event": event, **fields}.items() for row in latest):
            log_event(project, event, **fields)
