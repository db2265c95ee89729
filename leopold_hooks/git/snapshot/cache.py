"""The store's own index of one work tree, by which git finds what has changed since the last look.

Notes beside it have what an index cannot hold. Git keeps only one bit of a mode, for example.
"""

from __future__ import annotations

import json
import os
import stat
import time

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.paths import is_run_file, parents
from leopold_hooks.git.snapshot.store import (
    CLOCK_TICK,
    GITLINK,
    Store,
    copy_file,
    fields,
    joined,
    read_file,
    remove_file,
    stamp_of,
    write_file,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_LARGE_INDEX = 100_000  # bytes: about a thousand files
_UNCONVERTED = ":(attr:!text !eol !crlf !filter !ident !working-tree-encoding)"


class Notes:
    def __init__(self, folder: int) -> None:
        #: The inode of the work tree, since another may later come under the same name.
        self.folder = folder
        self.tree = ""
        self.usual_mode = ""
        self.modes: dict[str, str] = {}
        #: The files that changed so shortly before the last look that git would miss a `chmod`.
        self.recent: list[str] = []
        #: The single ignored files in the index.
        self.singles: list[str] = []
        #: For each large file, how `lstat` described it when it was read, and its content's id.
        self.large: dict[str, list[str]] = {}
        #: The files that are tracked although git ignores them, and the stamp of git's index then.
        self.forced: list[str] = []
        self.forced_stamp: list[int] | None = None
        self.excludes_stamp: list[int] = []


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = f"{store.cached_index}.notes"
        self.notes = Notes(os.stat(store.top).st_ino)
        try:
            stored = json.loads(read_file(self._path))
            is_usable = stored.keys() == vars(self.notes).keys()
        except (ValueError, AttributeError):
            is_usable = False
        self.is_new = not (is_usable and stored["folder"] == self.notes.folder)
        if self.is_new:
            remove_file(store.cached_index)
            self._start_from_real_index()
        else:
            vars(self.notes).update(stored)

    def write_notes(self) -> None:
        """Call it before the index changes: if that is left behind, git finds the same again."""
        write_file(self._path, json.dumps(vars(self.notes)).encode())

    def changed(self) -> dict[str, str | None]:
        """Each file that may differ from the index, with its entry there, or None if it is gone."""
        output = fields(self._store.git("diff-files", "-z"))
        changes: dict[str, str | None] = {}
        for line, path in zip(output[::2], output[1::2], strict=True):
            mode, _, blob, _, status = line[1:].split()
            changes[path] = None if status == "D" else f"{mode} {blob}"
        return changes

    def unknown(self) -> list[str]:
        """What the index lacks. A folder of which it has nothing is one path, with a slash."""
        return fields(self._store.git("ls-files", "-z", "--others", "--directory"))

    def forced(self) -> list[str]:
        """The files that are tracked although git ignores them."""
        stamp = stamp_of(self._store.index)
        if self.notes.forced_stamp != stamp:
            try:
                self.notes.forced = self.ignored_in(self._store.index)
                self.notes.forced_stamp = stamp
            except GitTimeoutError:
                raise
            except GitError:  # git's index is damaged, which is when a snapshot is needed
                pass
        return self.notes.forced

    def ignored_in(self, index: str) -> list[str]:
        asked = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return fields(self._store.real_git(*asked, index=index))

    def note_modes(self, seen: Mapping[str, os.stat_result]) -> None:
        notes, lately = self.notes, time.time() - 2 * CLOCK_TICK
        found = {
            path: f"{stat.S_IMODE(status.st_mode):o}"
            for path, status in seen.items()
            if stat.S_ISREG(status.st_mode)
        }
        if found and not notes.usual_mode:
            modes = list(found.values())
            notes.usual_mode = max(sorted(set(modes)), key=modes.count)
        for path in seen:
            notes.modes.pop(path, None)
        notes.modes.update((path, mode) for path, mode in found.items() if mode != notes.usual_mode)
        notes.recent += (path for path in found if seen[path].st_ctime > lately)
        self._note_private_folders(seen)

    def _note_private_folders(self, files: Iterable[str]) -> None:
        """Those above the files that are open to fewer people than git's own folder."""
        usual = os.stat(self._store.git_dir).st_mode & 0o055
        nearest = {path.rpartition("/")[0] for path in files}
        folders = {f"{above}/" for folder in nearest for above in parents(f"{folder}/file")}
        for folder, status in statuses(self._store, folders).items():
            self.notes.modes.pop(folder, None)
            if usual & ~status.st_mode:
                self.notes.modes[folder] = f"{stat.S_IMODE(status.st_mode):o}"

    def forget_modes(self, paths: set[str]) -> None:
        self.notes.recent = [path for path in self.notes.recent if path not in paths]
        for path in paths:
            self.notes.modes.pop(path, None)

    def _start_from_real_index(self) -> None:
        """Spares the first snapshot from reading the files that git holds byte for byte."""
        store, draft = self._store, f"{self._store.cached_index}.draft"
        if stamp_of(store.index) < [_LARGE_INDEX]:
            return
        if store.real_git("config", "--default=false", "core.autocrlf") != "false":
            return
        remove_file(f"{draft}.lock")
        copy_file(store.index, draft)
        try:
            listed = store.real_git("ls-files", "-zvs", "--", _UNCONVERTED, index=draft)
            plain = {
                entry.partition("\t")[2]
                for entry in fields(listed)
                if entry[0] == "H" and not entry.startswith(GITLINK, 2)
            }
            seen = statuses(store, (path for path in plain if not is_run_file(path)))
            others = set(fields(store.git("ls-files", "-z", index=draft))).difference(seen)
            drop(store, others, draft)
        except GitTimeoutError:
            raise
        except GitError:  # a split index, say, which only the repository can read
            return
        self.note_modes(seen)
        self.write_notes()
        os.replace(draft, store.cached_index)


def clear_cache(store: Store) -> None:
    remove_file(f"{store.cached_index}.notes")


def statuses(store: Store, paths: Iterable[str]) -> dict[str, os.stat_result]:
    """Of those that exist."""
    found = {}
    for path in paths:
        try:
            found[path] = os.lstat(f"{store.top}/{path}")
        except OSError:
            continue
    return found


def drop(store: Store, paths: Iterable[str], index: str = "") -> None:
    if names := joined(paths):
        store.git("update-index", "--force-remove", "-z", "--stdin", stdin=names, index=index)
