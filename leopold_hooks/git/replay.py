"""Makes the same changes in another place: the index, or any tree.

A path that has changed there too is merged. One that cannot be is left alone and named.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from leopold_hooks.git.repository import Repository, require_repository
from leopold_hooks.git.run import GitError, git, git_bytes
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    compose,
    entries_of,
    entries_on_disk,
    is_regular,
    reverse,
    staged_entries,
    staged_tree,
    tree_of,
    update_index,
)

_INDEX_PATIENCE = 10  # seconds; an editor's `git status` holds the index for a moment


class Replay(NamedTuple):
    changes: list[Change]  # as they apply in the new place
    conflicts: list[str]


def _merge(top: str, present: str, change: Change) -> str | None:
    entries = (present, change.old, change.new)
    if not all(is_regular(entry) for entry in entries):
        return None
    (mode, old_mode, new_mode), blobs = zip(*(entry.split() for entry in entries), strict=True)
    with tempfile.TemporaryDirectory(prefix="leopold-") as folder:
        sides = [os.path.join(folder, name) for name in ("present", "old", "new")]
        for side, blob in zip(sides, blobs, strict=True):
            Path(side).write_bytes(git_bytes(top, "cat-file", "blob", blob))
        try:
            merged = git_bytes(top, "merge-file", "--stdout", *sides)
        except GitError:
            return None
    blob = git(top, "hash-object", "-w", "--stdin", stdin=merged)
    return f"{mode if old_mode == new_mode else new_mode} {blob}"


def _clashes(entries: dict[str, str], applied: list[Change]) -> list[str]:
    """The added paths that would be a file and a folder at once."""
    added = [path for path, old, _ in applied if old == ABSENT]
    if not added:
        return []
    paths = entries.keys() - {path for path, _, new in applied if new == ABSENT}
    folders = {os.path.dirname(path) for path in paths}
    folders |= {str(parent) for folder in folders for parent in Path(folder).parents}
    return [
        path
        for path in added
        if path in folders or any(str(parent) in paths for parent in Path(path).parents)
    ]


def merged(top: str, entry: str, change: Change) -> str | None:
    """The entry with the change made in it, or None if the two conflict."""
    return change.new if entry in (change.old, change.new) else _merge(top, entry, change)


def after(top: str, entry: str | None, changes: Iterable[Change]) -> str | None:
    """Like `merged`, for one change after another."""
    for change in changes:
        entry = None if entry is None else merged(top, entry, change)
    return entry


def followed_by(top: str, first: list[Change], second: list[Change]) -> list[Change]:
    """The effect of both, without what others did to the same files in between."""
    later = {change.path: change for change in second}
    rebased = []
    for path, old, new in first:
        then = later.get(path, Change(path, new, new))
        start = merged(top, then.old, Change(path, new, old))
        if start is None and (end := merged(top, new, then)) is not None:
            later[path] = Change(path, new, end)
        rebased.append(Change(path, old if start is None else start, new))
    return compose(rebased, later.values())


def added_up(top: str, changes: Iterable[Change], head: str) -> list[Change]:
    """The effect of several items' changes, of which an early one may have been revised last.

    Where their lines are interwoven, it is all that the file has gained since the commit `head`.
    """
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)
    whole, interwoven = [], []
    for path, steps in by_path.items():
        end = after(top, steps[0].old, steps)
        start = after(top, end, reverse(reversed(steps)))
        if start is None or end is None:
            interwoven.append(path)
        else:
            whole.append(Change(path, start, end))
    if interwoven:
        old = entries_of(top, tree_of(top, head))
        new = entries_on_disk(require_repository(top), interwoven)
        whole += (Change(p, old.get(p, ABSENT), new.get(p, ABSENT)) for p in interwoven)
    return compose(whole)


def replay_on(top: str, changes: Iterable[Change], entries: Mapping[str, str]) -> Replay:
    """What the changes become among `entries`. Those that they have already are left out."""
    applied, conflicts = [], []
    for change in changes:
        present = entries.get(change.path, ABSENT)
        result = merged(top, present, change)
        if result is None:
            conflicts.append(change.path)
        elif result != present:
            applied.append(Change(change.path, present, result))
    return Replay(applied, conflicts)


def replay(top: str, changes: Iterable[Change], tree: str) -> Replay:
    """What the changes become in `tree`."""
    entries = entries_of(top, tree)
    applied, conflicts = replay_on(top, changes, entries)
    clashes = _clashes(entries, applied)
    return Replay([change for change in applied if change.path not in clashes], conflicts + clashes)


def _patiently(write_index: Callable[[], object]) -> None:
    deadline = time.monotonic() + _INDEX_PATIENCE
    while True:
        try:
            write_index()
            return
        except GitError as error:
            if "index.lock" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def set_staged(top: str, changes: list[Change]) -> None:
    if changes:
        _patiently(lambda: update_index(top, changes, None))
        # The new entries have no file times yet, so git would read those files on every look.
        _patiently(lambda: git(top, "update-index", "--unmerged", "-q", "--refresh"))


def stage(repository: Repository, changes: list[Change]) -> list[str]:
    """Stage the changes and nothing else. Returns the paths that stay unstaged."""
    staged = staged_tree(repository)
    if staged is None:
        return [change.path for change in changes]
    applied, conflicts = replay(repository.top, changes, staged)
    set_staged(repository.top, applied)
    return conflicts


def unstage(repository: Repository, changes: list[Change], before: Mapping[str, str]) -> list[str]:
    """Take the changes out of the index, unless it still has the entry from `before` them.

    To undo there what was never staged would stage the state that the change began from.
    Returns the paths in which they stay staged.
    """
    staged = staged_entries(repository.top) if before else {}
    arrived = [c for c in changes if staged.get(c.path, ABSENT) != before.get(c.path)]
    return stage(repository, reverse(arrived))
