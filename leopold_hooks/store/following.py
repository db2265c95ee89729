"""For a reader that stays open: what was logged since it last looked, and what has changed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from leopold_hooks.store.bus import BUS
from leopold_hooks.store.journal import EVENTS, read_rows
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import PROPOSALS
from leopold_hooks.store.run_folder import RunFolder, plan_name
from leopold_hooks.store.settings import GUARDRAILS
from leopold_hooks.store.state import LOCK_MARK, STATE

_BOOKMARK = 256  # bytes
_PIECE = 1 << 20  # bytes
_BATCH = 1000  # rows in memory at once


class Tail:
    """The rows of a log, each read once, unless the log starts over."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = 0
        self._bookmark = b""

    def _bytes_before_offset(self) -> bytes:
        try:
            with open(self._path, "rb") as file:
                size = min(self._offset, _BOOKMARK)
                return os.pread(file.fileno(), size, self._offset - size)
        except FileNotFoundError:
            return b""

    def rewind_if_replaced(self) -> bool:
        """Whether the log was cut or replaced. Its size cannot tell, since it may have regrown."""
        if self._bytes_before_offset() == self._bookmark:
            return False
        self._offset, self._bookmark = 0, b""
        return True

    def read(self) -> Iterator[dict[str, Any]]:
        while True:
            rows, offset = read_rows(self._path, self._offset, _BATCH)
            if offset == self._offset:
                return
            self._offset = offset
            self._bookmark = self._bytes_before_offset()
            yield from rows


class EventTail(Tail):
    def __init__(self, project: Project) -> None:
        super().__init__(project.path(EVENTS))


class TextTail:
    """A growing output, in pieces that end with a line so that no credential is cut in two."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def read(self, *, is_over: bool) -> Iterator[str]:
        """What is new. A last line with no end waits until the output `is_over`."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            is_begun_anew = os.fstat(file.fileno()).st_size < self._offset
            self._offset = file.seek(0 if is_begun_anew else self._offset)
            while piece := file.read(_PIECE):
                piece += file.readline(_PIECE)
                if len(piece) < 2 * _PIECE and not is_over:
                    piece = piece[: piece.rfind(b"\n") + 1]
                if not piece:
                    return
                self._offset = file.seek(self._offset + len(piece))
                yield piece.decode(errors="replace")


def _stamp(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_ctime_ns


def run_stamp(project: Project, plan: str) -> list[tuple[int, ...]]:
    """Differs whenever a file that says where the plan stands has been written."""
    folder = RunFolder(project, plan_name(project, plan))
    shared = (STATE, LOCK_MARK, BUS, GUARDRAILS, PROPOSALS)
    paths = [plan, str(folder.records), str(folder.path / BUS), *map(project.path, shared)]
    return [_stamp(path) for path in paths]
