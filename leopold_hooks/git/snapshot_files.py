"""Which files a snapshot holds, and saving their exact bytes."""

from __future__ import annotations

import os
import stat

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot_store import Store, fields, joined, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from leopold_hooks.git.snapshot_store import Files

LARGEST_FILE = 10 * 1024 * 1024
MOST_IGNORED_FILES = 1000  # more are build products that a pattern such as *.o names one by one
_BATCH_BYTES = 64 * 1024 * 1024
_PROJECT = ".leopold/"
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


def is_run_file(path: str) -> bool:
    """In `.leopold/`, all but what a person writes. To rewind those would falsify the run."""
    _, is_inside, name = f"/{path}".partition(f"/{_PROJECT}")
    if not is_inside:
        return False
    if name.startswith(("runs/", "worktrees/")) or name == "DECISIONS.md":
        return True
    is_catalog = name.startswith("decisions/") and name.endswith(".json")
    return not (is_catalog or name.endswith(".md") or name == ".gitignore")


def parents(path: str) -> Iterator[str]:
    """The folders above a path of the work tree, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def _ignored(store: Store) -> tuple[list[str], set[str]]:
    """The single ignored files, likeliest to be a person's first, and the ignored folders."""
    listed = fields(store.real_git(*_UNTRACKED, "--ignored", "--directory"))
    listed = [path for path in listed if not is_run_file(path.rstrip("/"))]
    # Git also looks into an ignored folder that holds a tracked file, and also lists a folder
    # that merely holds nothing but ignored files.
    entered = {folder for path in listed for folder in parents(path.rstrip("/"))}
    folders = {path for path in listed if path.endswith("/") and path[:-1] not in entered}
    ignored = _ignored_among(store, entered)
    singles = [
        path for path in listed if not path.endswith("/") and ignored.isdisjoint(parents(path))
    ]
    singles.sort(key=lambda path: (not os.path.basename(path).startswith("."), path.count("/")))
    return singles, folders.union(f"{folder}/" for folder in ignored)


def _ignored_among(store: Store, folders: set[str]) -> set[str]:
    if not folders:
        return set()
    asked = joined(f"./{folder}" for folder in folders)  # or a leading colon would be magic
    try:
        answer = store.real_git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked)
    except GitError as error:
        if error.status != 1:
            raise
        return set()
    return {folder.removeprefix("./") for folder in fields(answer)}


def _candidates(store: Store) -> tuple[set[str], set[str]]:
    """The paths to save, and those left out."""
    paths = set(fields(store.real_git(*_UNTRACKED, "--cached")))
    singles, folders = _ignored(store)
    folders.update(path for path in paths if path.endswith("/"))  # other repositories
    paths = paths.union(singles[:MOST_IGNORED_FILES]) - folders
    for folder in folders:
        if f"/{folder}".endswith(f"/{_PROJECT}"):  # the plan is work, even if git ignores it
            paths.update(folder + name for name in os.listdir(os.path.join(store.top, folder)))
    run_files = {path for path in paths if _PROJECT in path and is_run_file(path)}
    return paths - run_files, folders.union(singles[MOST_IGNORED_FILES:])


def _inspect(store: Store, paths: set[str]) -> Iterator[tuple[str, os.stat_result]]:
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


def save_files(store: Store, also: Collection[str] = ()) -> Files:
    """`also` names files to save whatever their size, and even if git ignores their folder."""
    paths, unsaved = _candidates(store)
    sizes: dict[str, int] = {}
    modes: dict[int, list[str]] = {}
    user = os.geteuid()
    for path, status in _inspect(store, paths.union(also)):
        mode = status.st_mode
        if stat.S_ISLNK(mode):
            sizes[path] = 0
        elif stat.S_ISDIR(mode):
            if os.path.lexists(f"{store.top}/{path}/.git"):
                unsaved.add(f"{path}/")
        elif (
            stat.S_ISREG(mode)
            and (status.st_size <= LARGEST_FILE or path in also)
            and (
                (status.st_uid == user and mode & 0o400)
                or os.access(f"{store.top}/{path}", os.R_OK)
            )
        ):
            sizes[path] = status.st_size
            modes.setdefault(mode & 0o7777, []).append(path)
        else:
            unsaved.add(path)
    usual = max(modes, key=lambda mode: len(modes[mode]), default=0o644)
    return {
        "tree": _write_tree(store, sizes),
        "usual_mode": f"{usual:o}",
        "modes": {f"{mode:o}": named for mode, named in modes.items() if mode != usual},
        "unsaved": sorted(unsaved),
    }


def _write_tree(store: Store, sizes: dict[str, int]) -> str:
    try:
        return _update_cache(store, sizes)
    except GitTimeoutError:
        raise
    except GitError:  # the cache is damaged, or a file changed under git's hands
        remove_file(store.cached_index)
        return _update_cache(store, sizes)


def _update_cache(store: Store, sizes: dict[str, int]) -> str:
    """Git reads only the files that changed since it last wrote the cached index."""
    cached = set(fields(store.git("ls-files", "-z")))
    if gone := cached.difference(sizes):
        store.git("update-index", "--force-remove", "-z", "--stdin", stdin=joined(gone))
    # Each batch is kept, so a tree too large for one attempt is done after a few.
    batches: dict[int, list[str]] = {}
    unread = 0
    for path, size in sizes.items():
        if path not in cached:
            unread += size
        batches.setdefault(unread // _BATCH_BYTES, []).append(path)
    for batch in batches.values():
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        store.git(*update, stdin=joined(batch))
    return store.git("write-tree")
