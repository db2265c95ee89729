"""Finds the project. The guard loads this, so paths are plain strings."""

import os

from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import start_folder

FOLDER = ".leopold"
WORKTREES = "worktrees"
#: All of the `.gitignore` in a folder that a command made on its way.
IGNORE_ALL = b"# Git sees nothing of this folder. `leopold init` replaces this file.\n*\n"
RUN_VARIABLE = "LEOPOLD_RUN"  # in every process that the driver starts: the project's root


class Project:
    """A folder that holds `.leopold/`."""

    __slots__ = ("root",)

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, *names: str) -> str:
        """A path inside `.leopold/`."""
        return os.path.join(self.root, FOLDER, *names)

    @property
    def plan(self) -> str:
        return self.path("PLAN.md")

    @property
    def is_makeshift(self) -> bool:
        """Whether a command made the folder on its way, and `init` has not run here since."""
        try:
            with open(self.path(".gitignore"), "rb") as file:
                return file.read() == IGNORE_ALL
        except OSError:
            return False


def holds_repository(folder: str) -> bool:
    """Whether its `.git` is a whole repository. A sandbox may leave an empty one, as in /tmp."""
    return os.path.isdir(os.path.join(folder, ".git", "objects"))


def _is_linked_worktree(folder: str) -> bool:
    """A submodule has a `.git` file too, but its git directory names no common one."""
    try:
        with open(os.path.join(folder, ".git"), "rb") as file:
            git_dir = os.fsdecode(file.read().removeprefix(b"gitdir:").strip())
    except OSError:
        return False
    return os.path.exists(os.path.join(folder, git_dir, "commondir"))


def find_project(start: str) -> Project | None:
    """The nearest project at or above `start`. The driver's worktrees belong to their run's.

    A makeshift one serves only its own repository, which may be a home folder full of others.
    """
    folder = (os.path.realpath(start) + "/").partition(f"/{FOLDER}/{WORKTREES}/")[0]
    folder, is_beyond = os.path.normpath(folder), False
    while not os.path.isdir(os.path.join(folder, FOLDER)):
        parent = os.path.dirname(folder)
        if parent == folder or _is_linked_worktree(folder):
            return None
        folder, is_beyond = parent, is_beyond or holds_repository(folder)
    project = Project(folder)
    return None if is_beyond and project.is_makeshift else project


def require_project() -> Project:
    project = find_project(os.getcwd())
    if project is None:
        raise InputError(f"No {FOLDER}/ folder here or above. Run `leopold init` to make one.")
    return project


def session_project(cwd: str) -> Project | None:
    """The project that an agent works for, even after it has changed to another folder."""
    driven = os.environ.get(RUN_VARIABLE, "")
    if os.path.isabs(driven):
        return Project(driven)
    return find_project(cwd) or find_project(start_folder())
