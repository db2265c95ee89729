"""The report with which the run of a task ends."""

import os
from collections.abc import Iterator

from leopold_hooks.engine.proposals.quoting import quoted_lines
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.parsing.text import one_line

_REPORTED_BYTES = 2000


def report_lines(board: Board) -> Iterator[str]:
    """Each step's task, agent, status and output."""
    for item in board.plan.items:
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
