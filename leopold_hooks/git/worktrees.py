"""Worktrees that start from uncommitted work, and what they hold that no change of a tree can."""

import filecmp
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from leopold_hooks.atomic import write_atomic
from leopold_hooks.git.caches import CACHE_MARKS, CACHES
from leopold_hooks.git.replay import replay
from leopold_hooks.git.repository import (
    Repository,
    find_repository,
    list_worktrees,
    require_repository,
    resolve,
)
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.status import is_run_file, read_status
from leopold_hooks.git.trees import (
    SUBMODULE,
    Change,
    all_changes,
    capture,
    changes_between,
    entries_of,
    folders_above,
    holds_exactly,
    is_regular,
    pack,
    tree_with,
    unpack,
)

INCLUDE = ".worktreeinclude"


def unmerged_work(top: str, name: str, files: str, edited: Collection[str]) -> list[str]:
    """What a worktree inside `top` has changed, in files that lack it and were not `edited`."""
    nested = find_repository(os.path.join(top, name))
    if nested is None or nested.top == top:
        return []
    first = git(nested.top, "rev-list", "--walk-reflogs", "HEAD").split()[-1:] or ["HEAD"]
    changes = changes_between(nested.top, first[0], capture(nested).files)
    lacking, conflicts = replay(top, changes, files)
    paths = {change.path for change in lacking}.union(conflicts).difference(edited)
    return [f"{name}/{path}" for path in sorted(paths)]


def _copy_included(top: str, folder: Path) -> None:
    """Ignored files, such as `.env`, that the person wants in every worktree."""
    if not Path(top, INCLUDE).is_file():
        return
    listing = git(top, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={INCLUDE}")
    for name in listing.split("\0")[:-1]:
        copy = folder / name
        if not (is_run_file(name) or name.endswith("/") or copy.is_symlink() or copy.exists()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(Path(top, name), copy, follow_symlinks=False)


def _copy_private_modes(source: Path, copy: Path, tree: str) -> None:
    """Git checks out every file as readable by all, and a renamed one would come back so."""
    for path, entry in entries_of(str(source), tree).items():
        with suppress(OSError):  # a sparse checkout lacks it
            found = os.lstat(f"{source}/{path}")
            if is_regular(entry) and stat.S_ISREG(found.st_mode) and ~found.st_mode & stat.S_IROTH:
                os.chmod(copy / path, stat.S_IMODE(found.st_mode))


def _submodules(top: Path, tree: str) -> Iterator[tuple[str, str]]:
    """Those of the tree that are checked out, each with its commit."""
    for path, entry in entries_of(str(top), tree).items():
        if entry.startswith(SUBMODULE) and (top / path / ".git").exists():
            yield path, entry.split()[1]


def _clone_submodules(source: Path, copy: Path, tree: str, with_edits: bool) -> None:
    """From the main tree's own, so that no network is needed."""
    for path, commit in _submodules(source, tree):
        theirs, ours, files = str(source / path), str(copy / path), commit
        git(str(copy), "clone", "--quiet", "--no-checkout", "--", theirs, ours)
        with suppress(GitError):  # it has no such remote
            git(ours, "remote", "set-url", "origin", git(theirs, "remote", "get-url", "origin"))
        git(ours, "update-ref", "--no-deref", "HEAD", commit)
        if with_edits:
            edits = all_changes(theirs, commit, capture(require_repository(theirs)).files)
            unpack(ours, pack(theirs, edits))
            files = tree_with(ours, commit, edits)
        git(ours, "read-tree", "--reset", "-u", "--no-recurse-submodules", files)
        _clone_submodules(source / path, copy / path, files, with_edits)


def add_worktree(main: Repository, folder: Path, tree: str, *, with_edits: bool = False) -> None:
    """A worktree on no branch, with `tree` as its files and its index.

    `with_edits` gives its submodules what is uncommitted in those of the main tree.
    """
    git(main.top, "worktree", "add", "--force", "--detach", "--no-checkout", str(folder), "HEAD")
    git(str(folder), "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
    _copy_private_modes(Path(main.top), folder, tree)
    _clone_submodules(Path(main.top), folder, tree, with_edits)
    _copy_included(main.top, folder)


class Worktree:
    """One of ours. While work may be in it, a note beside it says how it began."""

    def __init__(self, main: Repository, folder: Path) -> None:
        self._main = main
        self.folder = folder
        self._note = folder.with_name(f"{folder.name}.start")

    def create(self, tree: str) -> None:
        self.folder.parent.mkdir(0o700, exist_ok=True)  # private folders lose their mode in it
        add_worktree(self._main, self.folder, tree, with_edits=True)

    def repository(self) -> Repository | None:
        """None if it is gone, or git has lost its way there because the project has moved."""
        return find_repository(str(self.folder)) if (self.folder / ".git").exists() else None

    def note_start(self, tree: str) -> None:
        """Whatever changes from now on is work."""
        submodules, pending = {}, [("", tree)]
        while pending:
            parent, outer = pending.pop()
            for name, _ in _submodules(self.folder / parent, outer):
                path = os.path.join(parent, name)
                files = capture(require_repository(str(self.folder / path))).files
                submodules[path] = {"files": files, "commits": self._commits_in(path)}
                pending.append((path, files))
        nested = read_status(str(self.folder)).repositories
        note = {"files": tree, "submodules": submodules, "repositories": nested}
        write_atomic(str(self._note), json.dumps(note).encode())

    def _commits_in(self, path: str) -> str:
        """HEAD, and the commits and stashes that exist nowhere else."""
        top = str(self.folder / path)
        return f"{resolve(top, 'HEAD')} {git(top, 'rev-list', '--all', '--not', '--remotes')}"

    def _noted_submodules(self) -> dict[str, dict[str, str]]:
        noted = json.loads(self._note.read_bytes())["submodules"]
        return {path: noted[path] for path in noted if (self.folder / path / ".git").exists()}

    def submodule_edits(self) -> dict[str, list[Change]]:
        """By submodule. The main tree's submodules are given the contents."""
        edits = {}
        for path, start in self._noted_submodules().items():
            ours, theirs = str(self.folder / path), Path(self._main.top, path)
            now = capture(require_repository(ours)).files
            if changes := changes_between(ours, start["files"], now):
                edits[path] = changes
                if (theirs / ".git").exists():
                    unpack(str(theirs), pack(ours, changes))
        return edits

    def repositories_with_work(self) -> list[str]:
        """Nested repositories and commits in submodules, which would go with the worktree."""
        if not (self._note.exists() and self.repository()):
            return []
        note, top = json.loads(self._note.read_bytes()), str(self.folder)
        noted = self._noted_submodules()
        found = {path for path in noted if noted[path]["commits"] != self._commits_in(path)}
        nested = set(read_status(top).repositories).difference(note["repositories"])
        found.update(path.rstrip("/") for path in nested)
        index = git(top, "ls-files", "-z", "--stage").split("\0")
        linked = (row.partition("\t")[2] for row in index if row.startswith(SUBMODULE))
        found.update(p for p in linked if p not in noted and (self.folder / p / ".git").exists())
        return sorted(found.difference(self._worktrees_inside()))

    def is_movable(self, path: str) -> bool:
        """Whether a nested repository is whole in its folder, as a submodule is not."""
        git_dir = self.folder / path / ".git"
        is_own = git_dir.is_dir() and not (git_dir / "worktrees").exists()
        return is_own and path not in self._noted_submodules()

    def _worktrees_inside(self) -> list[str]:
        paths = (Path(each["worktree"]) for each in list_worktrees(self._main.top))
        return [str(path.relative_to(self.folder)) for path in paths if self.folder in path.parents]

    def leftovers(self, saved: Mapping[str, str]) -> list[str]:
        """The files and repositories written here that neither the main tree nor `saved` has."""
        if not self._note.exists():
            return []
        began, top = self._note.stat().st_mtime_ns, self._main.top
        files = json.loads(self._note.read_bytes())["files"]
        start = entries_of(top, files) if resolve(top, f"{files}^{{tree}}") else {}
        found = []
        for path in self._contents({"", *self._noted_submodules()}):
            ours, entries = self.folder / path, (saved.get(path), start.get(path))
            if ours.lstat().st_ctime_ns >= began and not _is_held(ours, Path(top, path), entries):
                found.append(path)
        return found

    def _contents(self, tops: Collection[str], inside: str = "") -> Iterator[str]:
        """Every file outside caches. A repository that is not among `tops` counts as one."""
        with os.scandir(self.folder / inside) as listing:
            entries = {entry.name: entry for entry in listing}
        if inside not in tops and ".git" in entries:
            yield inside
        elif inside in tops or CACHE_MARKS.isdisjoint(entries):
            for name, entry in sorted(entries.items()):
                if name == ".git" or name in CACHES:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from self._contents(tops, os.path.join(inside, name))
                elif entry.is_symlink() or entry.is_file():
                    yield os.path.join(inside, name)

    def move_out(self, paths: list[str], target: Path) -> None:
        """Move these paths under `target`. Git is told where worktrees among them have gone."""
        inside = self._worktrees_inside()
        for path in paths:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.folder / path, target / path)
        self._repair([target / p for p in inside if {p, *folders_above(p)}.intersection(paths)])

    def preserve(self, target: Path) -> None:
        """Leave it whole to the person, under a name that no run clears."""
        inside = self._worktrees_inside()
        self.folder.rename(target)
        self._repair([target, *(target / path for path in inside)])
        self._note.unlink(missing_ok=True)

    def _repair(self, folders: list[Path]) -> None:
        if there := [str(folder) for folder in folders if (folder / ".git").is_file()]:
            git(self._main.top, "worktree", "repair", *there)

    def remove(self) -> None:
        """Also one that a crash left half made or half removed."""
        self._note.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        for each in list_worktrees(self._main.top):
            if Path(each["worktree"]).is_relative_to(self.folder):
                git(self._main.top, "worktree", "remove", "--force", "--force", each["worktree"])


def _is_held(ours: Path, theirs: Path, entries: Collection[str | None]) -> bool:
    if ours.is_symlink():
        content = os.fsencode(os.readlink(ours))
        if theirs.is_symlink() and os.readlink(theirs) == os.readlink(ours):
            return True
    elif ours.is_dir():
        return False
    elif theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False):
        return True
    else:
        content = ours.read_bytes() if any(entries) else b""
    return any(holds_exactly(entry, content) for entry in entries if entry)
