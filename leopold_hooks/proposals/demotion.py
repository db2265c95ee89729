"""Takes an item that has not started out of the plan, and puts it in the queue."""

import re
from dataclasses import replace

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.graph.finding import listed
from leopold_hooks.graph.tasks import Tasks, group_tasks
from leopold_hooks.parsing.plan.edit import item_keys
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.plan.references import references, renumbered
from leopold_hooks.parsing.work_line import flattened, named_outputs, why_not_plain
from leopold_hooks.proposals.queue import USER, log_transition, save_plan
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.plan_file import read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Link, Proposal, read_proposals, write_proposals
from leopold_hooks.store.records import read_records
from leopold_hooks.store.run_folder import RunFolder, plan_name

_LINE = re.compile(r"\ufeff|[^\r\n]*(?:\r\n|\r|\n|$)")


class _PlanFile:
    """A plan as it is on disk, with the keys of its items and the records of its run."""

    def __init__(self, project: Project, path: str) -> None:
        self.text = read_plan_text(path)
        self.plan = parse_plan(self.text)
        self.keys = dict(enumerate(item_keys(self.plan), 1))
        self.name = plan_name(project, path)
        self.records = read_records(RunFolder(project, self.name))

    def item(self, index: int) -> Item:
        if index not in self.keys:
            raise InputError(f"There is no item {index}: `leopold status` lists them.")
        return self.plan.items[index - 1]


def _is_one_plain_line(file: _PlanFile, item: Item) -> bool:
    has_markers = (
        not item.traits.is_work or item.routes or item.emits or item.needs or item.scenarios
    )
    has_more = item.below or any(other.parent == item.index for other in file.plan.items)
    has_comment = "<!--" in file.plan.lines[item.line - 1].replace(item.text, "")
    is_odd = why_not_plain(flattened(item.text), item.label)
    return not (has_markers or has_more or has_comment or is_odd)


def _grouping(tasks: Tasks, without: int = 0) -> object:
    """How a plan is read, in a form that numbers play no part in."""
    others = [(t.text, len(t.boxes), t.is_optional) for t in tasks.items if t.index != without]
    return tasks.shape, tasks.is_in_file_order, others


def _why_its_shape_keeps_it(file: _PlanFile, item: Item) -> str | None:
    before, after = group_tasks(file.plan), group_tasks(parse_plan(_without(file, item)))
    if before.is_box_by_box and after.is_box_by_box:
        return None
    task = before.by_number.get(item.index)
    if task is None or task.span != (item.line, item.line):
        return "it is not a task of one line, and a proposal is. Edit the plan"
    if after.plan.items and _grouping(after) != _grouping(before, item.index):
        return "without it the other boxes would be grouped or ordered otherwise. Edit the plan"
    return None


def _why_it_stays(file: _PlanFile, item: Item) -> str | None:
    plan = file.plan
    if item.done:
        return "it is done"
    if file.keys[item.index] in file.records:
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
    if not _is_one_plain_line(file, item):
        return "a proposal is one line of plain work, and the rest would be lost. Edit the plan"
    return _why_its_shape_keeps_it(file, item)


def _without(file: _PlanFile, item: Item) -> str:
    """The plan's text without the item's line, and with each reference still on its item."""
    plan = file.plan
    numbers = {
        reference: reference.number - 1
        for other in plan.items
        for reference in references(plan, other)
        if item.index < reference.number <= len(plan.items)
    }
    lines = _LINE.findall(renumbered(file.text, numbers))
    del lines[item.line - 1 + (lines[0] == "\ufeff")]
    return "".join(lines)


def _as_proposal(file: _PlanFile, item: Item, proposals: dict[int, Proposal]) -> Proposal:
    """It is the item as it stands now. One that was promoted gets its id back."""
    promoted = {p.key: p for p in proposals.values() if p.key and p.plan == file.name}

    def link(index: int) -> Link:
        key = file.keys[index]
        if key in promoted:
            return Link(index, promoted[key].id)
        return Link(index, key=key, text=file.item(index).text)

    new = Proposal("person", "", plan=file.name, id=max(proposals, default=0) + 1)
    return replace(
        promoted.get(file.keys[item.index], new),
        text=flattened(item.text),
        label=item.label,
        after=tuple(map(link, item.after)),
        state="waiting",
        key="",
    )


def demote(project: Project, path: str, index: int) -> Proposal:
    with exclusive(project):
        file = _PlanFile(project, path)
        item = file.item(index)
        if reason := _why_it_stays(file, item):
            raise LeopoldError(f"Item {index} stays in the plan: {reason}.")
        proposals = read_proposals(project)
        proposal = _as_proposal(file, item, proposals)
        # The queue goes first: a crash in between leaves the item twice, and never loses it.
        write_proposals(project, (proposals | {proposal.id: proposal}).values())
        save_plan(project, path, file.text, _without(file, item))
        log_transition(project, "demoted", proposal, USER, index=index)
    return proposal
