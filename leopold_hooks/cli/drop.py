import click

from leopold_hooks.cli.options import confirm, plan_option
from leopold_hooks.engine.board import title
from leopold_hooks.engine.run import seated_run
from leopold_hooks.engine.status import current_board
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.trees import diffstat
from leopold_hooks.lock import refuse_if_in_session
from leopold_hooks.morning.drop import drop_item, plan_drop
from leopold_hooks.parsing.ranges import as_ranges
from leopold_hooks.parsing.text import plain_lines
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings


@click.command("drop")
@click.argument("index", metavar="N", type=int)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@plan_option
def command(index: int, yes: bool, plan: str | None) -> int:
    """Take item N's changes out, and keep them as a patch.

    The item is unticked, and runs pass over it until `leopold run --redo N`. If later items build
    on it, nothing is changed. `leopold undo` takes a drop back.

    \b
    Example:
      leopold drop 3
    """
    project = require_project()
    refuse_if_in_session(project)
    board, repository = current_board(project, plan), require_repository(project.root)
    drop = plan_drop(board, repository, index)
    index, order = drop.item.index, board.record(drop.item).order
    click.echo(f"Item {index}: {title(drop.item)}")
    stat = diffstat(repository.top, drop.changes) or " It has no changes in the tree."
    click.echo("\n".join(plain_lines(stat)))
    if not (yes or confirm("Drop it?")):
        click.echo("Nothing was changed.")
        return 1
    with seated_run(board, load_settings(project), Terminal()) as run:
        kept = drop_item(run, index)
    click.echo(f"Item {index} is dropped." + (f" Its changes are kept in {kept}" if kept else ""))
    later = [item.index for item in board.items if board.record(item).order > order > 0]
    if later and drop.changes:
        click.echo(f"Run your tests: what ran after it ({as_ranges(later)}) may use what it made.")
    redo = board.resume_command("--redo", index)
    click.echo(f"`leopold undo` takes the drop back, and `{redo}` does the item anew.")
    return 0
