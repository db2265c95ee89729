"""Which plans to check when none is named."""

from __future__ import annotations

import os

from leopold_hooks.errors import InputError
from leopold_hooks.git.run import GitError, git
from leopold_hooks.store.project import FOLDER, WORKTREES, Project, find_project


def nearest_plan() -> str:
    project = find_project(os.getcwd())
    if project is None:
        raise InputError(f"No {FOLDER}/PLAN.md here or above. Name a plan, or run `leopold init`.")
    return os.path.relpath(project.plan)


def _known_to_git() -> list[str]:
    """Paths in and of `.leopold/` folders. It enters no ignored folder, such as node_modules."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    try:
        visible = git(os.curdir, *listing, "--cached", "--", f":(glob)**/{FOLDER}/PLAN.md")
        ignored = git(os.curdir, *listing, "--ignored", "--directory")
    except GitError:
        return []
    return (visible + ignored).split("\0")


def plans_in_reach() -> list[str]:
    """All plans here and below: a hook runs at the top, and a project can be in any folder."""
    roots = {os.curdir}
    for path in _known_to_git():
        root, found, inside = f"./{path}".partition(f"/{FOLDER}/")
        if found and not inside.startswith(f"{WORKTREES}/"):
            roots.add(root)
    plans = {os.path.relpath(Project(root).plan) for root in roots}
    return sorted(filter(os.path.lexists, plans))
