"""Tells which changes in a work tree are which item's, and keeps each item's."""

import math
import os
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from leopold_hooks.git.left_out import LeftOut
from leopold_hooks.git.moves import Edits, edits_between
from leopold_hooks.git.replay import added_up, replay, set_staged
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.snapshot.take import take_snapshot
from leopold_hooks.git.status import is_run_file
from leopold_hooks.git.trees import (
    SUBMODULE,
    Change,
    Moment,
    all_changes,
    capture,
    changes_between,
    entries_of,
    pack,
    patch,
    reverse,
    size_of,
    staged_tree,
    tree_of,
    tree_with,
    unpack,
)
from leopold_hooks.store.records import ItemRecord
from leopold_hooks.store.run_folder import RunFolder

_STDOUT_AND_STDERR = (1, 2)
#: Bytes of a new file in the main tree. Hosts warn of, or refuse, a commit with a larger one.
_LARGEST_NEW_FILE = 50 * 1024 * 1024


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

    def added_up(self, records: Sequence[ItemRecord]) -> list[Change]:
        head = next((record.head for record in records if record.changes), "")
        return added_up(self._top, (c for record in records for c in self.load(record)), head)

    def keep_as_patch(self, index: int, changes: list[Change]) -> str:
        """Write a patch that `git apply` takes, and return its path."""
        if not changes:
            return ""
        return self._folder.keep_patch(index, patch(self._top, changes, "--binary"))

    def apply_command(self, kept: str, *options: str) -> str:
        """For the project's folder. Below the top, `git apply` silently skips files outside it."""
        root = os.path.realpath(self._folder.project.root)
        move = [] if root == self._top else ["-C", os.path.relpath(self._top, root)]
        path = os.path.relpath(os.path.join(root, kept), self._top)
        with suppress(GitError):  # it is not set
            if git(self._top, "config", "apply.whitespace"):  # which may refuse or alter the patch
                options += ("--whitespace=nowarn",)
        return shlex.join(["git", *move, "apply", *options, path])


@dataclass
class Work:
    """What happened in a work tree while an item was in it."""

    now: Moment
    edits: Edits = field(default_factory=lambda: Edits([]))
    #: The item's own part.
    changes: list[Change] = field(default_factory=list)
    #: What it put in the index, and must not be there: files that are left out, and gitlinks.
    strays: list[Change] = field(default_factory=list)
    #: The files that are new to git, and stay out of it as they are left out, large or caches.
    withheld: list[str] = field(default_factory=list)
    #: The repositories and worktrees that are new.
    nested: list[str] = field(default_factory=list)
    #: The files that a pull, a switch or a stash has changed, or a commit has taken up.
    by_git: list[str] = field(default_factory=list)
    #: The files that were unstaged, by an agent or the person, and that the driver staged again.
    restaged: list[str] = field(default_factory=list)


def _registered_submodules(top: str) -> set[str]:
    with suppress(GitError):
        listing = git(top, "config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$")
        return {row.partition("\n")[2] for row in listing.split("\0")}
    return set()


class WorkTree:
    """A work tree in which items work. One that is not the main tree is one item's alone."""

    _limit: float = math.inf  # or a large file could not come back to the main tree
    _is_shared = False

    def __init__(self, repository: Repository, plan: str, left_out: dict[str, str]) -> None:
        self.repository = repository
        self.plan = plan  # its path from the top
        self.left_out = LeftOut(repository.top, left_out)
        #: What the person had changed before the run. It stays theirs if a stash brings it back.
        self.dirty: set[Change] = set()

    def look(self) -> Moment:
        return capture(self.repository, self.left_out.covers, self._limit)

    def is_work(self, path: str) -> bool:
        """Whether an item may have changed it: not the plan's ticks, nor the driver's log."""
        return not (path == self.plan or is_run_file(path) or self._is_log(path))

    def work_since(self, before: Moment) -> Work:
        top, now = self.repository.top, self.look()
        edits = edits_between(top, before, now, owns_head=not self._is_shared)
        edits.unclear = {
            p for p in edits.unclear if self.is_work(p) and not self.left_out.covers(p)
        }
        work = Work(now, edits, nested=[path for path in now.nested if path not in before.nested])
        work.by_git = sorted(filter(self.is_work, edits.taken_out - edits.unclear))
        hidden = self._newly_ignored(before, edits.changes)
        for change in edits.changes:
            if self._is_stray(change):
                work.strays.append(change)
            elif self.is_work(change.path) and change not in self.dirty and change not in hidden:
                work.changes.append(change)
        work.nested += [c.path for c in work.strays if c.new.startswith(SUBMODULE)]
        work.withheld = [c.path for c in work.strays if not c.new.startswith(SUBMODULE)]
        work.withheld += (path for path in now.status.caches if path not in before.status.caches)
        is_unignored = any(os.path.basename(c.path) == ".gitignore" for c in edits.changes)
        for path in now.status.untracked:
            is_out = self.left_out.covers(path) or size_of(top, path) > self._limit
            if is_out and (is_unignored or not self.left_out.names(path)) and self.is_work(path):
                work.withheld.append(path)
        return work

    def _is_stray(self, change: Change) -> bool:
        if change.new.startswith(SUBMODULE) and not change.old.startswith(SUBMODULE):
            return change.path not in _registered_submodules(self.repository.top)
        return not change.old and self.left_out.covers(change.path)

    def _newly_ignored(self, before: Moment, changes: list[Change]) -> set[Change]:
        """An untracked file that is still there only looks deleted once a rule ignores it."""
        top = self.repository.top
        gone = {c for c in changes if not c.new and os.path.isfile(os.path.join(top, c.path))}
        tracked = entries_of(top, before.staged) if gone and before.staged else {}
        return {change for change in gone if before.staged and change.path not in tracked}

    def _is_log(self, path: str) -> bool:
        """As `nohup.out` is, or the file of `leopold run > run.log`."""
        for descriptor in _STDOUT_AND_STDERR:
            with suppress(OSError):
                found = os.lstat(os.path.join(self.repository.top, path))
                if os.path.samestat(found, os.fstat(descriptor)):
                    return True
        return False


class MainTree(WorkTree):
    """What changes while no item is in the tree is the person's, and belongs to no item.

    Of tools that overlap, each gets what changed since the last one left.
    """

    _limit = _LARGEST_NEW_FILE
    _is_shared = True

    def __init__(self, repository: Repository, folder: RunFolder, plan_path: str) -> None:
        plan = os.path.relpath(os.path.realpath(plan_path), repository.top)
        super().__init__(repository, plan, folder.left_out())
        self._folder = folder
        self.occupants = 0
        self.moment = Moment("")

    def look_anew(self, own: Collection[str] = ()) -> Moment:
        """Like `look`, and what is ignored or large now is left out from here on.

        `own` are the files that the next item has made itself.
        """
        now = capture(self.repository, self.left_out.covers)
        if not self.occupants:
            self.left_out = self.left_out.renewed(now.status, own)
            self._folder.save_left_out(self.left_out.stamps)
        return self.look() if set(own).intersection(now.status.untracked) else now

    def uncommitted(self, head: str) -> list[Change]:
        """How the files differ from the tree `head`."""
        changes = changes_between(self.repository.top, head, self.look_anew().files)
        return [change for change in changes if self.is_work(change.path)]

    def enter(self, since: Moment | None = None, own: Collection[str] = ()) -> Moment:
        if not self.occupants:
            self.moment = since or self.look_anew(own)
        self.occupants += 1
        return self.moment

    def leave(self, *, may_stage: bool) -> Work:
        self.occupants -= 1
        work = self.work_since(self.moment)
        self.tidy_index(self.moment, work, may_stage=may_stage)
        files = work.now.files
        if work.strays:
            files = tree_with(self.repository.top, files, reverse(work.strays))
        self.moment = replace(work.now, files=files, staged=None)  # the index is about to change
        return work

    def tidy_index(self, before: Moment, work: Work, *, may_stage: bool) -> None:
        """Undo what `git add` or `git stash pop` did to the index, but not what a commit did."""
        top, now = self.repository.top, work.now
        staged = {change.path: change for change in work.strays}
        if not (may_stage or (now.refs and now.refs.is_merging)) and before.staged and now.staged:
            moved = all_changes(top, before.staged, now.staged)
            staged |= {c.path: c for c in moved if c.path not in work.edits.moved}
            if not before.refs:  # with no word of HEAD, a commit shows only in what is not staged
                staged = {path: staged[path] for path in staged.keys() & now.status.staged}
        if staged.keys() & {*now.status.modified, *now.status.deleted}:
            take_snapshot(top, "unstage what an item staged")  # only the index has that version
        set_staged(top, reverse(staged.values()))
        restaged = {*staged.keys() - now.status.staged, *self._stage_again(before, work)}
        work.restaged = sorted(filter(self.is_work, restaged))

    def _stage_again(self, before: Moment, work: Work) -> list[str]:
        """Stage what a move of HEAD has only unstaged, as `git pull --autostash` does."""
        top, was, now = self.repository.top, before.refs, work.now
        if not (was and now.refs and before.staged and now.staged and work.edits.is_clear):
            return []
        if was.head == now.refs.head:
            return []
        earlier = changes_between(top, tree_of(top, was.head), before.staged)
        not_in_files, unclear = replay(top, earlier, now.files)
        gone = {*unclear, *(change.path for change in not_in_files)}
        index = staged_tree(self.repository) or now.staged
        lacking = replay(top, [c for c in earlier if c.path not in gone], index).changes
        set_staged(top, lacking)
        return [change.path for change in lacking]

    def discount(self, changes: list[Change]) -> None:
        """The driver wrote these itself, so they are not the work of an item in the tree."""
        if self.occupants:
            top, files = self.repository.top, self.moment.files
            files = tree_with(top, files, replay(top, changes, files).changes)
            self.moment = replace(self.moment, files=files, staged=None)
