"""Trees of a work tree's files, and the changes between two. No ref or index is touched."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from leopold_hooks.git.repository import Repository, resolve
from leopold_hooks.git.run import GitError, git, git_bytes

ABSENT = ""
SUBMODULE = "160000"
_NOT_RUN_FILES = (".", ":(exclude,glob)**/.leopold/**")
_SOME_FILES_UNREADABLE = 1


class Change(NamedTuple):
    """`old` and `new` are entries: "MODE OBJECT", or `ABSENT`."""

    path: str
    old: str
    new: str


class Moment(NamedTuple):
    """The trees of the files and of the index. An index with conflicts has none."""

    files: str
    staged: str | None


def reverse(changes: Iterable[Change]) -> list[Change]:
    return [Change(path, new, old) for path, old, new in changes]


def compose(*steps: Iterable[Change]) -> list[Change]:
    """One list with the effect of several in a row."""
    whole: dict[str, Change] = {}
    for step in steps:
        for path, old, new in step:
            whole[path] = Change(path, whole[path].old if path in whole else old, new)
    return [change for change in whole.values() if change.old != change.new]


@contextmanager
def scratch_index(copy_of: Repository | None = None) -> Iterator[dict[str, str]]:
    """The variables that make git use an index of its own."""
    with tempfile.TemporaryDirectory(prefix="leopold-") as folder:
        path = os.path.join(folder, "index")
        if copy_of:
            # With its times kept, git need not read the files that have not changed.
            with suppress(FileNotFoundError):
                shutil.copy2(os.path.join(copy_of.git_dir, "index"), path)
        yield {"GIT_INDEX_FILE": path}


def _index_tree(top: str, index: Mapping[str, str]) -> str | None:
    try:
        return git(top, "write-tree", env=index)
    except GitError:
        return None


def add_files(top: str, index: Mapping[str, str]) -> str:
    """Bring a scratch index up to the files on disk, and return its tree."""
    command = ("-c", "core.safecrlf=false", "add", "--all", "--ignore-errors", *_NOT_RUN_FILES)
    try:
        git(top, *command, env=index)
    except GitError as error:
        # One such file is a nested repository with no commit.
        if error.status != _SOME_FILES_UNREADABLE:
            raise
    return git(top, "write-tree", env=index)


def staged_tree(repository: Repository) -> str | None:
    with scratch_index(repository) as index:
        return _index_tree(repository.top, index)


def capture(repository: Repository) -> Moment:
    with scratch_index(repository) as index:
        staged = _index_tree(repository.top, index)
        return Moment(add_files(repository.top, index), staged)


def head_tree(top: str) -> str:
    return resolve(top, "HEAD^{tree}") or git(top, "mktree")


def _entry(mode: str, object_id: str) -> str:
    return f"{mode} {object_id}" if int(mode) else ABSENT


def all_changes(top: str, old: str, new: str) -> list[Change]:
    if old == new:
        return []
    words = git(top, "diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")
    changes = []
    for header, path in zip(words[:-1:2], words[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header[1:].split()
        changes.append(Change(path, _entry(old_mode, old_id), _entry(new_mode, new_id)))
    return changes


def is_run_file(path: str) -> bool:
    return "/.leopold/" in f"/{path}"


def changes_between(top: str, old: str, new: str) -> list[Change]:
    """What differs outside `.leopold/`."""
    return [change for change in all_changes(top, old, new) if not is_run_file(change.path)]


def entries_of(top: str, tree: str) -> dict[str, str]:
    listing = git(top, "ls-tree", "-r", "-z", "--full-tree", tree).split("\0")[:-1]
    rows = (row.partition("\t") for row in listing)
    return {path: " ".join(header.split()[::2]) for header, _, path in rows}


def update_index(top: str, changes: Iterable[Change], index: Mapping[str, str] | None) -> None:
    """Give each path its new entry, in a scratch index or, with None, in the real one."""
    # Removals go first, since a folder may take the place of a file.
    rows = (
        f"{new or '0 ' + old.split()[1]}\t{path}\0"
        for path, old, new in sorted(changes, key=lambda change: change.new != ABSENT)
        if old != new
    )
    git(top, "update-index", "-z", "--index-info", env=index, stdin=os.fsencode("".join(rows)))


def tree_with(top: str, base: str | None, changes: Iterable[Change]) -> str:
    with scratch_index() as index:
        if base:
            git(top, "read-tree", base, env=index)
        update_index(top, changes, index)
        return git(top, "write-tree", env=index)


def patch(top: str, changes: list[Change], *options: str) -> bytes:
    """The changes as `git diff` prints them."""
    old = tree_with(top, None, reverse(changes))
    new = tree_with(top, None, changes)
    return git_bytes(top, "-c", "core.quotePath=false", "diff-tree", "-p", "-M", *options, old, new)


def pack(top: str, changes: Iterable[Change]) -> bytes:
    """The contents that the changes name, to be kept where `git gc` cannot prune them."""
    entries = {entry for change in changes for entry in (change.old, change.new) if entry}
    ids = (entry.split()[1] + "\n" for entry in entries if not entry.startswith(SUBMODULE))
    return git_bytes(top, "pack-objects", "--stdout", "--quiet", stdin="".join(ids).encode())


def unpack(top: str, packed: bytes) -> None:
    git(top, "unpack-objects", "-q", stdin=packed)
