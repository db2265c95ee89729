import click

from leopold_hooks.cli.options import harness_option, plan_option, setting_option
from leopold_hooks.cli.status_view import print_status
from leopold_hooks.engine.run import preflight
from leopold_hooks.engine.status import current_board
from leopold_hooks.morning.account import read_account
from leopold_hooks.morning.overview import run_status
from leopold_hooks.morning.revise import revise
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings


@click.command("revise")
@click.argument("index", metavar="N", type=int)
@click.argument("note", metavar="NOTE", default="")
@harness_option
@click.option("--no-review", is_flag=True, help="Tick it without a review.")
@setting_option("--budget-usd", metavar="X", help="Pause when this much is spent.")
@plan_option
def command(index: int, note: str, no_review: bool, plan: str | None, **flags: object) -> int:
    """Have a worker change item N as your note says.

    The worker gets the task, its diff and the note. After checks and review it is still one item
    and one commit. A failed @gate or @verify has its findings mended, and then judges again.

    \b
    Examples:
      leopold revise 2 "Return None instead of raising"
      leopold revise 4
    """
    project = require_project()
    last = current_board(project, plan)
    flags["harness"] = flags["harness"] or read_account(last).run.client or None
    settings = load_settings(project, flags | {"review": False if no_review else None})
    board = preflight(project, last.path, settings)
    with Terminal() as terminal:
        end, message = revise(board, settings, terminal, index, note)
    click.echo()
    print_status(run_status(board))
    click.echo(one_line(message), err=bool(end.exit_status))
    return end.exit_status
