import os

import click

from leopold_hooks.cli.options import confirm
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.snapshot.choice import Choice
from leopold_hooks.git.snapshot.diff import EVERYTHING
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.git.snapshot.report import preview, some_of, summary
from leopold_hooks.git.snapshot.undo import NO_SNAPSHOTS, list_snapshots, preview_undo, undo
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import find_project

_MOST_SHOWN = 10


class _WithPaths(click.Command):
    """Click drops the `--`, which is all that tells an ID from a file named like one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["paths"] = args[end + 1 :]
        if end < len(args) and not ctx.params["paths"]:
            raise click.UsageError("Name a path after `--`.", ctx)
        return rest


def _number(_ctx: click.Context, _parameter: click.Parameter, word: str | None) -> int | None:
    if word is not None and not (word.isdecimal() and len(word) < 20):
        raise click.BadParameter(f"it is a number. For a path: leopold undo -- {one_line(word)}")
    return None if word is None else int(word)


@click.command("undo", cls=_WithPaths)
@click.argument("number", metavar="[ID] [-- PATH...]", required=False, callback=_number)
@click.option("--list", "only_list", is_flag=True, help="Show the snapshots and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def command(number: int | None, only_list: bool, yes: bool, paths: list[str]) -> int:
    """Bring back the work as it was before an agent's command.

    Goes back to snapshot ID, or to the latest one that differs from now. With paths, it brings
    back only those. The present state is saved first, so a second undo undoes the first.

    \b
    Example:
      leopold undo --list
      leopold undo 12
      leopold undo --list -- notes.txt
      leopold undo -- notes.txt
    """
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        raise InputError("This folder is gone. Run it again from the project's folder.") from None
    _warn([str(missed) for missed in reversed(missed_snapshots(folder))], most=3)
    if only_list and number is None:
        _list(folder, paths)
        return 0
    choice = preview_undo(folder, number, paths)
    if choice.finishes_earlier:
        click.echo("An earlier undo was interrupted. This finishes it.")
    click.echo("\n".join(map(preview, choice.differences)))
    if only_list:
        return 0
    if choice.refusal:
        raise LeopoldError(choice.refusal)
    if not (any(choice.differences) or choice.finishes_earlier):
        return 0
    if not (yes or confirm("Bring these back?" if paths else "Go back to this snapshot?")):
        click.echo("Nothing was changed.")
        return 1
    return _go_back(folder, choice)


def _warn(sentences: list[str], most: int = _MOST_SHOWN) -> None:
    for sentence in sentences[:most]:
        click.echo(f"leopold: {one_line(sentence)}", err=True)
    if len(sentences) > most:
        click.echo(f"leopold: And {len(sentences) - most} more like that.", err=True)


def _list(folder: str, paths: list[str]) -> None:
    is_empty = True
    for difference in list_snapshots(folder, paths):
        click.echo(summary(difference))
        is_empty = False
    if is_empty:
        none_of = f"No snapshot holds another version of {one_line(some_of(paths))}."
        click.echo(none_of if paths else NO_SNAPSHOTS)


def _go_back(folder: str, choice: Choice) -> int:
    undone = undo(folder, choice)
    parts = []
    for difference in undone.differences:
        number, paths = difference.snapshot["id"], list(difference.paths)
        limits = {} if difference.paths == EVERYTHING else {"paths": paths}
        parts.append(f"{some_of(paths)} from snapshot {number}" if limits else f"snapshot {number}")
        if project := find_project(folder):
            log_event(project, "undo", snapshot=number, saved_as=undone.saved_as, **limits)
    _warn(undone.failures)
    extent = "Partly restored" if undone.failures else "Restored"
    way_back = f"leopold undo {undone.saved_as}"
    click.echo(f"{extent} {one_line(', '.join(parts))}. To take that back: {way_back}")
    return 1 if undone.failures else 0
