"""The worktrees of parallel items. One goes only when all that is in it has landed or is kept."""

import os
from pathlib import Path
from typing import NamedTuple

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.work_tree import MainTree, WorkTree
from leopold_hooks.git.replay import replay
from leopold_hooks.git.repository import Repository, require_repository
from leopold_hooks.git.run import GitError
from leopold_hooks.git.safe_write import Written, fit, is_free, write_files
from leopold_hooks.git.trees import Change, is_file
from leopold_hooks.git.worktrees import Worktree
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.progress import Progress


class Landing(NamedTuple):
    """How a worktree's changes would arrive in the main tree."""

    changes: list[Change]
    in_submodules: dict[str, list[Change]]
    repositories: list[str]  # nested ones that the item has made, such as a test's fixture
    conflicts: list[str]  # with newer work, so that another try may fit
    stuck: list[str]  # what no try could bring over


class Worktrees:
    def __init__(self, board: Board, main: MainTree, progress: Progress) -> None:
        self._board = board
        self._main = main
        self._say = progress.say
        self._can_be_made = True

    def _at(self, folder: Path) -> Worktree:
        return Worktree(self._main.repository, folder)

    def _of(self, key: str) -> Worktree:
        return self._at(self._board.folder.worktree(key))

    def create(self, key: str, index: int) -> bool:
        """Returns whether the item has a worktree. If not, it works in the main tree."""
        if not self._can_be_made or self._board.folder.has_preserved_worktree(key):
            return False
        now, worktree = self._main.look_anew(), self._of(key)
        if not now.status.head:
            return False
        try:
            worktree.create(now.files)
        except GitError as error:
            worktree.remove()
            self._can_be_made = False
            reason = one_line(str(error), 300)
            self._board.log("worktree_refused", item=index, reason=reason)
            warning = "No worktree can be made here, so items take turns in the main tree"
            self._say(f"{warning} ({reason}).", "yellow")
            return False
        self._board.log("worktree_created", item=index, path=str(worktree.folder))
        return True

    def place(self, key: str) -> WorkTree | None:
        """The item's worktree, unless it is gone. It leaves out what the main tree does."""
        repository, main = self._of(key).repository(), self._main
        return WorkTree(repository, main.plan, main.left_out.stamps) if repository else None

    def note_start(self, key: str, tree: str) -> None:
        self._of(key).note_start(tree)

    def landing(self, key: str, changes: list[Change]) -> Landing:
        worktree, repository = self._of(key), self._main.repository
        applied, misfits = fit(repository, changes)
        nested, conflicts = worktree.repositories_with_work(), []
        movable = [path for path in nested if worktree.is_movable(path) and path not in misfits]
        stuck = [path for path in nested if path not in movable]
        if misfits:
            conflicts = replay(repository.top, changes, self._main.look().files).conflicts
            stuck += sorted(set(misfits).difference(conflicts, stuck))
        in_submodules = worktree.submodule_edits()
        for path, edits in in_submodules.items():
            if os.path.exists(os.path.join(repository.top, path, ".git")):
                conflicts += (f"{path}/{name}" for name in fit(self._inner(path), edits).conflicts)
            else:
                stuck.append(path)
        return Landing(applied, in_submodules, movable, conflicts, stuck)

    def _inner(self, path: str) -> Repository:
        return require_repository(os.path.join(self._main.repository.top, path))

    def land_nested(self, key: str, index: int, landing: Landing) -> None:
        """Bring over what lies in submodules and nested repositories, which is never staged."""
        worktree, repository = self._of(key), self._main.repository
        free = [path for path in landing.repositories if is_free(repository, path)]
        if free:
            worktree.move_out(free, Path(repository.top))
            self._board.log("left_out", index=index, key=key, why="repository", files=free)
            self._say(f"  These are repositories of their own, and unstaged: {name_files(free)}")
        self._keep(worktree, index, [path for path in landing.repositories if path not in free])
        for path, edits in landing.in_submodules.items():
            _copy_over(worktree.folder / path, self._inner(path), edits, index)
            self._say(f"  Its edits in the submodule {one_line(path)} are there, uncommitted.")

    def land(self, key: str, index: int, changes: list[Change]) -> Written:
        return _copy_over(self._of(key).folder, self._main.repository, changes, index)

    def clear(self, folder: Path, index: int, saved: list[Change], *, stays: bool = False) -> None:
        """Remove a worktree, whose changes are `saved`. All else in it is kept first."""
        board, worktree = self._board, self._at(folder)
        if stays or worktree.repositories_with_work():
            target = board.folder.preserved_worktree(folder)
            worktree.preserve(target)
            board.log("worktree_preserved", index=index, path=str(target))
            self._say(f"  Its worktree stays: {os.path.relpath(target)}", "yellow")
            return
        leftovers = worktree.leftovers({path: new for path, _, new in saved})
        self._keep(worktree, index, [path for path in leftovers if path != self._main.plan])
        worktree.remove()
        board.log("worktree_removed", path=str(folder))

    def _keep(self, worktree: Worktree, index: int, files: list[str]) -> None:
        board = self._board
        if files:
            target = board.folder.kept_files(index)
            worktree.move_out(files, target)
            kept = os.path.relpath(target, board.project.root)
            board.log("files_kept", index=index, files=files[:100], kept=kept)
            self._say(f"  Not brought over, and kept in {kept}: {name_files(files)}", "yellow")


def _copy_over(source: Path, repository: Repository, changes: list[Change], index: int) -> Written:
    """Make the changes with the modes and the bytes that the files have in `source`."""

    def originals(path: str) -> list[tuple[bytes, int]]:
        file = source / path
        if not file.is_file():
            return []
        content, mode = file.read_bytes(), file.stat().st_mode & 0o777
        present = Path(repository.top, path)
        if present.is_file() and b"\r\n" not in present.read_bytes():
            # The checkout of the worktree may have changed the line ends.
            return [(content.replace(b"\r\n", b"\n"), mode), (content, mode)]
        return [(content, mode)]

    # After `git rm --cached` a file is gone from the tree, and must stay on disk.
    on_disk = [change for change in changes if change.new or not is_file(str(source), change.path)]
    return write_files(
        repository, on_disk, f"bring in item {index}", item=index, originals=originals
    )
