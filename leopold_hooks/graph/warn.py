"""The warnings: the plan can run, but not as its author meant."""

from __future__ import annotations

from leopold_hooks.graph.branch_checks import branch_warnings
from leopold_hooks.graph.finding import Finding, clipped, named
from leopold_hooks.graph.signal_checks import impossible_values, invalid_signals
from leopold_hooks.graph.slips import slips
from leopold_hooks.graph.task_checks import missing_tasks
from leopold_hooks.parsing.plan.markers import marker_in_command
from leopold_hooks.parsing.plan.model import Item, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from leopold_hooks.graph.tasks import Tasks

    Refuses = Callable[[str], str | None]  # the name of the guard's rule that refuses a command


def unrunnable(item: Item) -> tuple[str, str] | None:
    """Why a `@tool` is refused before the guard is even asked, and what to do about it."""
    if not item.command:
        return "it has no command", "Write the command behind `@tool`."
    if marker := marker_in_command(item):
        fix = f"Put the command in backticks, or move `{marker}` to an indented line below."
        return f"`{marker}` would reach the shell as part of its command", fix
    return None


def _locked_tools(plan: Plan, refuses: Refuses) -> Iterator[Finding]:
    for item in plan.items:
        if not item.traits.is_command or item.done:
            continue
        problem = unrunnable(item)
        if problem is None and (rule := refuses(item.command)):
            fix = "Take it out of the plan, and run it yourself when the run is over."
            problem = f"`{clipped(item.command)}` falls under the guard's `{rule}` rule", fix
        if problem:
            message = f"The run will refuse {named(item)}: {problem[0]}."
            yield Finding("locked-tool", item.command_line, item.index, message, problem[1])


def warn(
    plan: Plan, refuses: Refuses, *, has_loop: bool, tasks: Tasks | None = None
) -> list[Finding]:
    """All warnings that the plan alone gives rise to. `retargeted` needs an older plan too."""
    return [
        *slips(plan, tasks),
        *invalid_signals(plan),
        *impossible_values(plan),
        *_locked_tools(plan, refuses),
        *([] if has_loop else branch_warnings(plan)),
        *missing_tasks(plan, tasks),
    ]
