"""Throw-away worktrees that start from uncommitted work."""

import shutil
from pathlib import Path

from leopold_hooks.git.repository import Repository, list_worktrees, require_repository
from leopold_hooks.git.run import git
from leopold_hooks.git.trees import is_run_file

INCLUDE = ".worktreeinclude"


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


def add_worktree(main: Repository, folder: Path, tree: str) -> Repository:
    """A worktree on no branch, with `tree` as its files and its index."""
    git(main.top, "worktree", "add", "--force", "--detach", "--no-checkout", str(folder), "HEAD")
    git(str(folder), "read-tree", "--reset", "-u", tree)
    _copy_included(main.top, folder)
    return require_repository(str(folder))


def remove_worktree(main: Repository, folder: Path) -> None:
    """Also one that a crash left half made or half removed."""
    shutil.rmtree(folder, ignore_errors=True)
    if any(each["worktree"] == str(folder) for each in list_worktrees(main.top)):
        git(main.top, "worktree", "remove", "--force", "--force", str(folder))
