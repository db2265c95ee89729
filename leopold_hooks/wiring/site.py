"""The project and the repository that get wired."""

import os
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.run import GitError, git
from leopold_hooks.store.project import Project, find_project, require_project
from leopold_hooks.store.starter import give_new_settings, make_makeshift


@dataclass(frozen=True)
class Site:
    project: Project
    top: Path
    common_dir: Path

    @property
    def checkouts(self) -> list[Path]:
        """In a linked worktree the clients read the main checkout's config, so it counts too."""
        has_main_checkout = self.common_dir.name == ".git" and self.common_dir.parent != self.top
        return [self.top, self.common_dir.parent] if has_main_checkout else [self.top]

    def git_config(self, key: str) -> str | None:
        try:
            return git(str(self.top), "config", "--get", key)
        except GitError:
            return None


def find_site() -> Site:
    """The nearest project in this repository, or else a new one in the working directory."""
    here = os.getcwd()
    repository = require_repository(here)
    project = find_project(here)
    if project is None or not Path(project.root).is_relative_to(repository.top):
        project = Project(here)
    return Site(project, Path(repository.top), Path(repository.common_dir))


def project_or_makeshift() -> Project:
    """The nearest project, or else one that git does not see, made at the repository's top."""
    project = find_project(os.getcwd())
    if project is None:
        project = Project(require_repository(os.getcwd()).top)
        make_makeshift(project)
    return project


def project_for_plan(plan: str | None, *, is_dry: bool = False) -> Project:
    """A plan that is named needs no `init`. A dry run makes no folder for it."""
    if plan and find_project(os.getcwd()) is None:
        if not os.path.lexists(plan):
            raise InputError(f"{plan} does not exist.")
        if is_dry:
            return Project(require_repository(os.getcwd()).top)
    project = project_or_makeshift() if plan else require_project()
    give_new_settings(project)
    return project


def is_tracked(path: Path) -> bool:
    """Whether git tracks the file, or the one that it links to."""
    target = path.resolve()
    folder = next(parent for parent in target.parents if parent.is_dir())
    try:
        return bool(git(str(folder), "--literal-pathspecs", "ls-files", "--", str(target)))
    except GitError:
        return False


def shown(path: Path | str) -> str:
    """From here, or else from the home folder if that is shorter."""
    from_here, from_home = os.path.relpath(path), os.path.relpath(path, Path.home())
    is_outside = from_here.startswith("../")
    return min(from_here, f"~/{from_home}", key=len) if is_outside else from_here
