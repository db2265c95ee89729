"""Tells which changes in the person's work tree are which item's."""

import os
from contextlib import suppress

from leopold_hooks.git.replay import replay, restore_index
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.trees import Change, Moment, capture, changes_between, tree_with

_STDOUT_AND_STDERR = (1, 2)


def _is_our_output(path: str) -> bool:
    """As `nohup.out` is, or the file of `leopold run > run.log`."""
    for descriptor in _STDOUT_AND_STDERR:
        with suppress(OSError):
            if os.path.samestat(os.lstat(path), os.fstat(descriptor)):
                return True
    return False


class MainTree:
    """What changes while no item is in the tree is the person's, and belongs to no item.

    Of tools that overlap, each gets what changed since the last one left.
    """

    def __init__(self, repository: Repository, plan_path: str) -> None:
        self.repository = repository
        self.occupants = 0
        self.moment = Moment("", None)
        #: What the person had changed before the run. It stays theirs if a stash brings it back.
        self.dirty: set[Change] = set()
        self._plan = os.path.relpath(os.path.realpath(plan_path), repository.top)

    def work_between(self, old: str, new: str) -> list[Change]:
        """What an item may have done: not the plan's ticks and edits, nor the driver's log."""
        top = self.repository.top
        return [
            change
            for change in changes_between(top, old, new)
            if change.path != self._plan
            and change not in self.dirty
            and not _is_our_output(os.path.join(top, change.path))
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
