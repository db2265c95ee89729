"""The plan as an agent needs to see it. Each part is bounded, however long the plan is."""

import os
from collections import Counter
from itertools import islice
from pathlib import Path

from leopold_hooks.engine.board import Board, labelled_text, title
from leopold_hooks.engine.jobs import Job
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.failing_tests import may_end_red, puts_tests_first
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.placeholders import fill_placeholders
from leopold_hooks.parsing.text import one_line
from leopold_hooks.prompt_text import bullets, fenced, paragraphs, section, template
from leopold_hooks.store.plan_file import DOCUMENT_TYPES
from leopold_hooks.store.project import FOLDER

# In characters.
_TASK = 60_000
_PREAMBLE = 12_000
_LEAD_IN = 3_000
_SUMMARY = 600
# In rows.
_OUTLINE_EACH_WAY = 12
_DEPENDENCIES = 8
_LATEST = 5
_OUTSIDE = 25
_DOCUMENTS = 30
_HEADINGS = 15


def _quoted(text: str, limit: int) -> str:
    if not text.strip():
        return ""
    note = "The rest is in the plan's file." if len(text) > limit else ""
    return paragraphs(fenced(text[:limit].strip("\n"), "markdown"), note)


def _current(board: Board, job: Job) -> Item | None:
    """The job's item as the plan has it now, unless it has left the plan."""
    return board.by_key.get(job.key)


def _with_outputs(board: Board, item: Item, text: str) -> str:
    def output_of(index: int) -> str | None:
        if not board.depends_on(item, index):
            return None
        return board.folder.output(board.keys[index]).strip() or "<no output>"

    return fill_placeholders(text, output_of)


def _body(board: Board, item: Item) -> str:
    """All the text of a task. Markers are left out where the plan is run box by box."""
    tasks = board.tasks
    if tasks.shape == "box":
        last_own = item.below[-1][0] if item.below else item.line
        below = tasks.text_of((last_own + 1, item.span[1]))
        return paragraphs(f"{labelled_text(item)}\n{item.details}".strip(), _quoted(below, _TASK))
    if item.span[0] == item.span[1]:
        return labelled_text(item)
    steps = (
        "Its steps are all yours. If one is ticked, see that it is done."
        if len(item.boxes) > 1
        else ""
    )
    if item.optional_boxes and not board.settings.optional:
        steps += " Leave out the optional ones."
    whole = _quoted(tasks.text_of(item.span), _TASK)
    return paragraphs(one_line(item.text), f"From line {item.span[0]} of the plan:", whole, steps)


def _rest_of_group(board: Board, item: Item) -> str:
    """A group never runs, yet some describe work and have only its tests as subtasks."""
    members = board.tasks.groups.get(item.group, ())
    if members[:1] != (item.index,):
        return ""
    group = board.plan.items[item.group - 1]
    if group.done or (item.parent and not group.details):
        return ""
    others = [title(each) for each in board.items if each.group == item.group and each is not item]
    return paragraphs(
        f'This item is the first of the group "{one_line(group.text)}", which gets no session of '
        "its own. If the group's text asks for work that none of its items covers, that work is "
        "part of this item.",
        f"Its other items: {'; '.join(others[:_OUTLINE_EACH_WAY])}" if others else "",
    )


def describe_task(board: Board, job: Job) -> str:
    item = _current(board, job)
    if item is None:
        return section(f"Item {job.item.index}", f"{labelled_text(job.item)}\n{job.item.details}")
    text = paragraphs(
        section(f"Item {item.index}", _body(board, item)),
        section("Scenarios that must hold", bullets(item.scenarios)),
    )
    parent = board.plan.items[item.parent - 1] if item.parent and not item.group else None
    return paragraphs(
        _with_outputs(board, item, text),
        section("Where it stands in the plan", _quoted(board.tasks.lead_in(item), _LEAD_IN)),
        _rest_of_group(board, item),
        f"It is a part of: {parent.text}" if parent else "",
        section("The person's note, which goes before the item's text", job.earlier.note),
    )


def asks_for_failing_test(board: Board, job: Job) -> bool:
    if (item := _current(board, job)) is None:
        return False
    below = (heading.text for heading in board.plan.headings if heading.line > item.span[1])
    if puts_tests_first(item.heading, next(below, "")):
        return True
    starts = sorted({item.span[0], *(board.plan.items[n - 1].line for n in item.boxes)})
    ends = [*(start - 1 for start in starts[1:]), item.span[1]]
    steps = [board.tasks.text_of(span)[:_LEAD_IN] for span in zip(starts, ends, strict=True)]
    return may_end_red(steps, board.tasks.lead_in(item)[:_LEAD_IN])


def _plan_path(board: Board, job: Job) -> Path:
    """The plan in the item's own work tree, so that nothing leads its agent out of there."""
    copy = job.cwd / board.folder.plan
    is_current = job.is_in_worktree and f"{FOLDER}/" not in board.folder.plan and copy.is_file()
    return Path(os.path.normpath(copy) if is_current else board.path)


def _closing_headings(board: Board) -> str:
    """Notes often stand below the tasks, where the preamble does not show them."""
    last = board.items[-1].span[1] if board.items else 0
    later = [heading for heading in board.plan.headings if heading.line > last][:_HEADINGS]
    names = "; ".join(f"{one_line(heading.text, 80)} (line {heading.line})" for heading in later)
    return f"Below its items it has these sections, to read as you need: {names}." if later else ""


def describe_plan(board: Board, job: Job) -> str:
    """The plan's path and its preamble."""
    preamble = _quoted(board.tasks.text_of((1, board.tasks.preamble_end)), _PREAMBLE)
    return section(
        "The plan",
        paragraphs(
            f"This item is from {_plan_path(board, job)}",
            preamble and f"It begins:\n\n{preamble}",
            _closing_headings(board),
        ),
    )


def _outline(board: Board, item: Item) -> str:
    items = board.items
    if len(items) == 1:
        return ""
    place = items.index(item)
    first, last = max(place - _OUTLINE_EACH_WAY, 0), place + _OUTLINE_EACH_WAY + 1

    def state(each: Item) -> str:
        if each is item:
            return "yours"
        return (
            "not in this run" if each.index in board.left_out else board.routing.status[each.index]
        )

    def others(hidden: list[Item], where: str) -> list[str]:
        counts = Counter(map(state, hidden))
        tally = ", ".join(f"{count} {state}" for state, count in counts.items())
        return [f"({len(hidden)} {where}: {tally})"] if hidden else []

    rows = [f"{each.index}. [{state(each)}] {title(each)}" for each in items[first:last]]
    return "\n".join([*others(items[:first], "earlier"), *rows, *others(items[last:], "later")])


def _summaries(board: Board, item: Item) -> str:
    """What the items that it waits for did, and the ones that ended last."""
    ended = {each.index: board.record(each) for each in board.routing.having(Status.DONE)}
    told = {index: record for index, record in ended.items() if record.summary}
    latest = sorted(told, key=lambda index: told[index].order)[-_LATEST:]
    chosen = {*latest, *[index for index in item.after if index in told][-_DEPENDENCIES:]}
    return bullets(
        [
            f"Item {index} ({one_line(told[index].text, 60)}): "
            + one_line(told[index].summary, _SUMMARY)
            for index in sorted(chosen)
        ]
    )


def _documents(board: Board, job: Job) -> str:
    """The files that may hold the plan's specification or design."""
    plan = _plan_path(board, job)
    if plan.parent.name == FOLDER or f"{FOLDER}/runs/" in board.folder.plan:
        return ""
    # A folder of the plan's own holds its subfolders too, unlike the project's root.
    patterns = ["*"] if "/" not in board.folder.plan else ["*", "*/*", "*/*/*"]
    found = (
        os.path.relpath(path, plan.parent)
        for pattern in patterns
        for path in sorted(plan.parent.glob(pattern))
        if path.suffix.lower() in DOCUMENT_TYPES and path != plan
    )
    names = list(islice((one_line(n) for n in found if "/." not in f"/{n}"), _DOCUMENTS))
    return (
        f"In {plan.parent}: {', '.join(names)}. Read those that bear on your item." if names else ""
    )


def _outside(board: Board) -> str:
    boxes = [one_line(box.text, 200) for box in board.tasks.outside[:_OUTSIDE]]
    return (
        paragraphs("These are the person's to check. Work towards them.", bullets(boxes))
        if boxes
        else ""
    )


def describe_surroundings(board: Board, job: Job) -> str:
    if (item := _current(board, job)) is None:
        return ""
    return paragraphs(
        template("worktree", folder=job.cwd) if job.is_in_worktree else "",
        section("Outline", _outline(board, item)),
        section("What earlier items did", _summaries(board, item)),
        section("Documents beside the plan", _documents(board, job)),
        section("Boxes outside every item", _outside(board)),
    )
