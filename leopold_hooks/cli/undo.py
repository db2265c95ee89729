import os
import sys

import click

from leopold_hooks.errors import InputError
from leopold_hooks.git.snapshot.report import preview, summary
from leopold_hooks.git.snapshot.undo import NO_SNAPSHOTS, list_snapshots, preview_undo, undo
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import find_project


@click.command("undo")
@click.argument("number", metavar="[ID]", type=int, required=False)
@click.option("--list", "only_list", is_flag=True, help="Show the snapshots and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def command(number: int | None, only_list: bool, yes: bool) -> int:
    """Bring back the work as it was before an agent's command.

    Goes back to snapshot ID, or to the latest one that differs from now. The present state is
    saved first, so a second undo undoes the first.

    \b
    Example:
      leopold undo --list
      leopold undo 12
    """
    folder = os.getcwd()
    if only_list and number is None:
        click.echo("\n".join(map(summary, list_snapshots(folder))) or NO_SNAPSHOTS)
        return 0
    difference = preview_undo(folder, number)
    click.echo(preview(difference))
    if only_list or not difference:
        return 0
    if not (yes or _confirm()):
        click.echo("Nothing was changed.")
        return 1
    return _go_back(folder, difference.snapshot["id"])


def _confirm() -> bool:
    try:
        return click.confirm("Go back to this snapshot?")
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise InputError("Nobody answered, so nothing was changed. Add --yes.") from None


def _go_back(folder: str, number: int) -> int:
    undone = undo(folder, number)
    if project := find_project(folder):
        log_event(project, "undo", snapshot=number, saved_as=undone.saved_as)
    for failure in undone.failures:
        click.echo(f"leopold: {one_line(failure)}", err=True)
    extent = "Partly restored" if undone.failures else "Restored"
    click.echo(f"{extent} snapshot {number}. To take that back: leopold undo {undone.saved_as}")
    return 1 if undone.failures else 0
