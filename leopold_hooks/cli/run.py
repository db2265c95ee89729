import os

import click

from leopold_hooks.cli.options import harness_option, setting_option
from leopold_hooks.cli.status_view import print_status
from leopold_hooks.engine.driver import check_redo, drive
from leopold_hooks.engine.dry_run import dry_run
from leopold_hooks.engine.lifecycle import preflight
from leopold_hooks.engine.progress import Terminal
from leopold_hooks.engine.status import run_command, run_status
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings


@click.command("run")
@click.option("--plan", metavar="PATH", help="A plan other than .leopold/PLAN.md.")
@harness_option
@setting_option("--parallel", metavar="N", help="Run up to N items at once.")
@setting_option("--autonomy", metavar="full|ask", help="Who decides what is left to a person.")
@click.option("--ask", is_flag=True, help="The same as --autonomy ask.")
@click.option("--no-review", is_flag=True, help="Tick work items without a review.")
@setting_option(
    "--on-failure", metavar="stop|independent|continue", help="What follows an unhandled failure."
)
@setting_option("--budget-usd", metavar="X", help="Pause when this much is spent.")
@click.option("--fresh", is_flag=True, help="Archive the records and the bus first. Ticks stay.")
@click.option("--redo", metavar="N", type=int, multiple=True, help="Do item N again.")
@click.option("--dry-run", "is_dry", is_flag=True, help="Show what would run, and run nothing.")
@click.option(
    "--assume", metavar="N:KEY=VALUE", multiple=True, help="For --dry-run: how item N ends."
)
def command(
    plan: str | None,
    ask: bool,
    no_review: bool,
    fresh: bool,
    redo: tuple[int, ...],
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
    """
    if assume and not is_dry:
        raise click.UsageError("--assume goes with --dry-run.")
    project = require_project()
    flags |= {"autonomy": "ask"} if ask else {}
    settings = load_settings(project, flags | {"review": False if no_review else None})
    board = preflight(project, os.path.abspath(plan or project.plan), settings)
    check_redo(board, redo)
    if is_dry:
        unticked = [item.index for item in board.plan.items if fresh and not item.done]
        click.echo("\n".join(dry_run(board, settings.on_failure, assume, [*redo, *unticked])))
        return 0
    with Terminal() as terminal:
        halt = drive(board, settings, terminal, fresh=fresh, redo=redo)
    click.echo()
    print_status(run_status(board))
    message = one_line(str(halt).replace("`leopold run", f"`{run_command(board)}"))
    click.echo(message, err=bool(halt.exit_status))
    return halt.exit_status
