"""`runs/tasks/`: the plan of each `run --task`."""

import os

from leopold_hooks.store.files import write_atomic
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored, unique_name


def _folder(project: Project) -> str:
    return project.path("runs", "tasks")


def write_task_plan(project: Project, text: str) -> str:
    """Returns the new plan's path."""
    ensure_ignored(project)
    path = os.path.join(_folder(project), f"{unique_name('task')}.md")
    write_atomic(path, text.encode(errors="replace"))
    return path


def is_task_plan(project: Project, path: str) -> bool:
    return os.path.dirname(os.path.realpath(path)) == os.path.realpath(_folder(project))
