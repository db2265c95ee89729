"""Tells which changes in the person's work tree are which item's, and keeps each item's."""

import os
from contextlib import suppress

from leopold_hooks.git.replay import replay, restore_index
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.trees import (
    Change,
    Moment,
    capture,
    changes_between,
    pack,
    patch,
    tree_with,
    unpack,
)
from leopold_hooks.store.records import ItemRecord
from leopold_hooks.store.run_folder import RunFolder

_STDOUT_AND_STDERR = (1, 2)


class SavedChanges:
    """What each item changed, for staging, `diff`, `commit` and recovery."""

    def __init__(self, folder: RunFolder, top: str) -> None:
        self._folder = folder
        self._top = top

    def save(self, changes: list[Change]) -> str:
        """Returns the name under which a record finds them."""
        return self._folder.save_changes(changes, pack(self._top, changes)) if changes else ""

    def listed(self, record: ItemRecord) -> list[Change]:
        rows = self._folder.changes(record.changes) if record.changes else []
        return [Change(*row) for row in rows]

    def load(self, record: ItemRecord) -> list[Change]:
        """List the changes, and give git back any content of theirs that it has pruned."""
        if record.changes:
            unpack(self._top, self._folder.packed_contents(record.changes))
        return self.listed(record)

    def keep_as_patch(self, index: int, changes: list[Change]) -> str:
        """Write a patch that `git apply` takes, and return its path."""
        if not changes:
            return ""
        return self._folder.keep_patch(index, patch(self._top, changes, "--binary"))


class MainTree:
    """What changes while no item is in the tree is the person's, and belongs to no item.

    Of tools that overlap, each gets what changed since the last one left.
    """

    def __init__(self, repository: Repository, plan_path: str, began: float) -> None:
        self.repository = repository
        self.began = began  # when the run did, in seconds since the epoch
        self.occupants = 0
        self.moment = Moment("", None)
        #: What the person had changed before the run. It stays theirs if a stash brings it back.
        self.dirty: set[Change] = set()
        self._plan = os.path.relpath(os.path.realpath(plan_path), repository.top)

    def work_between(self, old: str, new: str) -> list[Change]:
        """What an item may have done: not the plan's ticks and edits, nor the driver's log."""
        changes = changes_between(self.repository.top, old, new)
        if any(os.path.basename(change.path) == ".gitignore" for change in changes):
            # A file such as `.env` looks new once it is no longer ignored.
            changes = [c for c in changes if c.old or not self._predates_run(c.path)]
        return [
            change
            for change in changes
            if not (change.path == self._plan or change in self.dirty or self._is_log(change.path))
        ]

    def enter(self, since: Moment | None = None) -> str:
        if not self.occupants:
            self.moment = since or capture(self.repository)
        self.occupants += 1
        return self.moment.files

    def leave(self, *, may_stage: bool) -> list[Change]:
        self.occupants -= 1
        before, now = self.moment, capture(self.repository)
        self.moment = Moment(now.files, None)  # the index is about to change
        if not may_stage:
            restore_index(self.repository.top, before, now)
        return self.work_between(before.files, now.files)

    def discount(self, changes: list[Change]) -> None:
        """The driver wrote these itself, so they are not the work of an item in the tree."""
        if self.occupants:
            top, files = self.repository.top, self.moment.files
            self.moment = Moment(tree_with(top, files, replay(top, changes, files).changes), None)

    def _stat(self, path: str) -> os.stat_result:
        return os.lstat(os.path.join(self.repository.top, path))

    def _predates_run(self, path: str) -> bool:
        try:
            return self._stat(path).st_ctime < self.began
        except OSError:
            return False

    def _is_log(self, path: str) -> bool:
        """As `nohup.out` is, or the file of `leopold run > run.log`."""
        for descriptor in _STDOUT_AND_STDERR:
            with suppress(OSError):
                if os.path.samestat(self._stat(path), os.fstat(descriptor)):
                    return True
        return False
