"""Splits what is staged into the shares of the items that made it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from leopold_hooks.git.replay import after, merged
from leopold_hooks.git.trees import ABSENT, Change


class Touch(NamedTuple):
    """One item's change to one file, and the entry that the index had for it afterwards."""

    key: str
    change: Change
    staged: str


@dataclass
class Share:
    """What goes into one item's commit, and what became of its other files."""

    changes: list[Change] = field(default_factory=list)
    #: Its files that a later item changes again, and so are committed in an earlier version.
    halfway: list[str] = field(default_factory=list)
    #: Files that have changed since: those that it takes whole, and those that a later item does.
    whole: list[str] = field(default_factory=list)
    passed_on: list[str] = field(default_factory=list)
    unstaged: list[str] = field(default_factory=list)
    #: The files in which its change makes no sense without an earlier item's.
    premature: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Splitter:
    top: str
    head: Mapping[str, str]
    staged: Mapping[str, str]
    #: By path: the finished items' changes in their order, and those of unfinished items.
    touches: Mapping[str, Sequence[Touch]]
    unfinished: Mapping[str, Sequence[Change]]
    #: Files that are not to be split.
    unsplit: Collection[str] = ()

    def share(self, key: str, changes: Sequence[Change]) -> Share:
        share = Share()
        for change in changes:
            path = change.path
            head, staged = self.head.get(path, ABSENT), self.staged.get(path, ABSENT)
            is_last = self.touches[path][-1].key == key
            entry: str | None = head
            if staged == head and self._is_in_doubt(path):
                share.unstaged.append(path)
            elif path not in self.unsplit and self._adds_up(path, head, staged):
                entry = merged(self.top, head, change)
                if not is_last:
                    share.halfway.append(path)
            elif staged == head or key not in (keys := self._keys_in(path, staged)):
                share.unstaged.append(path)
            elif key == keys[-1]:
                entry = staged
                share.whole.append(path)
            else:
                share.passed_on.append(path)
            if entry is None:
                share.premature.append(path)
            elif entry != head:
                share.changes.append(Change(path, head, entry))
        return share

    @cached_property
    def _partly_unstaged(self) -> set[str]:
        """The items of which the person has unstaged a file."""
        return {
            touch.key
            for path, touches in self.touches.items()
            if (head := self.head.get(path, ABSENT)) == self.staged.get(path, ABSENT)
            and not self._adds_up(path, head, head)
            for touch in touches
        }

    def _is_in_doubt(self, path: str) -> bool:
        """What one item makes and another removes is not in the index, so cannot be unstaged."""
        return any(touch.key in self._partly_unstaged for touch in self.touches[path])

    def _adds_up(self, path: str, head: str, staged: str) -> bool:
        """Whether the items' changes, one after the other, are what is staged."""
        touches = self.touches[path]
        end = after(self.top, head, [touch.change for touch in touches])
        if end is None or staged == head:  # even if an unfinished item has undone them
            return end == staged
        if staged in (end, after(self.top, end, self.unfinished.get(path, ()))):
            return True
        # The rest is what the person had staged before the run, and stays theirs.
        return staged == touches[-1].staged and self._holds(staged, Change(path, head, end))

    def _keys_in(self, path: str, staged: str) -> list[str]:
        """The items that touched a file, without the last ones if theirs could not be staged."""
        touches = list(self.touches[path])
        is_untouched = staged == touches[-1].staged
        while is_untouched and touches and not self._holds(staged, touches[-1].change):
            touches.pop()
        return [touch.key for touch in touches]

    def _holds(self, entry: str, change: Change) -> bool:
        return merged(self.top, entry, change) == entry
