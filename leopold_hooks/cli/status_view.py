"""What `status` and the end of a run print."""

import os
from collections import Counter
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import ItemStatus, RunStatus
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import quoted_lines

_STYLES = {
    Status.OPEN: "yellow",
    Status.RUNNING: "cyan",
    Status.DONE: "green",
    Status.FAILED: "red",
    Status.SKIPPED: "dim",
}
_REPORTED_BYTES = 2000


def _row(item: ItemStatus, width: int) -> Text:
    state = (f"{item.state:<8}", _STYLES[item.state])
    reason = (f"  ({one_line(item.reason)})" if item.reason else "", "dim")
    return Text.assemble(f"{item.index:>{width}}  ", state, f" {item.text}", reason)


def print_status(status: RunStatus) -> None:
    counts = Counter(item.state for item in status.items)
    signals = ", ".join(f"{key}={value}" for key, value in status.signals.items())
    waiting = "unreadable" if status.waiting_proposals is None else status.waiting_proposals
    cost = f"${status.spent_usd:.2f}, " if status.spent_usd else ""
    facts = {
        "Items": ", ".join(f"{counts[state]} {state}" for state in Status if counts[state]),
        "Signals": signals,
        "Proposals": f"{waiting}, see `leopold proposals`" if waiting else "",
        "Spent": f"{cost}{status.spent_tokens:,} tokens" if status.spent_tokens else "",
        "Git": "locked for agents" if status.active else "",
        "Next": status.next,
    }
    width = len(str(max((item.index for item in status.items), default=0))) + 1
    lines = [
        *(_row(item, width) for item in status.items),
        Text(),
        Text(status.reading, "dim"),
        *(Text(f"Left to you: line {x.line}, {x.text} ({x.reason})") for x in status.left_to_you),
        *(Text(f"{name}: {one_line(fact)}") for name, fact in facts.items() if fact),
    ]
    Console(highlight=False, soft_wrap=True).print(Text("\n").join(lines))


def report_lines(board: Board) -> Iterator[str]:
    """Each step's task, agent, status and output."""
    for item in board.items:
        key = board.keys[item.index]
        output, path = board.folder.output(key, _REPORTED_BYTES), board.folder.output_path(key)
        yield f"Step {item.index}: {one_line(item.text)}"
        yield f"  Agent:  {item.label or item.kind}"
        yield f"  Status: {board.routing.status[item.index]}"
        if output.strip():
            yield from ("  Output:", *quoted_lines(output, "    "))
        if output and path.stat().st_size > _REPORTED_BYTES:
            yield f"  The whole output is in {os.path.relpath(path)}"
        yield ""
