"""`leopold graph`: prints plans and their findings. The commit hook loads this, without click."""

from __future__ import annotations

import gc
import os
import sys

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.graph.report import Report, format_findings
from leopold_hooks.graph.task_checks import tasks_matter
from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import one_line
from leopold_hooks.plan_check import check_plan, nearest_plan, plans_in_reach, renumber
from leopold_hooks.store.plan_file import read_plan_text
from leopold_hooks.store.project import Project, find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence, Set
    from typing import TextIO

    from leopold_hooks.graph.tasks import Tasks

FORMS = frozenset(("json", "mermaid", "svg", "quiet"))
_COLUMNS, _FEWEST_COLUMNS = 80, 60


def _takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _columns() -> int:
    columns = os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
    return max(columns or _COLUMNS, _FEWEST_COLUMNS)


def _say(text: str, stream: TextIO) -> None:
    try:
        stream.buffer.write(f"{text}\n".encode(errors="replace"))
        stream.flush()
    except BrokenPipeError:
        # `| head` has seen enough. The findings and the exit status still count.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _tasks(path: str, plan: Plan, shape: str | None) -> Tasks:
    """As a run would read them."""
    from leopold_hooks.graph.tasks import group_tasks
    from leopold_hooks.plan_shape import shape_for
    from leopold_hooks.store.settings import load_settings

    project = find_project(os.path.dirname(path) or os.curdir) or find_project(os.curdir)
    flags = {"shape": shape}
    wanted = load_settings(project or Project(os.curdir), flags, keys=["shape"]).shape
    return group_tasks(plan, shape_for(project, path, plan, shape or wanted))


def _drawing(switches: Set[str], path: str, tasks: Tasks, report: Report) -> str:
    if "json" in switches:
        from leopold_hooks.graph.as_json import as_json

        return as_json(os.path.abspath(path), tasks.plan, report, tasks)
    if "mermaid" in switches:
        from leopold_hooks.graph.as_mermaid import as_mermaid

        return as_mermaid(tasks)
    if "svg" in switches:
        from leopold_hooks.picture.svg import plan_svg

        return plan_svg(tasks)
    from leopold_hooks.graph.as_text import as_text

    return as_text(path, tasks, _columns(), _takes_colour(sys.stdout))


def _show_plan(path: str, switches: Set[str], since: str | None, shape: str | None) -> int:
    for line, was, now in renumber(since, path) if "fix" in switches else ():
        _say(f"{one_line(path)}:{line}: renumbered {was} to {now}", sys.stderr)
    text = read_plan_text(path)
    plan = parse_plan(text)
    is_drawn = bool(switches & FORMS - {"quiet"}) or not switches & {"quiet", "hook"}
    tasks = _tasks(path, plan, shape) if is_drawn or shape or tasks_matter(plan) else None
    report = check_plan(path, text, plan, since=since, tasks=tasks)
    if tasks and is_drawn:
        _say(_drawing(switches, path, tasks, report), sys.stdout)
    if "json" not in switches and (report.diagnostics or report.warnings):
        _say(format_findings(path, report, _takes_colour(sys.stderr)), sys.stderr)
    return 1 if report.diagnostics or (report.warnings and "strict" in switches) else 0


def complain(error: LeopoldError | OSError) -> int:
    _say(f"leopold: {one_line(str(error))}", sys.stderr)
    return error.exit_status if isinstance(error, LeopoldError) else InputError.exit_status


def show_plans(
    paths: Sequence[str], switches: Set[str], since: str | None = None, shape: str | None = None
) -> int:
    """Check and draw each plan. One that cannot be read does not hide the faults of the next."""
    if len(forms := sorted(switches & FORMS)) > 1:
        raise InputError(f"--{forms[0]} and --{forms[1]} exclude each other. Give only one.")
    gc.disable()  # nothing here forms a cycle, and collecting would take a third of the time
    status = 0
    for path in paths or (plans_in_reach() if "hook" in switches else [nearest_plan()]):
        try:
            status = max(status, _show_plan(path, switches, since, shape))
        except (LeopoldError, OSError) as error:
            status = max(status, complain(error))
    return status
