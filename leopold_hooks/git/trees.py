"""Trees of a work tree's files, and the changes between two. No ref or index is touched."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from leopold_hooks.git.caches import caches_among
from leopold_hooks.git.repository import Repository, list_worktrees, resolve
from leopold_hooks.git.run import GitError, git, git_bytes
from leopold_hooks.git.status import Status, is_run_file, read_status
from leopold_hooks.harness.registry import is_placeholder

ABSENT = ""
SUBMODULE = "160000"
EXECUTABLE = "100755"
LARGE = 10 * 1024 * 1024  # bytes of an untracked file
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class Change(NamedTuple):
    """`old` and `new` are entries: "MODE OBJECT", or `ABSENT`."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Refs:
    """Where git stands."""

    head: str
    branch: str
    stashes: dict[str, str]  # each commit with its message, newest first
    is_merging: bool  # or rebasing, or left with conflicts
    #: When git last merged into the files. It is the only trace of a `git stash apply`.
    merged_at: int = 0


@dataclass(frozen=True)
class Moment:
    """The trees of the files and of the index. An index with conflicts has none."""

    files: str
    staged: str | None = None
    refs: Refs | None = None  # the first release did not store them
    #: The repositories and the linked worktrees inside the work tree.
    nested: list[str] = field(default_factory=list)
    status: Status = field(default_factory=Status)

    def facts(self) -> dict[str, Any]:
        """What is stored beside `files`."""
        refs = self.refs and asdict(self.refs)
        return {"staged": self.staged, "refs": refs, "nested": self.nested}

    @classmethod
    def from_facts(cls, files: str, facts: Mapping[str, Any]) -> "Moment":
        refs = Refs(**facts["refs"]) if facts.get("refs") else None
        return cls(files, facts.get("staged"), refs, facts.get("nested", []))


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


def staged_tree(repository: Repository) -> str | None:
    with scratch_index(repository) as index:
        return _index_tree(repository.top, index)


def size_of(top: str, path: str) -> int:
    try:
        return os.lstat(os.path.join(top, path)).st_size
    except OSError:
        return 0


def is_merging(repository: Repository) -> bool:
    return any(os.path.exists(os.path.join(repository.git_dir, name)) for name in _UNFINISHED)


def _merged_at(repository: Repository) -> int:
    try:
        return os.stat(os.path.join(repository.git_dir, "AUTO_MERGE")).st_mtime_ns
    except OSError:
        return 0


def worktrees_inside(repository: Repository) -> list[str]:
    """The linked worktrees below the top, ignored or not, but for the driver's own."""
    if not os.path.isdir(os.path.join(repository.common_dir, "worktrees")):
        return []
    paths = (each["worktree"] for each in list_worktrees(repository.top))
    inside = (
        os.path.relpath(p, repository.top) for p in paths if p.startswith(f"{repository.top}/")
    )
    return [path for path in inside if not is_run_file(path)]


def _stashes(top: str) -> dict[str, str]:
    listing = git(top, "rev-list", "-g", "--no-commit-header", "--format=%H %s", "refs/stash", "--")
    return dict(row.partition(" ")[::2] for row in listing.split("\n") if row)


def capture(
    repository: Repository,
    leaves_out: Callable[[str], bool] = lambda _: False,
    limit: float = LARGE,
) -> Moment:
    """The work tree as it is. Its tree lacks nested repositories, and the untracked files that
    lie in a cache, that `leaves_out` names or that have more than `limit` bytes.
    """
    for _ in range(2):
        with suppress(GitError):  # a file changed under git's hands
            return _capture(repository, leaves_out, limit)
    return _capture(repository, leaves_out, limit)


def _capture(repository: Repository, leaves_out: Callable[[str], bool], limit: float) -> Moment:
    top = repository.top
    with scratch_index(repository) as index:
        staged = _index_tree(top, index)
        status = read_status(top, index)
        _take_out_caches(status)
        status.untracked[:] = (p for p in status.untracked if not _is_the_sandboxes(top, p))
        new = [p for p in status.untracked if not leaves_out(p) and size_of(top, p) <= limit]
        read = [p for p in (*status.modified, *new) if _is_readable(top, p)] + status.unmerged
        if status.deleted:
            removal = ("update-index", "--force-remove", "-z", "--stdin")
            git(top, *removal, env=index, stdin=nul_joined(status.deleted))
        if read:
            _read_files(top, read, index)
        is_changed = read or status.deleted
        files = git(top, "write-tree", env=index) if is_changed or not staged else staged
    stashes = _stashes(top) if status.has_stash else {}
    is_unfinished = bool(status.unmerged) or is_merging(repository)
    refs = Refs(status.head, status.branch, stashes, is_unfinished, _merged_at(repository))
    nested = {path.rstrip("/") for path in status.repositories}.union(worktrees_inside(repository))
    return Moment(files, staged, refs, sorted(nested), status)


def _take_out_caches(status: Status) -> None:
    if caches := caches_among(status.untracked):
        status.caches = sorted(f"{p}/" for p in caches if caches.isdisjoint(folders_above(p)))
        status.untracked[:] = (p for p in status.untracked if caches.isdisjoint(folders_above(p)))


def _is_the_sandboxes(top: str, path: str) -> bool:
    try:
        return is_placeholder(path, os.lstat(os.path.join(top, path)))
    except OSError:
        return False


def _is_readable(top: str, path: str) -> bool:
    whole = os.path.join(top, path)
    return os.access(whole, os.R_OK) or os.path.islink(whole)


def tree_of(top: str, commit: str) -> str:
    """The empty tree if there is no such commit."""
    return (commit and resolve(top, f"{commit}^{{tree}}")) or git(top, "mktree")


def head_tree(top: str) -> str:
    return tree_of(top, "HEAD")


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


def staged_entries(top: str) -> dict[str, str]:
    return {path: entry for path, (entry, _) in _listed(top, {}).items()}


def is_beyond_symlink(top: str, path: str) -> bool:
    return any(os.path.islink(os.path.join(top, name)) for name in folders_above(path))


def is_file(top: str, path: str) -> bool:
    """A regular file or a symlink, and not one that lies beyond a symlink."""
    whole = os.path.join(top, path)
    return not is_beyond_symlink(top, path) and (os.path.islink(whole) or os.path.isfile(whole))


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
        there = {path for path in paths if is_file(top, path)}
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


def renames(top: str, changes: list[Change]) -> dict[str, str]:
    """The new name of each removed file that git takes for renamed."""
    listing = _diff(
        top, changes, "-r", "-z", "--name-status", "--diff-filter=R", "--no-rename-empty"
    )
    words = os.fsdecode(listing).split("\0")
    return dict(zip(words[1::3], words[2::3], strict=True))


def pack(top: str, changes: Iterable[Change]) -> bytes:
    """The contents that the changes name, to be kept where `git gc` cannot prune them."""
    entries = {entry for change in changes for entry in (change.old, change.new) if entry}
    ids = (entry.split()[1] + "\n" for entry in entries if not entry.startswith(SUBMODULE))
    return git_bytes(top, "pack-objects", "--stdout", "--quiet", stdin="".join(ids).encode())


def unpack(top: str, packed: bytes) -> None:
    git(top, "unpack-objects", "-q", stdin=packed)
