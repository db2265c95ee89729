import sys

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.cli.status_view import board_to_show
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.trees import diffstat, patch
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.parsing.text import plain_lines, printable
from leopold_hooks.store.logged import known_secrets
from leopold_hooks.store.records import ItemRecord

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _whole_run(board: Board) -> list[ItemRecord]:
    """The items whose work is in the tree or committed, with unfinished ones last."""
    records = (r for r in board.records.values() if not (r.kept or r.apart))
    return sorted(records, key=lambda record: (not record.order, record.order))


def _for_a_terminal(changes: bytes) -> str:
    """A file's content is an agent's text too, so git's own colours will not do."""
    text = mask_secrets(changes.decode(errors="replace"), known_secrets(), is_code=True)
    lines = text.removesuffix("\n").split("\n")
    return "\n".join(
        click.style(printable(line.removesuffix("\r")), _COLOURS.get(line[:1])) for line in lines
    )


@click.command("diff")
@click.argument("index", metavar="[N]", type=int, required=False)
@click.option("--stat", is_flag=True, help="Show only the files, and how much of each changed.")
@plan_option
def command(index: int | None, stat: bool, plan: str | None) -> None:
    """Show what item N or the whole run changed.

    Into a pipe or a file, it writes a patch that `git apply` takes.

    \b
    Examples:
      leopold diff 3
      leopold diff --stat
    """
    board = board_to_show(plan)
    top = require_repository(board.project.root).top
    records = _whole_run(board) if index is None else board.records_of(board.item(index))
    changes = SavedChanges(board.folder, top).added_up(records)
    if not changes:
        whose = "this plan" if index is None else f"item {index}"
        click.echo(f"No changes are recorded for {whose}.", err=True)
    elif stat:
        click.echo("\n".join(plain_lines(diffstat(top, changes))))
    elif sys.stdout.isatty():
        click.echo(_for_a_terminal(patch(top, changes)))
    else:
        click.echo(patch(top, changes, "--binary"), nl=False)
