import os

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.engine.status import current_board
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.trees import patch
from leopold_hooks.store.project import require_project


@click.command("diff")
@click.argument("index", metavar="N", type=int)
@plan_option
def command(index: int, plan: str | None) -> None:
    """Show what item N changed, as a patch that `git apply` takes.

    \b
    Example:
      leopold diff 3
    """
    project = require_project()
    board, top = current_board(project, plan), require_repository(project.root).top
    if changes := SavedChanges(board.folder, top).load(board.record(board.item(index))):
        click.echo(patch(top, changes, "--color" if os.isatty(1) else "--binary"), nl=False)
    else:
        click.echo(f"No changes are recorded for item {index}.", err=True)
