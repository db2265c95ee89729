import os
from collections.abc import Sequence
from functools import partial

import click

from leopold_hooks.cli.options import harness_option, setting_option
from leopold_hooks.cli.status_view import print_status, report_lines
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.branch import RunBranch
from leopold_hooks.engine.driver import check_redo, choose, drive
from leopold_hooks.engine.dry_run import dry_run
from leopold_hooks.engine.run import preflight
from leopold_hooks.engine.session import ask_once
from leopold_hooks.guard.policy import NOT_HOLDING
from leopold_hooks.morning.overview import run_status
from leopold_hooks.parsing.ranges import as_ranges, read_ranges
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import Terminal
from leopold_hooks.store.logged import masked
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import is_task_plan
from leopold_hooks.store.settings import file_settings, load_settings
from leopold_hooks.wiring.site import project_for_plan

_SETTINGS_WITH_FLAGS = (
    "harness",
    "parallel",
    "autonomy",
    "review",
    "on_failure",
    "budget_usd",
    "budget_tokens",
    "shape",
    "optional",
)
_SWITCHES = {
    ("autonomy", "ask"): ["--ask"],
    ("review", False): ["--no-review"],
    ("optional", True): ["--optional"],
}
_WITHOUT_A_FLAG = (("review", True), ("optional", False))


def _flags_to_repeat(given: Settings, standing: Settings) -> list[str]:
    """The flags for what this run was given beyond GUARDRAILS.md, by flag or by variable."""
    flags = []
    for key in _SETTINGS_WITH_FLAGS:
        value = getattr(given, key)
        if value != getattr(standing, key) and (key, value) not in _WITHOUT_A_FLAG:
            flags += _SWITCHES.get((key, value)) or [f"--{key.replace('_', '-')}", _spelt(value)]
    return flags


def _spelt(value: object) -> str:
    return "none" if value is None else str(value).removesuffix(".0") or "auto"


def _plan_for(task: str, project: Project, settings: Settings, *, is_dry: bool) -> str | None:
    # Slow to load, and a plan that is written already does without it.
    from leopold_hooks.proposals.task import describe_approach, plan_task

    click.echo(describe_approach(task, settings))
    if is_dry:
        return None
    with Terminal(stderr=True) as terminal:
        return plan_task(
            project, settings, task, partial(ask_once, project.root, settings, terminal), terminal
        )


def _select(board: Board, redo: Sequence[str], only: str | None) -> tuple[list[int], list[str]]:
    """Apply `--only`. Returns the items of `--redo`, and the flag that repeats the choice."""
    again = [item for text in redo for item in board.items_among(read_ranges(text, "--redo"))]
    numbers = [item.index for item in again]
    check_redo(board, numbers)
    if only is None:
        return numbers, []
    chosen = board.items_among(read_ranges(only, "--only")) + again
    choose(board, chosen)
    return numbers, ["--only", as_ranges({item.index for item in chosen})]


def _on_branch(board: Board, branch: RunBranch) -> Board:
    if not branch.exists:
        if board.uncommitted():
            click.echo("The uncommitted work of earlier items stays here, and the run lacks it.")
        branch.create(board.path, board.settings.worktree_setup)
        board = Board(branch.project, branch.counterpart(board.path), board.settings)
    board.is_elsewhere = True
    click.echo(f"Running on the branch {branch.name}, in {branch.project.root}")
    return board


@click.command("run")
@click.option("--plan", metavar="PATH", help="A plan other than .leopold/PLAN.md.")
@click.option(
    "--task", metavar="TEXT", help="Run one task, which is planned first if it is complex."
)
@harness_option
@setting_option("--parallel", metavar="N", help="Run up to N items at once.")
@setting_option("--autonomy", metavar="full|ask", help="Who decides what is left to a person.")
@click.option("--ask", is_flag=True, help="The same as --autonomy ask.")
@click.option("--no-review", is_flag=True, help="Tick work items without a review.")
@setting_option(
    "--on-failure", metavar="stop|independent|continue", help="What follows an unhandled failure."
)
@setting_option("--budget-usd", metavar="X", help="Pause when this much is spent.")
@setting_option("--budget-tokens", metavar="N", help="Pause when this many tokens are used.")
@setting_option("--shape", metavar="auto|box|section|id|list", help="How boxes form tasks.")
@click.option("--optional", is_flag=True, default=None, help="Run the optional tasks too.")
@click.option("--only", metavar="3,5-8", help="Run these items, and no others.")
@click.option("--worktree", metavar="NAME", help="Run on a new branch, in a worktree of its own.")
@click.option("--fresh", is_flag=True, help="Archive the records and the bus first. Ticks stay.")
@click.option("--redo", metavar="N", multiple=True, help="Do item N again, or several: 3,5-8.")
@click.option("--dry-run", "is_dry", is_flag=True, help="Show what would run, and run nothing.")
@click.option(
    "--assume", metavar="N:KEY=VALUE", multiple=True, help="For --dry-run: how item N ends."
)
def command(
    plan: str | None,
    task: str | None,
    ask: bool,
    no_review: bool,
    fresh: bool,
    worktree: str | None,
    only: str | None,
    redo: tuple[str, ...],
    is_dry: bool,
    assume: tuple[str, ...],
    **flags: object,
) -> int:
    """Run the plan with git locked, or go on where it stopped.

    Exits 0 when it is finished, 1 when it failed, and 3 when it paused and can be resumed.

    \b
    Examples:
      leopold run --parallel 2 --budget-usd 20
      leopold run --dry-run --assume 2:exit=1
      leopold run --task "Add a --json flag to the export command"
    """
    if assume and not is_dry:
        raise click.UsageError("--assume goes with --dry-run.")
    if task is not None and (plan or redo or only or assume):
        raise click.UsageError(
            "--task makes a plan of its own: drop --plan, --only, --redo and --assume."
        )
    project = project_for_plan(plan, is_dry=is_dry)
    branch = RunBranch(project, worktree) if worktree is not None else None
    if branch and branch.exists:
        project = branch.project
        plan = plan and (branch.counterpart(plan) if is_dry else branch.plan_there(plan))
    is_task = task is not None or is_task_plan(project, plan or project.plan)
    flags |= {"on_failure": flags["on_failure"] or "continue"} if is_task else {}
    flags |= {"autonomy": "ask"} if ask else {}
    settings = load_settings(project, flags | {"review": False if no_review else None})
    standing = file_settings(project)
    if is_task:
        standing.on_failure = "continue"
    repeated = _flags_to_repeat(settings, standing)
    if not settings.shape and (fresh or flags["shape"] is not None):
        settings.shape = "auto"  # whatever shape the last run had
    if task is not None and not (plan := _plan_for(task, project, settings, is_dry=is_dry)):
        return 0
    board = preflight(project, os.path.abspath(plan or project.plan), settings)
    again, choice = _select(board, redo, only)
    if is_dry:
        unticked = [item.index for item in board.items if fresh and not item.done]
        click.echo("\n".join(dry_run(board, assume, [*again, *unticked])))
        return 0
    if branch:
        board = _on_branch(board, branch)
        again, choice = _select(board, redo, only)
    with Terminal() as terminal:
        if settings.external != "hold":
            terminal.say(NOT_HOLDING, "yellow")
        end, message = drive(
            board, settings, terminal, flags=repeated + choice, fresh=fresh, redo=again
        )
    click.echo()
    if is_task:
        click.echo("\n".join(report_lines(board)))
    print_status(run_status(board))
    if branch:
        click.echo(f"The work is on the branch {branch.name}, in {branch.project.root}")
    click.echo(one_line(masked(message)), err=bool(end.exit_status))
    return end.exit_status
