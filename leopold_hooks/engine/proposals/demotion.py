"""Takes an item that has not started out of the plan, and puts it in the queue."""

import re
from dataclasses import replace

from leopold_hooks.engine.proposals.queue import USER, log_transition, save_plan
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.errors import LeopoldError
from leopold_hooks.graph.finding import listed
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.references import references, renumbered
from leopold_hooks.parsing.work_line import flattened, named_outputs, why_not_plain
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Link, Proposal, read_proposals, write_proposals

_LINE = re.compile(r"\ufeff|[^\r\n]*(?:\r\n|\r|\n|$)")


def _is_one_plain_line(board: Board, item: Item) -> bool:
    has_markers = item.kind != "work" or item.routes or item.emits or item.needs or item.scenarios
    has_more = item.below or any(other.parent == item.index for other in board.plan.items)
    has_comment = "<!--" in board.plan.lines[item.line - 1].replace(item.text, "")
    is_odd = why_not_plain(flattened(item.text), item.label)
    return not (has_markers or has_more or has_comment or is_odd)


def _why_it_stays(board: Board, item: Item) -> str | None:
    plan = board.plan
    if item.done:
        return "it is done"
    if board.keys[item.index] in board.records:
        return "it has started"
    if referrers := [
        other.index
        for other in plan.items
        if other is not item and any(r.number == item.index for r in references(plan, other))
    ]:
        return f"item {listed(referrers)} refers to it. Demote that first, or edit the plan"
    for later in plan.items[item.index :]:
        # Equal items are told apart by their order, so the later one would take on its records.
        if (later.kind, later.label, wording(later)) == (item.kind, item.label, wording(item)):
            return f"item {later.index} has the same words. Demote that first, or edit the plan"
    if loose := set(named_outputs(item.text)) - set(item.after):
        return f"#E{min(loose)} is not among its (after:) items, so it would break. Edit the plan"
    if not _is_one_plain_line(board, item):
        return "a proposal is one line of plain work, and the rest would be lost. Edit the plan"
    return None


def _without(board: Board, item: Item) -> str:
    """The plan's text without the item's line, and with each reference still on its item."""
    plan = board.plan
    numbers = {
        reference: reference.number - 1
        for other in plan.items
        for reference in references(plan, other)
        if item.index < reference.number <= len(plan.items)
    }
    lines = _LINE.findall(renumbered(board.text, numbers))
    del lines[item.line - 1 + (lines[0] == "\ufeff")]
    return "".join(lines)


def _as_proposal(board: Board, item: Item, proposals: dict[int, Proposal]) -> Proposal:
    """It is the item as it stands now. One that was promoted gets its id back."""
    promoted = {p.key: p for p in proposals.values() if p.key and p.plan == board.folder.plan}

    def link(index: int) -> Link:
        key = board.keys[index]
        if key in promoted:
            return Link(index, promoted[key].id)
        return Link(index, key=key, text=board.item(index).text)

    new = Proposal("person", "", plan=board.folder.plan, id=max(proposals, default=0) + 1)
    return replace(
        promoted.get(board.keys[item.index], new),
        text=flattened(item.text),
        label=item.label,
        after=tuple(map(link, item.after)),
        state="waiting",
        key="",
    )


def demote(project: Project, path: str, index: int) -> Proposal:
    with exclusive(project):
        board = Board(project, path)
        item = board.item(index)
        if reason := _why_it_stays(board, item):
            raise LeopoldError(f"Item {index} stays in the plan: {reason}.")
        proposals = read_proposals(project)
        proposal = _as_proposal(board, item, proposals)
        # The queue goes first: a crash in between leaves the item twice, and never loses it.
        write_proposals(project, (proposals | {proposal.id: proposal}).values())
        save_plan(project, path, board.text, _without(board, item))
        log_transition(project, "demoted", proposal, USER, index=index)
    return proposal
