"""Tells what a commit, pull, switch or stash did to the files from what was edited in them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from leopold_hooks.git.replay import merged
from leopold_hooks.git.repository import resolve
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    Moment,
    all_changes,
    changes_between,
    entries_of,
    folders_above,
    head_tree,
    is_file,
    renames,
    reverse,
    tree_of,
)

_DETACHED = "(no branch)"
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag


@dataclass
class Edits:
    """What changed between two moments, apart from what git did."""

    changes: list[Change]
    #: The paths that git has changed, in the files or only in the history.
    moved: set[str] = field(default_factory=set)
    #: Those of them that differ between the two moments.
    taken_out: set[str] = field(default_factory=set)
    #: Those in which the two cannot be told apart. They are not among the changes.
    unclear: set[str] = field(default_factory=set)
    #: The stashes that are new, each with its message, and the paths that they hold.
    stashes: dict[str, str] = field(default_factory=dict)
    stashed: set[str] = field(default_factory=set)
    #: A merge or rebase has begun and not ended. It may hold edits in a stash of its own.
    is_mid_merge: bool = False

    @property
    def is_clear(self) -> bool:
        return not (self.unclear or self.is_mid_merge)


def is_ancestor(top: str, old: str, new: str) -> bool:
    with suppress(GitError):
        git(top, "merge-base", "--is-ancestor", old, new)
        return True
    return False


def outside_history(top: str, commits: Iterable[str]) -> set[str]:
    """Those of the commits that HEAD does not lead to."""
    asked = set(commits)
    if not asked:
        return set()

    def listed(*options: str) -> set[str]:
        command = ("rev-list", "--ignore-missing", "--stdin", *options)
        return set(git(top, *command, stdin="\n".join(asked).encode()).split())

    return asked - (listed("--no-walk") - listed("^HEAD")) if resolve(top, "HEAD") else asked


def stash_changes(top: str, stash: str) -> list[Change]:
    """What a stash took out of the files, untracked ones too."""
    if not resolve(top, f"{stash}^"):
        return []  # dropped, and pruned since
    untracked = resolve(top, f"{stash}^3")
    added = all_changes(top, tree_of(top, ""), untracked) if untracked else []
    return all_changes(top, f"{stash}^", stash) + added


def committed_since(top: str, head: str) -> dict[str, str]:
    """The entries that HEAD has, for the paths in which it differs from the commit `head`."""
    if (now := resolve(top, "HEAD") or "") == head:
        return {}
    return {c.path: c.new for c in changes_between(top, tree_of(top, head), tree_of(top, now))}


def not_committed_since(top: str, head: str, changes: list[Change]) -> list[Change]:
    """The changes without those that a commit has taken up, or replaced, since `head` was HEAD."""
    since = committed_since(top, head) if changes else {}
    return [
        change
        for change in changes
        if change.path not in since
        or merged(top, since[change.path], change) not in (None, since[change.path])
    ]


def renamed_since(top: str, changes: Iterable[Change], staged: str) -> dict[str, Change]:
    """The changes' files that the tree `staged` has under another name, each with that file."""
    left = {path: new for path, _, new in changes}
    gone = [Change(p, new, ABSENT) for p, new in left.items() if new and not is_file(top, p)]
    if not gone:
        return {}
    entries = entries_of(top, staged)
    gone = [change for change in gone if change.path not in entries]
    added = {c.path: c for c in changes_between(top, head_tree(top), staged) if not c.old}
    found = renames(top, [*gone, *(c for c in added.values() if c.path not in left)])
    return {old: added[new] for old, new in found.items()}


def stashed_changes(top: str) -> list[Change]:
    stashes = git(top, "stash", "list", "--format=%H").split()
    return [change for stash in stashes for change in stash_changes(top, stash)]


def edits_between(top: str, before: Moment, now: Moment, *, owns_head: bool = False) -> Edits:
    """With `owns_head`, as in an item's worktree, a move of HEAD counts as an edit."""
    changes = changes_between(top, before.files, now.files)
    if before.refs is None or now.refs is None or before.refs == now.refs:
        return Edits(changes)
    was, refs = before.refs, now.refs
    sorting = _Sorting(top, changes, entries_of(top, now.files), tree_of(top, refs.head))
    branches = {f" {branch or _DETACHED}:" for branch in (was.branch, refs.branch)}
    for stash, message in reversed(refs.stashes.items()):
        # All worktrees share the stash, and a message reads "WIP on main: …" or "On main: …".
        if stash not in was.stashes and any(name in message for name in branches):
            sorting.add_stash(stash, message)
    if was.head != refs.head and not owns_head:
        sorting.move_head(was.head, refs.head)
    for stash in was.stashes.keys() - refs.stashes.keys():
        sorting.drop_stash(stash, may_be_foreign=owns_head or _DETACHED in was.stashes[stash])
    if refs.merged_at not in (0, was.merged_at) and not owns_head:
        for stash in filter(was.stashes.__contains__, refs.stashes):
            sorting.look_for_applied(stash)
    if refs.is_merging and not was.is_merging:
        sorting.stop_mid_merge([*now.status.staged, *now.status.unmerged])
    return sorting.result()


def _were_written_since(top: str, paths: Iterable[str], commit: str) -> bool:
    """Whether each file, or the folder that it has left, has changed since the commit was made."""
    made = int(git(top, "rev-list", "-1", "--no-commit-header", "--format=%ct", commit))
    for path in paths:
        names = (os.path.join(top, name) for name in (path, *folders_above(path), ""))
        if os.lstat(next(filter(os.path.lexists, names))).st_ctime < made - _CLOCK_TICK:
            return False
    return True


class _Sorting:
    """Moves each file's starting point along with git, so that only the edits remain."""

    def __init__(self, top: str, changes: list[Change], files: dict[str, str], head: str) -> None:
        self._top = top
        self._files = files
        self._head = entries_of(top, head)
        self._before = {path: old for path, old, _ in changes}
        self._start = dict(self._before)
        self._edits = Edits([])

    def add_stash(self, stash: str, message: str) -> None:
        taken = self._not_in_files(stash)  # `git stash apply` may have brought the rest back
        paths = [change.path for change in taken]
        if _DETACHED in message and not _were_written_since(self._top, paths, stash):
            return  # it was made in another item's worktree
        self._edits.stashes[stash] = message
        self._edits.stashed.update(paths)
        for path, _, new in taken:
            if new != self._before.get(path, self._files.get(path, ABSENT)):
                self._edits.unclear.add(path)  # it holds an edit, and who made that?
        self.take_out(reverse(taken))

    def drop_stash(self, stash: str, *, may_be_foreign: bool) -> None:
        if may_be_foreign and any(c.path not in self._before for c in self._not_in_files(stash)):
            return  # it was popped in another worktree
        self.take_out(stash_changes(self._top, stash))

    def look_for_applied(self, stash: str) -> None:
        if not self._not_in_files(stash):
            self.take_out([c for c in stash_changes(self._top, stash) if c.path in self._before])

    def _not_in_files(self, stash: str) -> list[Change]:
        entries = ((self._files.get(c.path, ABSENT), c) for c in stash_changes(self._top, stash))
        return [change for entry, change in entries if merged(self._top, entry, change) != entry]

    def move_head(self, old: str, new: str) -> None:
        top = self._top
        is_forward = not old or is_ancestor(top, old, new)
        moves = all_changes(top, tree_of(top, old), tree_of(top, new))
        # A commit or a pull has passed through the files. `reset --soft` has not.
        self.take_out(moves, is_in_files=is_forward)
        if not is_forward:  # `reset --hard` and `switch --force` also undo uncommitted edits
            self._edits.moved.update(filter(self._is_as_committed, self._start))

    def take_out(self, moves: list[Change], *, is_in_files: bool = False) -> None:
        for move in moves:
            path, present = move.path, self._files.get(move.path, ABSENT)
            self._edits.moved.add(path)
            if path not in self._start or self._is_as_committed(path):
                continue
            start = move.new if present == move.new else merged(self._top, self._start[path], move)
            with_move = present if is_in_files else merged(self._top, present, move)
            if start == self._start[path]:
                continue
            if start is None or with_move is None:
                self._edits.unclear.add(path)
            elif with_move == present:
                self._start[path] = start

    def stop_mid_merge(self, paths: list[str]) -> None:
        self._edits.is_mid_merge = True
        self._edits.moved.update(paths)
        self._edits.unclear.update(paths)

    def _is_as_committed(self, path: str) -> bool:
        return self._files.get(path) == self._head.get(path)

    def result(self) -> Edits:
        edits = self._edits
        theirs = edits.unclear.union(filter(self._is_as_committed, edits.moved))
        changes = (Change(p, start, self._files.get(p, ABSENT)) for p, start in self._start.items())
        edits.changes = [c for c in changes if c.old != c.new and c.path not in theirs]
        edits.taken_out = edits.moved & self._start.keys()
        return edits
