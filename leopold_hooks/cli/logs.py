import time
from collections.abc import Iterator

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.cli.status_view import board_to_show
from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.status import current_board
from leopold_hooks.errors import InputError
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.text import one_line, plain_lines
from leopold_hooks.store.following import Tail, TextTail, run_stamp
from leopold_hooks.store.logged import Logged, known_secrets, masked
from leopold_hooks.store.run_folder import RunFolder

_LOOK_EVERY = 0.25  # seconds
_MARKS = {"ran": "$ ", "printed": "│ "}


def _activity_lines(row: Logged) -> Iterator[str]:
    kind = row.word("type")
    margin = f"{time.strftime('%H:%M:%S', time.localtime(row.time))} {row.line('role'):<8} "
    for number, line in enumerate(plain_lines(row.block("text"))):
        is_first = number == 0 and kind != "printed"
        mark = "  " if kind == "ran" and not is_first else _MARKS.get(kind, "")
        yield f"{margin if is_first else ' ' * len(margin)}{mark}{line}".rstrip()


class _ItemLog:
    """What an item's agents did, or its command printed. Where neither was kept, its output."""

    def __init__(self, folder: RunFolder, key: str) -> None:
        self._folder = folder
        self._key = key
        self._activity = Tail(str(folder.log_path(key, "activity")))
        self._printed = TextTail(folder.log_path(key, "printed"))
        self._has_spoken = False

    def new_lines(self, *, is_over: bool) -> Iterator[str]:
        known = known_secrets()
        self._activity.rewind_if_replaced()
        for row in self._activity.read():
            self._has_spoken |= row.get("type") == "said"
            yield from _activity_lines(Logged(row, known))
        for text in self._new_output(is_over=is_over):
            yield from (f"│ {line}".rstrip() for line in plain_lines(masked(text)))

    def _new_output(self, *, is_over: bool) -> Iterator[str]:
        if self._printed.path.exists():
            yield from self._printed.read(is_over=is_over)
        elif is_over and not self._has_spoken:
            self._has_spoken = True
            yield from filter(None, [self._folder.shown_output(self._key)])


class _Printer:
    """Prints what is new in some items' logs, under a heading whenever the item changes."""

    def __init__(self, only: str | None) -> None:
        self._only = only
        self._logs: dict[str, _ItemLog] = {}
        self.last_key = ""

    def print_new(self, board: Board) -> None:
        records = [r for r in board.records.values() if self._only in (None, r.key)]
        for record in sorted(records, key=lambda record: (not record.order, record.order)):
            if record.key not in self._logs:
                self._logs[record.key] = _ItemLog(board.folder, record.key)
            is_over = record.has_ended or not board.is_live
            for line in self._logs[record.key].new_lines(is_over=is_over):
                if record.key != self.last_key:
                    item = board.by_key.get(record.key)
                    name = f"{item.index}. {title(item)}" if item else one_line(record.text)
                    gap, self.last_key = "\n" if self.last_key else "", record.key
                    click.secho(f"{gap}▸ {masked(name)}", bold=True)
                click.echo(line)


def _boards(board: Board, only: str | None) -> Iterator[Board]:
    """The board at each look, until the run or the one item has ended."""
    project, stamp = board.project, None
    while board.is_live and not (only in board.records and board.records[only].has_ended):
        time.sleep(_LOOK_EVERY)
        now = (live_driver(project), run_stamp(project, board.path))
        if now != stamp:
            try:
                board, stamp = current_board(project, board.path), now
            except InputError:  # an editor is saving the plan
                board.is_live = bool(now[0])
        yield board


@click.command("logs")
@click.argument("index", metavar="[N]", type=int, required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the item or the run ends.")
@plan_option
def command(index: int | None, follow: bool, plan: str | None) -> None:
    """Show what agents said and ran, and what commands printed.

    Without N, it shows every item in the order in which they ended. Credentials are masked.

    \b
    Examples:
      leopold logs 3
      leopold logs --follow
    """
    board = board_to_show(plan)
    only = None if index is None else board.record(board.item(index)).key
    printer = _Printer(only)
    printer.print_new(board)
    for later in _boards(board, only) if follow else ():
        printer.print_new(later)
    if not printer.last_key:
        click.echo(f"Nothing is logged for {f'item {index}' if only else 'this plan'}.", err=True)
