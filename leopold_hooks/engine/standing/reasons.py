"""Says where each item stands and why, for the closing report, `status` and `watch`."""

from collections.abc import Iterable
from dataclasses import dataclass

from leopold_hooks.engine.nodes.person import answer_command
from leopold_hooks.engine.standing.board import Board, title
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.parsing.plan.model import Item


@dataclass(frozen=True)
class Standing:
    index: int
    kind: str
    text: str
    state: Status
    reason: str


def _items(named: Iterable[int]) -> str:
    indices = sorted(set(named))
    return f"item{'s' * (len(indices) > 1)} {', '.join(map(str, indices[:10]))}"


def why_skipped(routing: Routing, item: Item) -> str:
    earlier = routing.closed_by(item)
    if earlier is None:
        return f"every item that emits {routing.lost_key(item)} was skipped"
    if routing.status[earlier] is Status.SKIPPED:
        return f"item {earlier} was skipped"
    return f"item {earlier} routed to {_items(routing.latches[earlier].targets)}"


def _why_held(routing: Routing, item: Item, earlier: int) -> str:
    latch = routing.latches.get(earlier)
    if latch and latch.owed:
        emits = " ".join(f"--emit {key}=VALUE" for key in latch.owed)
        return f"item {earlier} is ticked but owes a signal: `leopold answer {earlier} {emits}`"
    if latch and latch.is_unhandled_failure:
        return f"item {earlier} failed"
    if routing.closed_by(item):
        return f"runs only if {_items(routing.undecided_routers(item))} routes here"
    return f"waits for item {earlier}"


def why_open(routing: Routing, item: Item) -> str:
    for earlier in item.after:
        if not routing.releases(earlier, item):
            return _why_held(routing, item, earlier)
    for key in routing.missing_keys(item):
        ended = [index for index in routing.emitters[key] if index in routing.latches]
        if ended:
            given = f"`leopold answer {ended[0]} --emit {key}=VALUE`"
            return f"needs {key}, which item {ended[0]} did not emit: {given}"
        return f"needs {key}"
    if routing.is_halted:
        return f"not started, since item {routing.unhandled[0]} failed"
    return "can start"


def _reason(board: Board, item: Item) -> str:
    routing, record = board.routing, board.record(item)
    status = routing.status[item.index]
    if status is Status.SKIPPED:
        return why_skipped(routing, item)
    if status is Status.RUNNING:
        return ""
    if record.state == "waiting":
        return f"waits for you: {record.question} `{answer_command(item)}`"
    if status is Status.OPEN:
        return why_open(routing, item) + "; it was cut off" * (record.state == "running")
    targets = routing.latches[item.index].targets
    parts = [
        record.summary or ("ticked by hand" if record.adopted else ""),
        *(f"owes {key}" for key in record.owed),
        f"routed to {_items(targets)}" if targets else "",
        f"edits set aside in {record.kept}" if record.kept else "",
        "its tick is gone" if status is Status.DONE and not (item.done or record.pending) else "",
    ]
    return "; ".join(filter(None, parts))


def standings(board: Board) -> list[Standing]:
    status = board.routing.status
    return [
        Standing(item.index, item.kind, title(item), status[item.index], _reason(board, item))
        for item in board.plan.items
    ]
