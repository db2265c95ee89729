"""What ticks say where there is no record: after a hand tick, or in a fresh clone."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from leopold_hooks.git.run import GitError, git_bytes
from leopold_hooks.graph.outcomes import matching_routes, owed_keys, tool_signals
from leopold_hooks.parsing.plan.model import EXIT, Item, Route
from leopold_hooks.store.records import Record

if TYPE_CHECKING:
    from leopold_hooks.engine.standing.board import Board


def adopt_tick(board: Board, item: Item, record: Record) -> Record:
    """A ticked item counts as a success, and its routes are tested unless it owes a signal."""
    signals = tool_signals(item, 0) if item.kind == "tool" else {}
    known = {} if board.is_another_plan else board.bus.signals_by(item.index)
    owed = owed_keys(item, board.routed_keys, known)
    routes = [] if owed else matching_routes(item, board.signals | signals, ok=True)
    done = replace(record, state="done", summary="", signals=signals, owed=owed, adopted=True)
    return board.ending(done, routes)


def _failure_routes(item: Item) -> list[Route]:
    """The routes that every failure of the item takes, and no success."""
    return [
        route
        for route in item.routes
        if (route.op, route.value) == ("", "fail")
        or (item.kind == "tool" and (route.key, route.op, route.value) == (EXIT, "!=", "0"))
    ]


def _is_as_committed(board: Board) -> bool:
    folder, name = os.path.split(board.path)
    try:
        return git_bytes(folder, "cat-file", "--filters", f"HEAD:./{name}") == board.text.encode()
    except GitError:
        return False


def adopt_failures(board: Board) -> list[Record]:
    """A handled failure stays `[ ]`, so in a fresh clone only its ticked handler tells of it.

    To run it again there would repeat the failure with the handler used up.
    """
    if board.folder.path.exists():
        return []
    items = board.plan.items
    ticked = {item.index for item in items if item.done}
    explained = {route.target for item in items if item.done for route in item.routes}
    failures = []
    for item in items:
        routes = _failure_routes(item)
        handlers = {route.target for route in routes}
        if (
            handlers
            and not item.done
            and ticked >= handlers | set(item.after)
            and all(item.index in items[n - 1].after and n not in explained for n in handlers)
        ):
            summary = f"its handler is ticked; `leopold run --redo {item.index}` runs it again"
            failed = replace(board.record(item), state="failed", summary=summary, adopted=True)
            failures.append((failed, routes))
    if not failures or not _is_as_committed(board):
        return []
    return [board.ending(failed, routes) for failed, routes in failures]
