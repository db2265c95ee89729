"""Which paths of the work tree a snapshot is about."""

from __future__ import annotations

import os

from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.store import Store, fields, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_IGNORED_FILES = 1000  # more are build products that a pattern such as *.o names one by one
_PROJECT = ".leopold/"
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


def _is_run_file(path: str) -> bool:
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
    listed = [path for path in listed if not _is_run_file(path.rstrip("/"))]
    # Git also looks into an ignored folder that holds a tracked file, and also lists a folder
    # that merely holds nothing but ignored files.
    entered = {folder for path in listed for folder in parents(path.rstrip("/"))}
    folders = {path for path in listed if path.endswith("/") and path[:-1] not in entered}
    files = [path for path in listed if not path.endswith("/")]
    ignored = _ignored_among(store, {folder for path in files for folder in parents(path)})
    singles = [path for path in files if ignored.isdisjoint(parents(path))]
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


def select_paths(store: Store) -> tuple[set[str], set[str]]:
    """The paths to save, and those left out."""
    paths = set(fields(store.real_git(*_UNTRACKED, "--cached")))
    singles, folders = _ignored(store)
    others = {path for path in paths if path[-1] == "/"}  # nested repositories
    folders.update(path for path in others if not _is_run_file(path))
    paths = paths.union(singles[:MOST_IGNORED_FILES]) - others
    for folder in folders:
        if f"/{folder}".endswith(f"/{_PROJECT}"):  # the plan is work, even if git ignores it
            paths.update(folder + name for name in os.listdir(os.path.join(store.top, folder)))
    run_files = {path for path in paths if _PROJECT in path and _is_run_file(path)}
    return paths - run_files, folders.union(singles[MOST_IGNORED_FILES:])
