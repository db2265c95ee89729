"""Trees of a work tree's files, and the changes between two. No ref or index is touched."""

import hashlib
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
EXECUTABLE = "100755"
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


def is_regular(entry: str) -> bool:
    return entry.startswith("100")


def is_gitlink(change: Change) -> bool:
    return change.old.startswith(SUBMODULE) or change.new.startswith(SUBMODULE)


def holds_exactly(entry: str, content: bytes) -> bool:
    """Whether the entry's blob is these bytes, with nothing filtered or converted."""
    name = entry.partition(" ")[2]
    digest = hashlib.sha256() if len(name) == 64 else hashlib.sha1()
    digest.update(b"blob %d\0" % len(content))
    digest.update(content)
    return digest.hexdigest() == name


def folders_above(path: str) -> Iterator[str]:
    """Innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def nul_joined(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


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


def _listed(top: str, index: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Each path of an index with its entry, and its tag, which is S if git skips the file."""
    rows = (row.partition("\t") for row in git(top, "ls-files", "-stz", env=index).split("\0")[:-1])
    return {path: (" ".join(header.split()[1:3]), header[0]) for header, _, path in rows}


def _is_file(top: str, path: str) -> bool:
    """A regular file or a symlink, and not one that lies beyond a symlink."""
    whole = os.path.join(top, path)
    is_direct = not any(os.path.islink(os.path.join(top, name)) for name in folders_above(path))
    return is_direct and (os.path.islink(whole) or os.path.isfile(whole))


def _read_files(top: str, paths: Iterable[str], index: Mapping[str, str]) -> None:
    """Bring these paths of a scratch index up to the files on disk."""
    update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
    git(top, "-c", "core.safecrlf=false", *update, env=index, stdin=nul_joined(paths))


def entries_on_disk(repository: Repository, paths: list[str]) -> dict[str, str]:
    """The entries that these files would get, even those that git ignores or is told to trust.

    A file that a sparse checkout leaves out counts as what the index has.
    """
    if not paths:
        return {}
    top = repository.top
    with scratch_index(repository) as index:
        listed = _listed(top, index)
        there = {path for path in paths if _is_file(top, path)}
        known = [Change(path, ABSENT, listed[path][0]) for path in there & listed.keys()]
        update_index(top, known, index)  # which drops their flags and times
        _read_files(top, there, index)
        found = _listed(top, index)
    return {
        path: found[path][0]
        for path in found.keys() & paths
        if path in there or found[path][1] == "S"
    }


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


def _diff(top: str, changes: list[Change], *options: str) -> bytes:
    old = tree_with(top, None, reverse(changes))
    new = tree_with(top, None, changes)
    return git_bytes(top, "-c", "core.quotePath=false", "diff-tree", "-M", *options, old, new)


def patch(top: str, changes: list[Change], *options: str) -> bytes:
    """The changes as `git diff` prints them."""
    return _diff(top, changes, "-p", *options)


def diffstat(top: str, changes: list[Change]) -> str:
    return _diff(top, changes, "-r", "--stat=100", "--compact-summary").decode(errors="replace")


def pack(top: str, changes: Iterable[Change]) -> bytes:
    """The contents that the changes name, to be kept where `git gc` cannot prune them."""
    entries = {entry for change in changes for entry in (change.old, change.new) if entry}
    ids = (entry.split()[1] + "\n" for entry in entries if not entry.startswith(SUBMODULE))
    return git_bytes(top, "pack-objects", "--stdout", "--quiet", stdin="".join(ids).encode())


def unpack(top: str, packed: bytes) -> None:
    git(top, "unpack-objects", "-q", stdin=packed)
