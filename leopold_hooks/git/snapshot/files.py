"""Saves the exact bytes and the modes of files, looking only at those that have changed.

The store has an index of its own for each work tree, by which git finds the changes. Git keeps
only one bit of a mode, so the modes are noted in a file beside it.
"""

from __future__ import annotations

import json
import os
import stat
import time

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.paths import select_paths
from leopold_hooks.git.snapshot.store import (
    CLOCK_TICK,
    Store,
    copy_file,
    fields,
    joined,
    remove_file,
    write_file,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from leopold_hooks.git.snapshot.store import Files

LARGEST_FILE = 10 * 1024 * 1024
_BATCH_BYTES = 64 * 1024 * 1024
_MANY_FILES = 1000
_UNCONVERTED = ":(attr:!text !eol !crlf !filter !ident !working-tree-encoding)"


def save_files(store: Store, also: Collection[str] = ()) -> Files:
    """`also` names files to save whatever their size, and even if git ignores their folder."""
    paths, unsaved = select_paths(store)
    paths.update(also)
    try:
        if len(paths) > _MANY_FILES and not os.path.exists(store.cached_index):
            _start_from_real_index(store)
        return _save(store, paths, unsaved, also)
    except GitTimeoutError:
        raise
    except GitError:  # the cache is damaged, or a file changed under git's hands
        remove_file(store.cached_index)
        return _save(store, paths, unsaved, also)


def _start_from_real_index(store: Store) -> None:
    """Spares the first snapshot from reading the files that git holds byte for byte."""
    converts = store.real_git("config", "--default=false", "core.autocrlf") != "false"
    if converts or not os.path.exists(store.index):
        return
    draft = f"{store.cached_index}.draft"
    remove_file(f"{draft}.lock")
    copy_file(store.index, draft)
    listed = fields(store.real_git("ls-files", "-z", "-v", "--", _UNCONVERTED, index=draft))
    plain = {entry[2:] for entry in listed if entry[0] == "H"}
    _drop(store, set(fields(store.git("ls-files", "-z", index=draft))) - plain, draft)
    remove_file(_Modes(store).path)
    os.replace(draft, store.cached_index)


class _Modes:
    """`recent` files changed so shortly before the last look that git would miss a `chmod`."""

    def __init__(self, store: Store) -> None:
        self.path = f"{store.cached_index}.modes"
        self.usual: str = ""
        self.unusual: dict[str, str] = {}
        self.recent: list[str] = []
        try:
            with open(self.path, "rb") as file:
                self.usual, self.unusual, self.recent = json.load(file)
        except (FileNotFoundError, ValueError):
            return

    def update(self, gone: set[str], seen: dict[str, os.stat_result], started: float) -> None:
        found = {
            path: f"{stat.S_IMODE(status.st_mode):o}"
            for path, status in seen.items()
            if stat.S_ISREG(status.st_mode)
        }
        if not self.usual:
            modes = list(found.values())
            self.usual = max(sorted(set(modes)), key=modes.count, default="644")
        kept = {path: self.unusual[path] for path in self.unusual.keys() - gone - seen.keys()}
        self.unusual = kept | {path: mode for path, mode in found.items() if mode != self.usual}
        self.recent = [path for path in seen if seen[path].st_ctime > started - CLOCK_TICK]
        write_file(self.path, json.dumps([self.usual, self.unusual, self.recent]).encode())


def _save(store: Store, paths: set[str], unsaved: set[str], also: Collection[str]) -> Files:
    started, modes = time.time(), _Modes(store)
    cached = set(fields(store.git("ls-files", "-z")))
    doubtful = paths
    if cached and modes.usual:
        changed = fields(store.git("diff-files", "-z", "--name-only"))
        doubtful = (paths - cached) | paths.intersection(changed + modes.recent)
    seen, unsaved = {}, set(unsaved)
    for path, status in _existing(store, doubtful):
        if _can_save(f"{store.top}/{path}", status, is_forced=path in also):
            seen[path] = status
        elif not stat.S_ISDIR(status.st_mode):
            unsaved.add(path)
        elif os.path.lexists(f"{store.top}/{path}/.git"):
            unsaved.add(f"{path}/")
    gone = (cached - paths) | (cached & doubtful).difference(seen)
    # The modes go first: if the index is then left behind, git finds the same changes again.
    modes.update(gone, seen, started)
    _drop(store, gone)
    _add(store, {path: 0 if path in cached else seen[path].st_size for path in seen})
    return {
        "tree": store.git("write-tree"),
        "usual_mode": modes.usual,
        "modes": modes.unusual,
        "unsaved": sorted(unsaved),
    }


def _existing(store: Store, paths: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    """The paths that exist, other than by way of a symlink to a folder."""
    direct = {"": True}

    def is_direct(folder: str) -> bool:
        if folder not in direct:
            store.check_time()
            is_link = os.path.islink(f"{store.top}/{folder}")
            direct[folder] = not is_link and is_direct(folder.rpartition("/")[0])
        return direct[folder]

    for path in sorted(paths):
        if is_direct(path.rpartition("/")[0]):
            try:
                yield path, os.lstat(f"{store.top}/{path}")
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue


def _can_save(path: str, status: os.stat_result, is_forced: bool) -> bool:
    if not stat.S_ISREG(status.st_mode):
        return stat.S_ISLNK(status.st_mode)
    is_readable = bool(status.st_mode & stat.S_IROTH) or os.access(path, os.R_OK)
    return is_readable and (is_forced or status.st_size <= LARGEST_FILE)


def _drop(store: Store, paths: set[str], index: str = "") -> None:
    if paths:
        update = ("update-index", "--force-remove", "-z", "--stdin")
        store.git(*update, stdin=joined(paths), index=index)


def _add(store: Store, sizes: dict[str, int]) -> None:
    """Each batch is kept, so a tree that is too large for one attempt is done after a few."""
    batches: dict[int, list[str]] = {}
    total = 0
    for path, size in sizes.items():
        total += size
        batches.setdefault(total // _BATCH_BYTES, []).append(path)
    for batch in batches.values():
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        store.git(*update, stdin=joined(batch))
