"""The snapshots that could not be taken whole, for everything that reports to the person.

They are noted beside the store and not in it, since the store may be what failed.
"""

from __future__ import annotations

import json
import os
import time

from leopold_hooks.git.repository import find_repository
from leopold_hooks.git.snapshot.store import LONGEST_AGE, Store, stamp_of
from leopold_hooks.parsing.secrets import masked_excerpt, secret_values
from leopold_hooks.parsing.text import one_line

_LOG = "leopold-missed.jsonl"
_READ_BYTES = 1 << 20
_COMMAND_WIDTH = 80
_REASON_WIDTH = 300


class Missed:
    """`item` is the number of the plan's item, or 0. As a string it is one line for the person."""

    __slots__ = ("command", "item", "reason", "time", "top")

    def __init__(
        self, time: float, command: str, reason: str, item: int = 0, top: str = ""
    ) -> None:
        self.time = float(time)
        self.command = str(command)
        self.reason = str(reason)
        self.item = int(item)
        #: The work tree.
        self.top = str(top)

    def __str__(self) -> str:
        during = f" (item {self.item})" if self.item else ""
        command, reason = (
            one_line(self.command, _COMMAND_WIDTH),
            one_line(self.reason, _REASON_WIDTH),
        )
        return f"No whole snapshot before `{command}`{during}: {reason.rstrip('.')}."


def note_missed(store: Store, command: str, reason: str, item: int) -> Missed:
    known = secret_values(os.environ)
    command, reason = masked_excerpt(command, known), masked_excerpt(reason, known)
    missed = Missed(time.time(), command, reason, item, store.top)
    row = json.dumps({name: getattr(missed, name) for name in Missed.__slots__})
    try:
        log = os.open(f"{store.common_dir}/{_LOG}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with open(log, "wb") as file:
            file.write(f"\n{row}".encode())  # a row that a crash cut short swallows no other
    except OSError:
        pass  # the caller still tells the person at once
    return missed


def missed_snapshots(folder: str, since: float = 0) -> list[Missed]:
    """Those of the last week in any work tree of the repository, oldest first."""
    repository = find_repository(folder)
    return _read_log(repository.common_dir, since) if repository else []


class MissedNews:
    """Follows the missed snapshots from a moment on. Of one item, each reason is news once."""

    def __init__(self, common_dir: str, since: float) -> None:
        self._common_dir = common_dir
        self._since = since
        self._stamp: list[int] = []
        self._told: set[tuple[int, str]] = set()

    def fresh(self) -> list[Missed]:
        stamp, news = stamp_of(f"{self._common_dir}/{_LOG}"), []
        if stamp != self._stamp:
            self._stamp = stamp
            for missed in _read_log(self._common_dir, self._since):
                if (missed.item, missed.reason) not in self._told:
                    self._told.add((missed.item, missed.reason))
                    news.append(missed)
        return news


def _read_log(common_dir: str, since: float) -> list[Missed]:
    try:
        with open(f"{common_dir}/{_LOG}", "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _READ_BYTES))
            rows = file.readlines()
    except OSError:
        return []
    earliest = max(since, time.time() - LONGEST_AGE)
    return [missed for missed in map(_parsed, rows) if missed and missed.time >= earliest]


def _parsed(row: bytes) -> Missed | None:
    try:
        return Missed(**json.loads(row))
    except (ValueError, TypeError):
        return None
