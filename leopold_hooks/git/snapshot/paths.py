"""Which paths of the work tree a snapshot is about."""

from __future__ import annotations

import os

from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.store import Store, fields, joined, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

MOST_IGNORED_FILES = 1000  # more are build products that a pattern such as *.o names one by one
ANY_SIZE = 1 << 62
MOST_GUESTS = 1000  # of a folder that is otherwise left out, such as an ignored one
_MOST_GUEST_BYTES = 128 * 1024 * 1024
_PROJECT = ".leopold/"


def is_run_file(path: str) -> bool:
    """In `.leopold/`, all but what a person writes. To rewind those would falsify the run."""
    _, is_inside, name = f"/{path}".partition(f"/{_PROJECT}")
    if not (is_inside and name):
        return False
    if name.startswith(("runs/", "worktrees/")) or name == "DECISIONS.md":
        return True
    is_catalog = name.startswith("decisions/") and name.endswith(".json")
    return not (is_catalog or name.endswith((".md", "/")) or name == ".gitignore")


def is_project_file(path: str) -> bool:
    return f"/{_PROJECT}" in f"/{path}"


def parents(path: str) -> Iterator[str]:
    """The folders above a path of the work tree, innermost first."""
    path = path.rstrip("/")
    while path := path.rpartition("/")[0]:
        yield path


def from_top(store: Store, folder: str, path: str) -> str | None:
    """As the work tree names it, if it is in there. Its last part may be a symlink."""
    parent, name = os.path.split(os.path.normpath(os.path.join(folder, path)))
    real = os.path.join(os.path.realpath(parent), name)
    if os.path.realpath(real) == store.top:
        return ""
    inside = real.removeprefix(f"{store.top}/")
    return None if inside == real or "/.git/" in f"/{inside}/" else inside


def is_among(path: str, listed: Collection[str]) -> bool:
    """Whether the path is listed, or a folder above it is, with a slash."""
    return path in listed or any(f"{folder}/" in listed for folder in parents(path))


def is_direct(store: Store, path: str) -> bool:
    """Whether no symlink to a folder lies on the way."""
    folder = os.path.dirname(f"{store.top}/{path}")
    return os.path.realpath(folder) == folder


def is_folder(store: Store, path: str) -> bool:
    """Whether it is one itself, and by way of no symlink."""
    full = os.path.normpath(f"{store.top}/{path}")
    return os.path.isdir(full) and os.path.realpath(full) == full


def _entries(store: Store, folder: str) -> list[str]:
    """What a folder holds, in which a folder ends with a slash, as it does itself."""
    try:
        with os.scandir(f"{store.top}/{folder}") as found:
            return sorted(
                f"{folder}{entry.name}/"
                if entry.is_dir(follow_symlinks=False)
                else folder + entry.name
                for entry in found
                if entry.name.lower() != ".git"
            )
    except (FileNotFoundError, NotADirectoryError):
        return []


class Named:
    """The paths that come first and are saved whatever the time, each with its largest size."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        #: From the top of the work tree, which is itself the empty path or a dot.
        self.sizes = {"" if path == "." else path: size for path, size in sizes.items()}
        self._above = {folder for path in sizes for folder in parents(path)}

    def largest(self, path: str) -> int:
        """For a file that is named or in a named folder. Else 0."""
        if not self.sizes:
            return 0
        return max(self.sizes.get(each, 0) for each in ("", path.rstrip("/"), *parents(path)))

    def touches(self, path: str) -> bool:
        return path.rstrip("/") in self._above or self.largest(path) > 0

    def guests(self, store: Store, unsaved: set[str]) -> list[str]:
        """The named files in places that snapshots leave out."""
        places = {path.rstrip("/") for path in unsaved if self.largest(path)}
        for path, largest in self.sizes.items():
            if largest == ANY_SIZE if is_run_file(path) else is_among(path, unsaved):
                places.add(path)
        guests = []
        for place in sorted(places):
            if is_folder(store, place):
                guests += _files_in(store, place, is_required=self.largest(place) == ANY_SIZE)
            elif is_direct(store, place):
                guests.append(place)
        return guests


def _files_in(store: Store, folder: str, *, is_required: bool) -> list[str]:
    """Unless they are required, none if they are too many or too large."""
    files, size, pending = [], 0, [f"{folder}/"]
    while pending:
        path = pending.pop()
        if not path.endswith("/"):
            files.append(path)
            size += sum(stamp_of(f"{store.top}/{path}")[:1])
        elif is_required or os.access(f"{store.top}/{path}", os.R_OK):
            pending += _entries(store, path)
        if not is_required and (len(files) > MOST_GUESTS or size > _MOST_GUEST_BYTES):
            return []
    return files


class Selection:
    """Sorts the paths that the store's index lacks, one level of folders at a time."""

    def __init__(self, store: Store, singles: list[str], forced: Callable[[], list[str]]) -> None:
        self._store = store
        self._forced = forced
        #: The single ignored files that are saved.
        self.singles = set(singles)
        self.pushed_out: set[str] = set()
        self.ignored: set[str] = set()
        #: Nested repositories, and folders that cannot be read.
        self.closed: set[str] = set()

    def sort(self, paths: list[str]) -> tuple[list[str], list[str]]:
        """The files to save, and what is to be sorted next."""
        paths = [path for path in paths if not is_run_file(path)]
        folders = {folder for path in paths for folder in parents(path)}
        ignored = self._ignored_among(folders.union(path.rstrip("/") for path in paths))
        files, deeper, singles, passed_over = [], [], [], set()
        for path in paths:
            # The plan is work, even if git ignores it.
            if path.rstrip("/") in ignored and not is_project_file(path):
                above = [f"{folder}/" for folder in parents(path) if folder in ignored]
                if above or path.endswith("/"):
                    self.ignored.add(above[-1] if above else path)
                    passed_over.add(path)
                else:
                    singles.append(path)
            elif path.endswith("/"):
                deeper += self._inside(path)
            else:
                files.append(path)
        if passed_over or singles:
            passed_over.update(singles)
            forced = [path for path in self._forced() if is_among(path, passed_over)]
            files += (path for path in forced if is_direct(self._store, path))
            files += self._admit(set(singles).difference(forced))
        return files, deeper

    def _inside(self, folder: str) -> list[str]:
        if not os.path.lexists(f"{self._store.top}/{folder}.git"):
            try:
                return _entries(self._store, folder)
            except PermissionError:
                pass
        self.closed.add(folder)
        return []

    def _admit(self, singles: set[str]) -> list[str]:
        """Those likeliest to be a person's. One may push out a file that was saved before."""
        ranked = sorted(
            self.singles | singles,
            key=lambda path: ("/." not in f"/{path}", path.count("/"), path),
        )
        self.pushed_out |= self.singles.intersection(ranked[MOST_IGNORED_FILES:])
        self.singles = set(ranked[:MOST_IGNORED_FILES])
        self.ignored.update(ranked[MOST_IGNORED_FILES:])
        return sorted(singles & self.singles)

    def _ignored_among(self, paths: Iterable[str]) -> set[str]:
        asked = joined(f"./{path}" for path in paths)  # or a leading colon would be magic
        if not asked:
            return set()
        try:
            answer = self._store.real_git(
                "check-ignore", "--no-index", "-z", "--stdin", stdin=asked
            )
        except GitError as error:
            if error.status != 1:
                raise
            return set()
        return {path.removeprefix("./") for path in fields(answer)}
