"""What `status` and the end of a run print."""

import os
from collections import Counter
from collections.abc import Iterator

import click
from rich.console import Console
from rich.text import Text

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.branch import later_run_beside
from leopold_hooks.engine.status import ItemStatus, current_board
from leopold_hooks.graph.route import Status
from leopold_hooks.morning.account import Spend
from leopold_hooks.morning.attention import Concern
from leopold_hooks.morning.overview import RunStatus
from leopold_hooks.parsing.text import one_line, plain_lines
from leopold_hooks.progress import quoted_lines
from leopold_hooks.store.logged import masked
from leopold_hooks.store.project import require_project
from leopold_hooks.store.run_folder import shown_excerpt

_STYLES = {
    Status.OPEN: "yellow",
    Status.RUNNING: "cyan",
    Status.DONE: "green",
    Status.FAILED: "red",
    Status.SKIPPED: "dim",
}
_REPORTED_BYTES = 2000
_ENTRIES_SHOWN = 10
_ENTRY_WIDTH = 400
_REASON_WIDTH = 240


def board_to_show(plan: str | None) -> Board:
    """This checkout's board, with a word if the person may mean a run in another."""
    board = current_board(require_project(), plan)
    if elsewhere := later_run_beside(board.project):
        click.echo(elsewhere, err=True)
    return board


def _shortened(item: ItemStatus) -> str:
    """A summary may be long. Its end stays, since routes and patches are named there."""
    reason, half = one_line(item.reason), _REASON_WIDTH // 2
    if item.state is Status.OPEN or len(reason) <= _REASON_WIDTH:
        return reason
    return f"{reason[:half]} … {reason[-half:]}"


def _row(item: ItemStatus, width: int) -> Text:
    state = (f"{item.state:<8}", _STYLES[item.state])
    reason = (f"  ({_shortened(item)})" if item.reason else "", "dim")
    return Text.assemble(f"{item.index:>{width}}  ", state, f" {masked(item.text)}", reason)


def _in_short(concern: Concern) -> Iterator[Text]:
    """A command to paste is never left out, nor is its spacing changed."""
    shown = [e for place, e in enumerate(concern.entries) if e.command or place < _ENTRIES_SHOWN]
    yield Text(f"{concern.heading}:", "bold yellow")
    for entry in shown:
        yield Text(f"  {one_line(entry.text, _ENTRY_WIDTH)}")
        for number, line in enumerate(plain_lines(entry.command) if entry.command else ()):
            yield Text(line if number else f"    {line}", "cyan")
    if hidden := len(concern.entries) - len(shown):
        yield Text(f"  and {hidden} more, which `leopold report` lists")


def print_status(status: RunStatus) -> None:
    counts = Counter(item.state for item in status.items)
    signals = ", ".join(f"{key}={value}" for key, value in status.signals.items())
    waiting = "unreadable" if status.waiting_proposals is None else status.waiting_proposals
    facts = {
        "Items": ", ".join(f"{counts[state]} {state}" for state in Status if counts[state]),
        "Signals": signals,
        "Proposals": f"{waiting}, see `leopold proposals`" if waiting else "",
        "Spent": str(Spend(status.spent_usd, status.spent_tokens)),
        "Git": "locked for agents" if status.active else "",
        "Next": status.next,
    }
    width = len(str(max((item.index for item in status.items), default=0))) + 1
    lines = [
        *(_row(item, width) for item in status.items),
        *([Text(), Text(status.reading, "dim")] if status.items else []),
        *(line for concern in status.needs_you for line in _in_short(concern)),
        *(Text(f"{name}: {one_line(masked(fact))}") for name, fact in facts.items() if fact),
    ]
    Console(highlight=False, soft_wrap=True).print(Text("\n").join(lines))


def report_lines(board: Board) -> Iterator[str]:
    """Each step's task, agent, status and output."""
    for item in board.items:
        key = board.keys[item.index]
        output = shown_excerpt(board.folder.log_path(key, "shown"), _REPORTED_BYTES)
        path = board.folder.output_path(key)
        yield f"Step {item.index}: {one_line(item.text)}"
        yield f"  Agent:  {item.label or item.kind}"
        yield f"  Status: {board.routing.status[item.index]}"
        if output.strip():
            yield from ("  Output:", *quoted_lines(output, "    "))
        if output and path.stat().st_size > _REPORTED_BYTES:
            yield f"  The whole output is in {os.path.relpath(path)}"
        yield ""
