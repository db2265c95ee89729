"""The files that a project starts with."""

import os

from leopold_hooks.atomic import write_atomic
from leopold_hooks.shipped import shipped_text
from leopold_hooks.store.project import Project

_BRIEF = ("PLAN.md", "MISSION.md", "CHARTER.md", "GUARDRAILS.md")
_IGNORE = ".gitignore"


def missing_starters(project: Project) -> list[str]:
    """A project that has a plan gets no brief, which would change how that plan runs."""
    wanted = (_IGNORE,) if os.path.lexists(project.plan) else (*_BRIEF, _IGNORE)
    return [name for name in wanted if not os.path.lexists(project.path(name))]


def write_starter(project: Project, name: str) -> None:
    write_atomic(project.path(name), shipped_text(f"templates/{name.lstrip('.')}").encode())
