import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.engine.status import current_board
from leopold_hooks.git.repository import require_repository
from leopold_hooks.lock import take_seat
from leopold_hooks.morning.commit import Committer
from leopold_hooks.store.project import require_project


@click.command("commit")
@click.argument("indices", metavar="[N]...", type=int, nargs=-1)
@click.option("--edit", is_flag=True, help="Open each message in your editor first.")
@plan_option
def command(indices: tuple[int, ...], edit: bool, plan: str | None) -> None:
    """Commit each finished item, in order, with your hooks running.

    It splits what is staged. A file that you have changed and staged since goes whole into the
    last item that touched it. Other files and the plan's ticks stay uncommitted.

    \b
    Examples:
      leopold commit
      leopold commit 1 2
    """
    project = require_project()
    repository = require_repository(project.root)
    with take_seat(project):
        for line in Committer(current_board(project, plan), repository, edit=edit).commit(indices):
            click.echo(line)
