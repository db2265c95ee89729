"""Bounds the store by age and by size. What goes first is what holds the least of its own.

A snapshot's own are the versions of files that the next one of its work tree lacks. Such a version
is precious if it is a path's first or latest, or if the file was then deleted or cut short.
"""

import os
import shutil
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from glob import escape, glob
from typing import TYPE_CHECKING

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.contents import pieces_of, sizes_of
from leopold_hooks.git.snapshot.objects import drop_unused_objects
from leopold_hooks.git.snapshot.store import (
    DAMAGED,
    LONGEST_AGE,
    Store,
    lines,
    remove_file,
    stamp_of,
)
from leopold_hooks.git.snapshot.trees import changes_between

if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Record, Refs

MOST_BYTES = 1024 * 1024 * 1024  # of all that the latest snapshots do not hold
MOST_DRAFT_BYTES = 64 * 1024 * 1024  # of the versions of large files that are not precious
_NEWEST_SPARED = 5
_LOSSES_PER_PATH = 3  # a file that is deleted more often is being built again and again
_EARLY = 3600  # snapshots this close to their end go too, so that a sweep is rare
_BLOCK = 4096


@dataclass
class _Version:
    path: str
    blob: str
    size: int
    is_loss: bool
    is_precious: bool = False


@dataclass
class _Holding:
    """What a snapshot holds of its own."""

    record: "Record"
    versions: list[_Version] = field(default_factory=list)
    #: A staged state, a branch's tip, a stash or a merge in progress.
    has_index: bool = False
    has_refs: bool = False
    overhead: int = _BLOCK
    is_latest: bool = False

    @property
    def size(self) -> int:
        return self.overhead + sum(version.size for version in self.versions)

    @property
    def worth(self) -> tuple[int, int, int]:
        """Among those with something precious, one goes first if all of that is bulky."""
        precious = [version.size for version in self.versions if version.is_precious]
        if precious or self.has_refs:
            smallest = 0 if self.has_refs else min(precious)
            return 2, -smallest.bit_length(), self.record["id"]
        return int(bool(self.versions) or self.has_index), 0, self.record["id"]


def sweep(store: Store) -> None:
    records, earliest = [], time.time() - LONGEST_AGE + _EARLY
    for number in reversed(store.ids()):
        record = store.read(number)
        if record and record["time"] >= earliest:
            records.append(record)
        else:
            store.forget(number)
    holdings = _holdings(store, records)
    _mark_precious(holdings)
    _thin_large_files(store, holdings)
    _forget_the_least(store, holdings)
    _collect(store)
    for damaged in glob(f"{escape(store.root)}{DAMAGED}*"):
        if os.lstat(damaged).st_ctime < earliest:
            (shutil.rmtree if os.path.isdir(damaged) else os.unlink)(damaged)


def _holdings(store: Store, records: list["Record"]) -> list[_Holding]:
    """Oldest first."""
    holdings = [_Holding(record) for record in records]
    latest: dict[str, _Holding] = {}
    successions = []
    for holding in holdings:
        if earlier := latest.get(holding.record["worktree"]):
            successions.append((earlier, holding.record))
        latest[holding.record["worktree"]] = holding
    for name, holding in latest.items():
        if os.path.isdir(os.path.join(store.common_dir, name)):
            holding.is_latest = True
        else:  # a worktree that is gone has no successor but the main one
            successions.append((holding, latest.get(".", holdings[-1]).record))
    pairs = [(each.record["files"]["tree"], later["files"]["tree"]) for each, later in successions]
    changes = changes_between(store, pairs, with_folders=True)
    entries = (entry for each in changes.values() for both in each.values() for entry in both)
    sizes = sizes_of(store, {entry[1] for entry in entries if entry})
    sizes |= sizes_of(store, {tree for tree, _ in pairs})
    for (holding, later), pair in zip(successions, pairs, strict=True):
        _weigh_git_state(store, holding, later)
        holding.overhead += sizes.get(pair[0], 0) if pair[0] != pair[1] else 0
        for path, (old, new) in changes.get(pair, {}).items():
            if not old or old[1] not in sizes:
                continue
            if path.endswith("/"):
                holding.overhead += sizes[old[1]] + _BLOCK
            elif own := _own_bytes(store, old[1], new[1] if new else "", sizes[old[1]]):
                is_loss = not new or 2 * sizes.get(new[1], sizes[old[1]]) < sizes[old[1]]
                holding.versions.append(_Version(path, old[1], own, is_loss))
    return holdings


def _own_bytes(store: Store, blob: str, successor: str, size: int) -> int:
    if blob == successor:
        return 0
    if pieces := pieces_of(store, blob):
        shared = pieces_of(store, successor) if successor else {}
        size = sum(length for name, length in pieces.items() if name not in shared)
    return size + _BLOCK


def _weigh_git_state(store: Store, holding: _Holding, later: "Record") -> None:
    number = holding.record["id"]
    index = stamp_of(store.saved_index(number))
    holding.has_index = index != stamp_of(store.saved_index(later["id"]))
    holding.overhead += sum(index[:1]) if holding.has_index else 0
    holding.overhead += sum(stamp_of(store.path("records", f"{number}.json"))[:1])
    holding.has_refs = _has_own_refs(holding.record["refs"], later["refs"])


def _has_own_refs(refs: "Refs", later: "Refs") -> bool:
    def held(each: "Refs") -> set[str]:
        stashes = (commit for commit, _ in each["stashes"])
        return {each["head"], *each["branches"].values(), *stashes, *each["operation"].values()}

    return not held(refs) <= held(later)


def _mark_precious(holdings: list[_Holding]) -> None:
    by_path = defaultdict(list)
    for holding in holdings:
        for version in holding.versions:
            by_path[holding.record["worktree"], version.path].append(version)
    for versions in by_path.values():
        losses = [version for version in versions if version.is_loss]
        for version in (versions[0], versions[-1], *losses[:1], *losses[-_LOSSES_PER_PATH:]):
            version.is_precious = True


def _thin_large_files(store: Store, holdings: list[_Holding]) -> None:
    """Lets go of old drafts of large files. Their snapshots stay, for what else they hold."""
    large = set(os.listdir(store.path("large")))
    uses = Counter(version.blob for holding in holdings for version in holding.versions)
    trees = {holding.record["files"]["tree"] for holding in holdings if holding.is_latest}
    large -= _reachable(store, trees | _cached_trees(store))
    total = 0
    for holding in reversed(holdings):
        for version in [each for each in holding.versions if each.blob in large]:
            if not version.is_precious and (total := total + version.size) > MOST_DRAFT_BYTES:
                holding.versions.remove(version)
                uses[version.blob] -= 1
                if not uses[version.blob]:
                    remove_file(store.path("large", version.blob))


def _forget_the_least(store: Store, holdings: list[_Holding]) -> None:
    total = sum(holding.size for holding in holdings)
    candidates = [holding for holding in holdings[:-_NEWEST_SPARED] if not holding.is_latest]
    for holding in sorted(candidates, key=lambda holding: holding.worth):
        if total <= MOST_BYTES:
            return
        store.forget(holding.record["id"])
        total -= holding.size


def _cached_trees(store: Store) -> set[str]:
    """What the caches rely on. That of a worktree which is gone, or a damaged one, is deleted."""
    trees = {store.git("write-tree", "--missing-ok")}
    for folder in glob(os.path.join(escape(store.root), "cache", "worktrees", "*")):
        try:
            if os.path.isdir(f"{store.common_dir}/worktrees/{os.path.basename(folder)}"):
                trees.add(store.git("write-tree", "--missing-ok", index=f"{folder}/index"))
                continue
        except GitTimeoutError:
            raise
        except GitError:
            pass
        shutil.rmtree(folder)
    if store.worktree != ".":
        trees.add(store.git("write-tree", "--missing-ok", index=store.path("cache", "index")))
    return trees


def _reachable(store: Store, trees: set[str]) -> set[str]:
    listing = ("rev-list", "--objects", "--no-object-names", "--missing=print", "--stdin")
    listed = store.git(*listing, stdin=lines(sizes_of(store, trees)))
    return {name.removeprefix("?") for name in listed.split()}


def _collect(store: Store) -> None:
    records = [record for record in map(store.read, store.ids()) if record]
    used = _reachable(store, {record["files"]["tree"] for record in records} | _cached_trees(store))
    pieces: set[str] = set()
    for blob in os.listdir(store.path("large")):
        if blob in used:
            pieces.update(pieces_of(store, blob))
        else:
            remove_file(store.path("large", blob))
    for name in set(os.listdir(store.path("pieces"))) - pieces:
        remove_file(store.path("pieces", name))
    drop_unused_objects(store, used, min(record["time"] for record in records))
