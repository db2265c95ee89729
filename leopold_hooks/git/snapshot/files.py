"""Saves the exact bytes and the modes of files, looking only at those that have changed.

The work goes in batches, shallow paths first. Each batch is kept in the cache, so a tree that is
too large for one attempt is done after a few.
"""

from __future__ import annotations

import os
import stat
import time
from collections import deque

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.cache import Cache, clear_cache, drop, statuses
from leopold_hooks.git.snapshot.contents import damaged_files, pieces_of, save_large, sizes_of
from leopold_hooks.git.snapshot.inner import uncommitted_in
from leopold_hooks.git.snapshot.paths import (
    ANY_SIZE,
    MOST_GUESTS,
    Named,
    Selection,
    is_direct,
    is_folder,
    is_project_file,
    is_run_file,
)
from leopold_hooks.git.snapshot.store import (
    CLOCK_TICK,
    DamagedStoreError,
    Store,
    checksum_before,
    joined,
    link_or_copy,
    remove_file,
    stamp_of,
    together,
)
from leopold_hooks.harness.registry import is_placeholder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from leopold_hooks.git.snapshot.store import Files

LARGEST_FILE = 10 * 1024 * 1024  # unless it is named
LARGEST_NAMED = 1024 * 1024 * 1024  # all such files of one command together
_IN_PIECES = 1024 * 1024
_MOST_NAMED_GUESTS = 5000
_BATCH_FILES = 4000
_BATCH_BYTES = 32 * 1024 * 1024
_BLOCK = 4096


def save_files(
    store: Store, named: Mapping[str, int] | None = None, until: float = float("inf")
) -> Files:
    """`named` is for `Named`. Past `until`, a `time.monotonic()` value, only those are saved."""

    def attempt() -> Files:
        return _Saving(store, Named(named or {}), until).run()

    for is_last_try in (False, True):
        try:
            return attempt()
        except (GitTimeoutError, DamagedStoreError):
            raise
        except (GitError, FileNotFoundError):
            # Once, a file has changed under git's hands. Twice, the cache is damaged.
            if is_last_try:
                clear_cache(store)
    return attempt()


class _Saving:
    def __init__(self, store: Store, named: Named, until: float) -> None:
        self._store = store
        self._named = named
        self._until = until
        self._cache = Cache(store)
        self._notes = self._cache.notes
        self._selection = Selection(store, self._notes.singles, self._cache.forced)
        self._known_large, self._notes.large = self._notes.large, {}
        self._room = LARGEST_NAMED
        self._changed: dict[str, str | None] = {}
        self._files: deque[str] = deque()
        self._unsorted: deque[str] = deque()
        self._at_risk: dict[str, list[int]] = {}
        self._postponed: set[str] = set()
        self._has_new_rules = False
        self._is_tree_stale = not self._notes.tree

    def run(self) -> Files:
        self._find_changes()
        while self._files or self._unsorted:
            self._sort_some()
            self._save_some()
            if time.monotonic() > self._until:
                self._files = self._only_named(self._files)
                self._unsorted = self._only_named(self._unsorted)
        selection = self._selection
        self._drop(selection.pushed_out | self._postponed.intersection(self._changed))
        self._notes.singles = sorted(selection.singles)
        if self._drop_newly_ignored():
            return _Saving(self._store, self._named, self._until).run()
        if self._is_tree_stale:
            self._notes.tree = self._write_tree()
        self._cache.write_notes()
        self._at_risk |= {folder: [] for folder in selection.closed}
        return self._with_guests({*selection.ignored, *self._at_risk, *self._postponed})

    def _find_changes(self) -> None:
        self._changed, unknown = together(self._changed_if_sound, self._cache.unknown)
        recent, self._notes.recent = self._notes.recent, []
        self._cache.note_modes(statuses(self._store, set(recent).difference(self._changed)))
        gone = [path for path, entry in self._changed.items() if entry is None]
        self._drop({*gone})
        self._files += (path for path, entry in self._changed.items() if entry)
        # Git does not list a folder that has taken the place of a file.
        unknown += (f"{path}/" for path in gone if is_folder(self._store, path))
        self._unsorted += sorted(set(unknown), key=lambda path: path.rstrip("/").count("/"))

    def _changed_if_sound(self) -> dict[str, str | None]:
        store, tree = self._store, self._notes.tree
        if tree and (damaged_files(store, [tree]) or not sizes_of(store, [tree])):
            raise DamagedStoreError("the last snapshot's files are gone")
        return self._cache.changed()

    def _sort_some(self) -> None:
        """Fills a batch whatever the time, or an attempt might get no further than the last."""
        while self._unsorted and len(self._files) < _BATCH_FILES:
            count = min(len(self._unsorted), _BATCH_FILES)
            files, deeper = self._selection.sort([self._unsorted.popleft() for _ in range(count)])
            self._files += files
            self._unsorted += deeper

    def _only_named(self, paths: deque[str]) -> deque[str]:
        self._postponed.update(path for path in paths if not self._named.touches(path))
        return deque(path for path in paths if path not in self._postponed)

    def _save_some(self) -> None:
        batch: dict[str, os.stat_result] = {}
        gone, size = set(), 0
        while self._files and len(batch) < _BATCH_FILES and size < _BATCH_BYTES:
            path = self._files.popleft()
            status = statuses(self._store, [path]).get(path)
            status = None if status and is_placeholder(path, status) else status
            if status and self._can_save(path, status):
                batch[path] = status
                size += 0 if self._known_blob(path, status) else status.st_size
                continue
            gone.add(path)
            if status and stat.S_ISDIR(status.st_mode):
                self._unsorted.append(f"{path}/")
            elif status and stat.S_ISREG(status.st_mode):
                self._note_at_risk(path, status)
        self._selection.singles -= gone
        self._drop(gone.intersection(self._changed))
        self._cache.note_modes(batch)
        small, large = self._prepare(batch)
        large = {path: entry for path, entry in large.items() if entry != self._changed.get(path)}
        if small or large:
            self._before_change([*small, *large])
            self._add(small, large)

    def _note_at_risk(self, path: str, status: os.stat_result) -> None:
        checksum = checksum_before(f"{self._store.top}/{path}", status.st_size)
        self._at_risk[path] = [status.st_size, status.st_mtime_ns, checksum]

    def _can_save(self, path: str, status: os.stat_result) -> bool:
        if not stat.S_ISREG(status.st_mode):
            return stat.S_ISLNK(status.st_mode)
        if not (status.st_mode & stat.S_IROTH or os.access(f"{self._store.top}/{path}", os.R_OK)):
            return False
        if status.st_size <= LARGEST_FILE or self._known_blob(path, status):
            return True
        largest = self._named.largest(path)
        if largest != ANY_SIZE:
            if status.st_size > min(largest, self._room):
                return False
            self._room -= status.st_size
        return True

    def _known_blob(self, path: str, status: os.stat_result) -> str:
        """The id of a large file that has not changed since it was read."""
        described, blob = self._known_large.get(path, ("", ""))
        return blob if described and described == _describe(status) else ""

    def _prepare(self, batch: dict[str, os.stat_result]) -> tuple[list[str], dict[str, str]]:
        """The files for git to read, and the index entry of each large one, which is saved here."""
        small, large = [], {}
        for path, status in batch.items():
            if status.st_size < _IN_PIECES:
                small.append(path)
                self._store.growth += status.st_size + _BLOCK
                continue
            is_settled = status.st_ctime < time.time() - CLOCK_TICK
            blob = self._known_blob(path, status)
            # The index keeps its contents from being swept away. Others may have gone.
            is_indexed = blob and (self._changed.get(path) or "").endswith(blob)
            if not (is_indexed or (blob and pieces_of(self._store, blob))):
                blob = save_large(self._store, path)
            self._notes.large[path] = [_describe(status) if is_settled else "", blob]
            large[path] = f"{'100755' if status.st_mode & stat.S_IXUSR else '100644'} {blob}"
        return small, large

    def _add(self, small: list[str], large: dict[str, str], index: str = "") -> None:
        update = ("update-index", "--add", "--remove", "--replace", "-z")
        if small:
            self._store.git(*update, "--stdin", stdin=joined(small), index=index)
        if large:
            listed = joined(f"{entry}\t{path}" for path, entry in large.items())
            self._store.git(*update, "--index-info", stdin=listed, index=index)

    def _drop(self, paths: set[str]) -> None:
        if paths:
            self._cache.forget_modes(paths)
            self._selection.singles -= paths
            self._before_change([*paths])
            drop(self._store, paths)

    def _before_change(self, paths: list[str]) -> None:
        self._has_new_rules |= any(path.endswith(".gitignore") for path in paths)
        self._is_tree_stale, self._notes.tree = True, ""
        self._cache.write_notes()

    def _drop_newly_ignored(self) -> bool:
        """Lets go of what was saved before git ignored it. Returns whether there was any."""
        notes, stamp = self._notes, stamp_of(f"{self._store.common_dir}/info/exclude")
        has_new_rules = self._has_new_rules or stamp != notes.excludes_stamp
        notes.excludes_stamp = stamp
        if self._cache.is_new or not has_new_rules:
            return False
        notes.forced_stamp = None
        ignored = set(self._cache.ignored_in(self._store.cached_index))
        ignored = ignored.difference(self._cache.forced(), notes.singles)
        ignored = {path for path in ignored if not is_project_file(path)}
        self._drop(ignored)
        return bool(ignored)

    def _write_tree(self, index: str = "") -> str:
        """Unless large files are in it, whose objects are absent, git checks that none is."""
        leniency = ["--missing-ok"] if self._notes.large else []
        return self._store.git("write-tree", *leniency, index=index)

    def _with_guests(self, unsaved: set[str]) -> Files:
        """Guests are named or uncommitted files in places that are left out. No cache has them."""
        tree, guests = self._notes.tree, {}
        inner = uncommitted_in(self._store, self._selection.closed)
        for path, status in statuses(self._store, sorted(self._invited(unsaved, inner))).items():
            if self._can_save(path, status):
                guests[path] = status
            elif stat.S_ISREG(status.st_mode):
                self._note_at_risk(path, status)
        if guests:
            draft = f"{self._store.cached_index}.draft"
            remove_file(f"{draft}.lock")
            link_or_copy(self._store.cached_index, draft)
            self._add(*self._prepare(guests), index=draft)
            tree = self._write_tree(draft)
            remove_file(draft)
            self._cache.write_notes()
            self._cache.note_modes(guests)  # after that, since they are for this snapshot alone
        files: Files = {
            "tree": tree,
            "usual_mode": self._notes.usual_mode or "644",
            "modes": self._notes.modes,
            "unsaved": sorted(unsaved.union(self._at_risk, self._postponed).difference(guests)),
            "at_risk": {path: self._at_risk[path] for path in self._at_risk.keys() - guests},
        }
        if inner:
            files["inner"] = {folder: paths[:MOST_GUESTS] for folder, paths in inner.items()}
        if self._postponed:
            files["is_partial"] = True
        return files

    def _invited(self, unsaved: set[str], inner: dict[str, list[str]]) -> set[str]:
        """Past a number, named files are postponed, or they would cost the whole snapshot."""
        store, largest = self._store, self._named.largest
        named = self._named.guests(store, unsaved)
        invited = {*named[:_MOST_NAMED_GUESTS], *(p for p in named if largest(p) == ANY_SIZE)}
        for paths in inner.values():
            chosen = [*paths[:MOST_GUESTS], *filter(largest, paths[MOST_GUESTS:])]
            invited.update(p for p in chosen if is_direct(store, p) and not is_run_file(p))
        self._postponed.update(statuses(store, set(named) - invited))
        return invited


def _describe(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
