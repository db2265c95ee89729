"""A board as the values that the page shows."""

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import ItemStatus, next_step
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import one_line
from leopold_hooks.picture.sketch import Link, Sketch
from leopold_hooks.store.files import Json
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import waiting_proposals
from leopold_hooks.store.state import State
from leopold_hooks.watch.history import Notes

_PROBLEMS_SHOWN = 20
_PROPOSAL_WIDTH = 500


def _state(board: Board, item: Item) -> str:
    """The router's status, but an open item that waits for the person says so."""
    status = board.routing.status[item.index]
    return "waiting" if status is Status.OPEN and board.record(item).state == "waiting" else status


def _fate(routing: Routing, link: Link) -> str:
    """`taken` for a route that fired, `untaken` for a way that the run can no longer go."""
    latch = routing.latches.get(link.source)
    if latch and link.target in latch.targets:
        return "taken"
    if Status.SKIPPED in (routing.status[link.source], routing.status.get(link.target)):
        return "untaken"
    if latch is None or latch.owed:
        return ""
    target = routing.items.get(link.target)
    leads_on = not latch.targets and target is not None and link.source in target.after
    return "" if leads_on else "untaken"


def _problems(board: Board) -> list[str]:
    if not board.items:
        return ["The plan has no items. Write one as `- [ ] text`."]
    found = validate(board.plan)
    lines = [f"{board.folder.plan}:{each.line}: {each.message} {each.fix}" for each in found]
    hidden = len(lines) - _PROBLEMS_SHOWN
    return (
        [*lines[:_PROBLEMS_SHOWN], f"`leopold graph` names {hidden} more."] if hidden > 0 else lines
    )


def proposals_view(project: Project) -> list[Json]:
    return [
        {"name": each.name, "source": each.source, "text": one_line(each.text, _PROPOSAL_WIDTH)}
        for each in waiting_proposals(project)
    ]


def run_view(board: Board, sketch: Sketch) -> Json:
    state = State(board.project)
    fates = ((link, _fate(board.routing, link)) for link in sketch.links)
    return {
        "plan": board.folder.plan,
        "problems": _problems(board),
        "live": board.is_live,
        "locked": state.is_locked,
        "next": next_step(board),
        "states": [_state(board, item) for item in board.items],
        "fates": {f"{link.source}>{link.target}": fate for link, fate in fates if fate},
        "signals": board.signals,
        "spend": {
            "spent_usd": state.spent_usd,
            "spent_tokens": state.spent_tokens,
            "budget_usd": state.budget_usd or 0,
        },
    }


def item_view(board: Board, status: ItemStatus, notes: Notes) -> Json:
    item = board.item(status.index)
    record, latch = board.record(item), board.routing.latches.get(item.index)
    # The log outlives `--fresh` and `--redo`, and what it says of the item is then out of date.
    if record.key not in board.records or (notes.has_ended and record.state == "open"):
        notes = Notes()
    taken = {when for when, _ in record.routes} if latch else set()
    return {
        "index": item.index,
        "kind": item.kind,
        "label": item.label,
        "text": item.text,
        "command": item.command,
        "details": item.details,
        "state": _state(board, item),
        "reason": status.reason,
        "scenarios": item.scenarios,
        "after": item.after,
        "routes": [
            {"when": route.when, "target": route.target, "taken": route.when in taken}
            for route in item.routes
        ],
        "emitted": record.signals,
        "emits": item.emits,
        "needs": {key: board.signals.get(key) for key in item.needs},
        "output": board.folder.shown_output(record.key),
        "findings": record.findings,
        "reviews": notes.reviews,
        "effort": notes.effort,
        "decisions": notes.decisions,
        "answers": record.answers,
    }
