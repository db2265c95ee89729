"""What going back to a snapshot would change."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from leopold_hooks.git.hooks.folder import COMMIT_HOOK, hooks_folder
from leopold_hooks.git.repository import Repository, list_worktrees
from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.contents import sizes_of
from leopold_hooks.git.snapshot.files import save_files
from leopold_hooks.git.snapshot.paths import ANY_SIZE, Named, is_among, is_direct
from leopold_hooks.git.snapshot.refs import read_refs
from leopold_hooks.git.snapshot.store import SYMLINK, Store, checksum_before, read_file, stamp_of
from leopold_hooks.git.snapshot.trees import changes_between, entries_at

if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Files, Record, Refs, Revived
    from leopold_hooks.git.snapshot.trees import Changes, Entry

EVERYTHING: tuple[str, ...] = ("",)
_AT_ONCE = 50  # whole snapshots that one git compares


@dataclass
class Difference:
    """False if going back would change nothing."""

    snapshot: Record
    #: What it is limited to. With `EVERYTHING` it covers the index and the refs too.
    paths: tuple[str, ...] = EVERYTHING
    #: Files in the way that snapshots leave out, and which must be saved first.
    also: frozenset[str] = frozenset()
    missing: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    remoded: list[str] = field(default_factory=list)
    #: What the missing and the changed files are to be.
    entries: dict[str, Entry] = field(default_factory=dict)
    is_index_changed: bool = False
    tips: dict[str, str] = field(default_factory=dict)  # an empty one deletes the branch
    head: str | None = None
    stashes: list[list[str]] | None = None
    operation: dict[str, str] | None = None
    lost: list[str] = field(default_factory=list)  # gone or overwritten, and not held
    left_out: list[str] = field(default_factory=list)  # likewise, but it can be built again
    left_alone: list[str] = field(default_factory=list)  # each as a sentence

    def __bool__(self) -> bool:
        lists = (self.missing, self.changed, self.added, self.remoded, self.tips)
        values = (self.head, self.stashes, self.operation)
        return any(lists) or self.is_index_changed or any(value is not None for value in values)


def mode_of(path: str, files: Files) -> int:
    return int(files["modes"].get(path, files["usual_mode"]), 8)


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/") else ref[:10]


class Present:
    """The work tree and the repository as they are now."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.refs = read_refs(store)
        #: The size of each saved content that a comparison has come across and that is held.
        self.sizes: dict[str, int] = {}
        self._files: dict[frozenset[str], Files] = {}
        self._changes: dict[tuple[str, str], Changes] = {}
        self._changes_at = EVERYTHING
        self._indexes: dict[tuple[int, ...], int | None] = {}
        self._growths: dict[tuple[str, str], bool] = {}
        hooks = hooks_folder(Repository(store.top, store.git_dir, store.common_dir)).ours
        # It comes and goes with the lock, and under husky it lies in the work tree.
        self._lock_hook = os.path.relpath(hooks / COMMIT_HOOK, store.top)

    def files(self, also: frozenset[str] = frozenset()) -> Files:
        """Saves them, with `also` even where snapshots leave those out."""
        if also not in self._files:
            self._files[also] = save_files(self.store, dict.fromkeys(also, ANY_SIZE))
        return self._files[also]

    def compare_each(
        self, snapshots: Iterable[Record], paths: tuple[str, ...] = EVERYTHING
    ) -> Iterator[Difference]:
        remaining, count = iter(snapshots), 2  # most often one of the first is the one wanted
        while batch := list(islice(remaining, count)):
            self._look_up(batch, self.files(), paths)
            yield from (self.compare(snapshot, paths) for snapshot in batch)
            count = min(4 * count, _AT_ONCE if paths == EVERYTHING else 10 * _AT_ONCE)

    def compare(self, snapshot: Record, paths: tuple[str, ...] = EVERYTHING) -> Difference:
        difference = self._compare_files(Difference(snapshot, paths))
        if also := frozenset(filter(self._is_file, difference.missing + difference.lost)):
            difference = self._compare_files(Difference(snapshot, paths, also))
        self._find_losses(difference)
        if paths == EVERYTHING:
            self._compare_index(difference)
            revived: Revived = snapshot.get("revived") or {"tips": {}, "stashes": []}
            self._compare_branches(difference, revived)
            self._compare_head(difference, revived)
            difference.stashes = _merged_stashes(snapshot["refs"], self.refs, revived)
        return difference

    def _is_file(self, path: str) -> bool:
        full = os.path.join(self.store.top, path)
        return (os.path.isfile(full) or os.path.islink(full)) and is_direct(self.store, path)

    def _staged(self, index: str) -> int | None:
        """A checksum of what an index holds, or None if it is damaged."""
        stamp = tuple(stamp_of(index))
        if stamp not in self._indexes:
            self._indexes[stamp] = None
            if not stamp or _passes_checksum(read_file(index), self.store.object_format):
                with suppress(GitError):
                    listing = self.store.real_git("ls-files", "-z", "--stage", "-v", index=index)
                    self._indexes[stamp] = hash(listing)
        return self._indexes[stamp]

    def _compare_index(self, difference: Difference) -> None:
        then = self._staged(self.store.saved_index(difference.snapshot["id"]))
        if then == self._staged(self.store.index):
            return
        if then is None:
            difference.lost.append("what was staged, whose copy is damaged")
        else:
            difference.is_index_changed = True

    @cached_property
    def _busy(self) -> set[str]:
        """The branches that other worktrees are on."""
        branches = {each["branch"] for each in list_worktrees(self.store.top) if "branch" in each}
        return branches - {self.refs["head"]}

    def _look_up(self, snapshots: list[Record], now: Files, paths: tuple[str, ...]) -> None:
        pairs = [(snapshot["files"]["tree"], now["tree"]) for snapshot in snapshots]
        found = changes_between(self.store, pairs, paths)
        is_more = len(pairs) == 1 and paths == self._changes_at
        self._changes, self._changes_at = self._changes | found if is_more else found, paths
        blobs = {old[1] for changes in found.values() for old, _ in changes.values() if old}
        self.sizes |= sizes_of(self.store, blobs - self.sizes.keys())

    def _compare_files(self, difference: Difference) -> Difference:
        snapshot, paths = difference.snapshot, difference.paths
        then, now = snapshot["files"], self.files(difference.also)
        pair = (then["tree"], now["tree"])
        if pair not in self._changes or paths != self._changes_at:
            self._look_up([snapshot], now, paths)
        if pair not in self._changes:
            difference.lost.append("its files, whose list is damaged")
            return difference
        changes, unsaved = self._changes[pair], {*then["unsaved"], *now.get("inner", ())}
        # Paths are brought back, and not cleared out, unless that takes an undo back.
        removes = paths == EVERYTHING or "revived" in snapshot
        for path, (old, new) in changes.items():
            if path.startswith(self._lock_hook):
                continue
            if old is None:
                if removes and not is_among(path, unsaved):
                    difference.added.append(path)
            elif old[1] in self.sizes:
                (difference.changed if new else difference.missing).append(path)
                difference.entries[path] = old
            else:
                difference.lost.append(path)
        remoded = self._other_modes(then, now, paths)
        difference.remoded = [
            path for path in remoded if path not in changes and self._is_file(path)
        ]
        return difference

    def _other_modes(self, then: Files, now: Files, within: tuple[str, ...]) -> list[str]:
        if then["usual_mode"] == now["usual_mode"]:
            paths = {path for path, _ in then["modes"].items() ^ now["modes"].items()}
        else:
            entries = entries_at(self.store, now["tree"], within)
            paths = {path for path, (mode, _) in entries.items() if mode != SYMLINK}
        named = Named(dict.fromkeys(within, 1))
        differing = (path for path in paths if mode_of(path, then) != mode_of(path, now))
        return sorted(filter(named.largest, differing))

    def _find_losses(self, difference: Difference) -> None:
        """Among what the snapshot had left out."""
        then, named = difference.snapshot["files"], Named(dict.fromkeys(difference.paths, 1))
        at_risk = then.get("at_risk", {})
        for path in filter(named.touches, then["unsaved"]):
            full = f"{self.store.top}/{path}"
            if stamp := at_risk.get(path):
                if not self._is_still_there(full, stamp):
                    difference.lost.append(path)
            elif not os.path.lexists(f"{full}.git" if path in at_risk else full):
                is_work = path in at_risk or then.get("is_partial")
                (difference.lost if is_work else difference.left_out).append(path)
        for folder, paths in self.files().get("inner", {}).items():
            before = then.get("inner", {}).get(folder, paths)
            if any(map(named.largest, set(paths).difference(before, difference.entries))):
                difference.left_out.append(f"{folder} as it was")

    def _is_still_there(self, path: str, stamp: list[int]) -> bool:
        """As it was, under another name, or grown like a log."""
        now, (size, _, *checksum) = stamp_of(path), stamp
        others = (other[:2] for other in self.files().get("at_risk", {}).values())
        if now == stamp[:2] or stamp[:2] in others:
            return True
        return now[:1] > [size] and checksum in ([], [checksum_before(path, size)])

    def _compare_branches(self, difference: Difference, revived: Revived) -> None:
        wanted = dict.fromkeys(revived["tips"], "") | difference.snapshot["refs"]["branches"]
        wanted.pop("HEAD", None)
        for ref, then in wanted.items():
            now = self.refs["branches"].get(ref, "")
            if now == then:
                continue
            if now and ref in self._busy:
                difference.left_alone.append(f"Another worktree is on {short_name(ref)}: it stays.")
            elif now and now != revived["tips"].get(ref) and self._has_grown(then, now):
                difference.left_alone.append(f"{short_name(ref)} keeps its newer commits.")
            else:
                difference.tips[ref] = then

    def _compare_head(self, difference: Difference, revived: Revived) -> None:
        refs = difference.snapshot["refs"]
        then, now = refs["head"], self.refs["head"]
        are_detached = not (then.startswith("refs/") or now.startswith("refs/"))
        if then in self._busy:
            difference.left_alone.append(f"Another worktree is on {short_name(then)}: HEAD stays.")
        elif then != now:
            if are_detached and now != revived["tips"].get("HEAD") and self._has_grown(then, now):
                difference.left_alone.append("HEAD keeps its newer commits.")
            else:
                difference.head = then
        # A merge or rebase can be taken up again only from the commit at which it stood.
        head = difference.head or now
        ends_at = (self.refs["branches"] | difference.tips).get(head) or head
        is_back = ends_at == refs["branches"].get(then, then)
        if is_back and refs["operation"] != self.refs["operation"]:
            difference.operation = refs["operation"]

    def _has_grown(self, then: str, now: str) -> bool:
        if not then:
            return True
        if (then, now) not in self._growths:
            try:
                self.store.real_git("merge-base", "--is-ancestor", then, now)
                self._growths[then, now] = True
            except GitError:
                self._growths[then, now] = False
        return self._growths[then, now]


def _passes_checksum(index: bytes, algorithm: str) -> bool:
    """Git itself would read on in one that is cut short. With `index.skipHash` it ends in zeros."""
    size = hashlib.new(algorithm).digest_size
    return index[-size:] in (hashlib.new(algorithm, index[:-size]).digest(), bytes(size))


def _merged_stashes(then: Refs, now: Refs, revived: Revived) -> list[list[str]] | None:
    """Those of the snapshot below those made since. None if that is what there is."""
    older = {commit for commit, _ in then["stashes"]}.union(revived["stashes"])
    merged = [entry for entry in now["stashes"] if entry[0] not in older] + then["stashes"]
    return None if sorted(merged) == sorted(now["stashes"]) else merged
