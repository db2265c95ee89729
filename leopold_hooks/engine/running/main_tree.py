"""Tells which changes in the person's work tree are which item's."""

from leopold_hooks.git.replay import unstage_swept_up
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.trees import Change, Moment, capture, changes_between, tree_with


class MainTree:
    """What changes while no item is in the tree is the person's, and belongs to no item.

    Of tools that overlap, each gets what changed since the last one left.
    """

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.occupants = 0
        self.moment = Moment("", None)

    def enter(self, since: Moment | None = None) -> str:
        if not self.occupants:
            self.moment = since or capture(self.repository)
        self.occupants += 1
        return self.moment.files

    def leave(self, *, restore_index: bool) -> list[Change]:
        self.occupants -= 1
        before, now = self.moment, capture(self.repository)
        self.moment = Moment(now.files, None)  # the index is about to change
        if restore_index:
            unstage_swept_up(self.repository.top, before, now)
        return changes_between(self.repository.top, before.files, now.files)

    def discount(self, changes: list[Change]) -> None:
        """The driver wrote these itself, so they are not the work of an item in the tree."""
        if self.occupants:
            self.moment = Moment(tree_with(self.repository.top, self.moment.files, changes), None)
