"""Chooses the shape in which a plan is read, so that its records keep their meaning."""

from __future__ import annotations

import os

from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.store.project import Project


def shape_for(project: Project | None, path: str, plan: Plan, wanted: str = "") -> str:
    """The wanted shape, or else the one that the plan's run was given. Empty for whichever fits.

    To want `auto` is to pass over the run's shape.
    """
    if wanted or project is None or not os.path.isdir(project.path("runs")):
        return wanted.removeprefix("auto")

    from leopold_hooks.store.records import read_records, read_shape  # slow to load
    from leopold_hooks.store.run_folder import RunFolder, plan_name

    folder = RunFolder(project, plan_name(project, path))
    shape = read_shape(folder)
    # The records may be those of another plan that once stood in this file.
    if shape and read_records(folder).keys().isdisjoint(group_tasks(plan, shape).keys):
        return ""
    return shape
