"""`run --worktree NAME`: a branch and a worktree for a whole run, beside the person's checkout."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.repository import (
    find_repository,
    list_worktrees,
    require_repository,
    resolve,
)
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.trees import head_tree
from leopold_hooks.git.worktrees import add_worktree
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.plan_file import DOCUMENT_TYPES
from leopold_hooks.store.project import Project
from leopold_hooks.store.starter import persons_files
from leopold_hooks.store.state import State


def _folder_for(top: str, branch: str) -> Path:
    return Path(f"{top}-{branch.replace('/', '-')}")


def later_run_beside(project: Project) -> str:
    """A sentence on the latest run, if that was in a worktree beside this checkout."""
    if (repository := find_repository(project.root)) is None:
        return ""
    top, latest, words = repository.top, State(project).started_at, ""
    for worktree in list_worktrees(top):
        name = worktree.get("branch", "").removeprefix("refs/heads/")
        folder = _folder_for(top, name)
        other = Project(os.path.normpath(folder / os.path.relpath(project.root, top)))
        if worktree["worktree"] == str(folder) and (began := State(other).started_at) > latest:
            run = "A run is under way" if live_driver(other) else "The last run was"
            there = f"cd {shlex.quote(other.root)}"
            latest, words = began, f"{run} on the branch {name}: `{there} && leopold status`."
    return words


class RunBranch:
    def __init__(self, origin: Project, name: str) -> None:
        self.name = name
        self._origin = origin
        self._repository = require_repository(origin.root)
        top = self._repository.top
        try:
            git(top, "check-ref-format", f"refs/heads/{name}")
            git(top, "check-ref-format", "--branch", name)
        except GitError:
            raise InputError(f"{one_line(name)!r} cannot be a branch's name.") from None
        self.folder = _folder_for(top, name)
        self.project = Project(self.counterpart(origin.root))
        checked_out = {each["worktree"]: each.get("branch") for each in list_worktrees(top)}
        #: Whether an earlier run made it, which this one resumes.
        self.exists = checked_out.get(str(self.folder)) == f"refs/heads/{name}" and os.path.isdir(
            self.project.path()
        )
        if not self.exists:
            self._refuse_if_taken()

    def _refuse_if_taken(self) -> None:
        top = self._repository.top
        if resolve(top, "HEAD") is None:
            raise InputError("--worktree needs a commit to start from. Make one first.")
        if resolve(top, f"refs/heads/{self.name}"):
            raise InputError(f"The branch {self.name} exists already. Choose another name.")
        if os.path.lexists(self.folder):
            raise InputError(f"{self.folder} is in the way. Choose another name.")

    def counterpart(self, path: str) -> str:
        """Where a path of the person's checkout is in the worktree."""
        inside = os.path.relpath(os.path.realpath(path), self._repository.top)
        if inside.split(os.sep)[0] == os.pardir:
            return os.path.abspath(path)  # a plan outside the repository is ticked where it is
        return os.path.normpath(self.folder / inside)

    def create(self, plan: str, set_up: str) -> None:
        """Start from `HEAD`, with the plan and the brief as they are on disk."""
        top = self._repository.top
        add_worktree(self._repository, self.folder, head_tree(top))
        git(str(self.folder), "checkout", "--quiet", "--no-recurse-submodules", "-b", self.name)
        os.makedirs(self.project.path(), exist_ok=True)
        for path in (plan, *persons_files(self._origin), *self._uncommitted_beside(plan)):
            self._copy(path)
        if set_up and subprocess.run(["bash", "-c", set_up], cwd=self.project.root).returncode:
            raise LeopoldError(
                f"worktree_setup failed in {self.project.root}. Mend it there, then run this again."
            )

    def plan_there(self, plan: str) -> str:
        """The plan in the worktree that exists. One that is new to it is taken along."""
        if os.path.isfile(plan) and not os.path.lexists(self.counterpart(plan)):
            for path in (plan, *self._uncommitted_beside(plan)):
                if not os.path.lexists(self.counterpart(path)):
                    self._copy(path)
        return self.counterpart(plan)

    def _copy(self, path: str) -> None:
        if (copy := Path(self.counterpart(path))).is_relative_to(self.folder):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)

    def _uncommitted_beside(self, plan: str) -> list[str]:
        """A specification is often written with its plan, and not committed yet either."""
        folder = os.path.dirname(os.path.realpath(plan))
        if folder == self._origin.root or not Path(folder).is_relative_to(self._origin.root):
            return []
        listing = git(folder, "ls-files", "-z", "--others", "--modified", "--exclude-standard")
        paths = (os.path.join(folder, name) for name in listing.split("\0")[:-1])
        return [path for path in paths if path.endswith(DOCUMENT_TYPES) and os.path.isfile(path)]
