"""Warnings about what a plan's tasks leave out."""

from __future__ import annotations

from leopold_hooks.graph.finding import Finding, clipped
from leopold_hooks.parsing.plan.model import Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from leopold_hooks.graph.tasks import Tasks


def tasks_matter(plan: Plan) -> bool:
    """Whether the warnings may depend on the tasks. Most plans are checked without grouping."""
    titles = [heading.text.lower() for heading in plan.headings]
    numbered = "\n".join([title for title in titles if any(map(str.isdecimal, title))])
    loose = "\n".join([text for _, text in plan.loose])
    has_sections = any(word in numbered for word in ("task", "iteration", "t0", "t1"))
    return has_sections or any(mark in loose for mark in ("@", "[-]", "[~]"))


def missing_tasks(plan: Plan, tasks: Tasks | None) -> Iterator[Finding]:
    """`empty-plan`, or `not-an-item` for each Task heading that has nothing to tick."""
    bare = tasks.without_boxes if tasks else []
    if not (tasks or plan).items:
        message, fix = (
            "The plan has no items.",
            "Write each step as a checkbox: `- [ ] What to do`.",
        )
        if bare:
            message = "The plan has no task, since no Task heading has a checkbox under it."
        elif tasks and plan.items:
            message = f"The plan has no task: read as {tasks.shape}, none of its boxes is one."
            fix = "To make a task of each box, give `--shape box`."
        yield Finding("empty-plan", bare[0][0] if bare else 1, 0, message, fix)
        return
    for line, text in bare:
        message = f'"{clipped(text)}" is not a task, since it has no checkbox. It will not run.'
        yield Finding("not-an-item", line, 0, message, "Write a step under it: `- [ ] What to do`.")
