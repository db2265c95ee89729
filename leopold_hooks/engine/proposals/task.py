"""`leopold run --task`: a plan of its own for one task."""

from leopold_hooks.engine.proposals.complexity import complexity, plans_first
from leopold_hooks.engine.proposals.planner import (
    as_own_plan,
    ask_planner,
    log_planned,
    require_task,
)
from leopold_hooks.engine.proposals.wording import describe_fate
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.prompts import fenced
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.harness.clients import find_client
from leopold_hooks.parsing.plan.edit import append_item
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.steps import Steps
from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import why_not_plain
from leopold_hooks.store.driver_seat import take_seat
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.task_plans import write_task_plan


def describe_approach(task: str, settings: Settings) -> str:
    how = "is planned first" if plans_first(require_task(task), settings) else "runs as one item"
    why = f"plan_first is {settings.plan_first}"
    if settings.plan_first == "auto":
        why = f"its complexity is {complexity(task)}, the threshold {settings.plan_first_threshold}"
    return f"The task {how}: {why}."


def _as_one_item(task: str) -> str:
    """What would not stay text on the item's line goes whole into a code block below it."""
    if why_not_plain(task) is None:
        return append_item("", task)
    opening = one_line(task, 100)
    headline = "Do the task below" if why_not_plain(opening) else opening
    return append_item("", f"{headline}\n{fenced(task)}")


def _as_steps(project: Project, steps: Steps, progress: Progress) -> str:
    """Nobody looks at these before they run, so a plan with a hole in it does not run."""
    text, fates = as_own_plan(project, steps, f"# {steps.summary}\n\n".replace("<!--", ""))
    if left_out := [fate for fate in fates if fate.refusal and not fate.refusal.twin]:
        for fate in left_out:
            progress.say(describe_fate(fate), "yellow")
        raise LeopoldError(
            "Nothing was started, since a step is refused. Try again, "
            "or use `leopold plan` to choose among the steps."
        )
    return text


def plan_task(project: Project, settings: Settings, task: str, progress: Progress) -> str:
    """Write the task's plan, and return its path. What planning costs comes off the budget."""
    task = require_task(task)
    # Whatever would keep the run from starting must show before a planner is paid.
    require_repository(project.root)
    ensure_ignored(project)
    with take_seat(project):
        find_client(settings.harness, project.root)
    if not plans_first(task, settings):
        return write_task_plan(project, _as_one_item(task))
    planned = ask_planner(project, settings, task, progress)
    log_planned(project, planned)
    if settings.budget_usd is not None:
        settings.budget_usd = max(settings.budget_usd - planned.usd, 0)
    return write_task_plan(project, _as_steps(project, planned.steps, progress))
