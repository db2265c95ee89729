"""The untracked files that are never an item's work: ignored ones and large ones.

A file stays left out when it is renamed, edited or no longer ignored, until the person tracks it.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from leopold_hooks.git.status import Status
from leopold_hooks.git.trees import LARGE, folders_above, size_of


def _names_of(path: str) -> list[str]:
    return [path, *(f"{folder}/" for folder in folders_above(path))]


@dataclass(frozen=True)
class LeftOut:
    top: str
    #: Each file, or folder with a slash, and the stamp by which it is known under another name.
    stamps: dict[str, str] = field(default_factory=dict)

    def covers(self, path: str) -> bool:
        return self._name_for(path) is not None

    def names(self, path: str) -> bool:
        """Whether it was left out under this very name."""
        return any(name in self.stamps for name in _names_of(path))

    def renewed(self, status: Status, own: Collection[str] = ()) -> "LeftOut":
        """With what is ignored or large now, but for an item's `own`, and without what is gone."""
        names = set(status.ignored)
        for path in status.untracked:
            if name := self._name_for(path) or (path if size_of(self.top, path) > LARGE else None):
                names.add(name)
        return LeftOut(self.top, {name: self._stamp(name) for name in names.difference(own)})

    @cached_property
    def _known(self) -> set[str]:
        return set(self.stamps.values()) - {""}

    def _name_for(self, path: str) -> str | None:
        if not self.stamps:
            return None
        found = (n for n in _names_of(path) if n in self.stamps or self._stamp(n) in self._known)
        return next(found, None)

    def _stamp(self, name: str) -> str:
        """What a rename keeps. An inode alone would not do, since a new file may be given it."""
        try:
            found = os.lstat(os.path.join(self.top, name))
        except OSError:
            return ""
        return f"{found.st_ino}:{found.st_mtime_ns}"
