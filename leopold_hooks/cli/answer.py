import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.engine.run import seated_run
from leopold_hooks.engine.status import current_board
from leopold_hooks.morning.answer import answer
from leopold_hooks.parsing.signals import parse_signal
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings


@click.command("answer")
@click.argument("index", metavar="N", type=int)
@click.option("--emit", metavar="KEY=VALUE", multiple=True, help="A signal that the item declares.")
@click.option("--note", metavar="TEXT", default="", help="Your answer in words.")
@plan_option
def command(index: int, emit: tuple[str, ...], note: str, plan: str | None) -> None:
    """Answer a @human item or a question, or give an owed signal.

    \b
    Example:
      leopold answer 7 --emit ship=yes --note "Ship it after lunch"
    """
    project = require_project()
    board = current_board(project, plan)
    with seated_run(board, load_settings(project), Terminal()) as run:
        answer(run, index, dict(map(parse_signal, emit)), note)
    click.echo(f"Your answer is recorded. `{board.resume_command()}` goes on from here.")
