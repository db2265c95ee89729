"""The shapes of plan: which one a plan has, and which boxes belong together in each."""

from __future__ import annotations

import re

from leopold_hooks.graph.structure import Structure
from leopold_hooks.parsing.plan.model import Heading, Item

# These patterns are compiled on first use, which a plan with markers never reaches.
_TRIMMING = r"(?:\[P\]|\(P\)|[\W_])*+"  # emphasis, brackets and emoji
_ID = (  # `P1-T01` has its phase in front, and templates leave `TXXX` for a number to come
    rf"{_TRIMMING}(?:[A-Z]{{1,3}}\d++-(?=T))?(T-?(?=\d|XXX)|[A-Z]{{1,8}}+(?:-(?=\d)|(?=\d\d)))"
    r"(?:\d++[a-z]?|XXX)(?![^\W_])"
)
_NUMBER = rf"{_TRIMMING}((?i:task|step)\s++)?(\d++)(\.\d++)?[.\d]*+[a-z]?(?![^\s):：*_])"
_IN_SERIES = (  # these give an order too, but make no groups
    rf"{_TRIMMING}(?:[A-Z]\.\d|(?i:(?:sub-?)?task(?: group)?|phase|stage|step|story)\s++"
    r"(?:\d|[A-Z](?!\s*+\w)))"
)
_ORDERED_BULLET = r"\s*+(\d++)[.)]"


class Bundle:
    """The boxes of one task, and what it stands under."""

    def __init__(
        self, first: Item, group: Item | None = None, heading: Heading | None = None
    ) -> None:
        self.boxes = [first]
        self.group = group
        self.heading = heading  # of a section


def _steers(box: Item) -> bool:
    return bool(box.routes or box.emits or box.needs or not box.traits.is_work)


def first_marked(structure: Structure, *, is_overridden: bool) -> Item | None:
    """The first box with a marker that makes each box a task.

    No other shape can stand in for a kind, a route or a signal: a `@human` would go to an agent.
    """
    for box in structure.plan.items:
        is_marked = (box.after_written or box.kind_line) and not is_overridden
        if _steers(box) or (is_marked and not structure.is_promoted(box)):
            return box
    return None


def _number_of(structure: Structure, box: Item) -> tuple[str, str]:
    """`("2", "")` for `2.`, `("2", ".1")` for `2.1` and `2.1.3`, and two empty texts for none."""
    if found := re.match(_NUMBER, box.text):
        # `Task 2` says that it is a task, so no `2.1` makes a group of it.
        return (f"task {found[2]}" if found[1] and not found[3] else found[2]), found[3] or ""
    bullet = re.match(_ORDERED_BULLET, structure.plan.lines[box.line - 1])
    return (bullet[1] if bullet else ""), ""


def are_mostly_numbered(structure: Structure, bundles: list[Bundle]) -> bool:
    """Most tasks, or tasks with most of the boxes: a few follow-ups do not undo an order."""
    sizes = [
        len(each.boxes)
        for each in bundles
        if _number_of(structure, each.boxes[0])[0] or re.match(_IN_SERIES, each.boxes[0].text)
    ]
    hold_most = len(sizes) > 1 and 2 * sum(sizes) > sum(len(each.boxes) for each in bundles)
    return hold_most or 2 * len(sizes) > len(bundles)


def by_section(structure: Structure, boxes: list[Item]) -> list[Bundle]:
    """Of two such headings, one under the other, a box belongs to the nearer."""
    headings, bundles = set(structure.task_headings), dict[Heading, Bundle]()
    for box in boxes if headings else ():
        heading = next((h for h in structure.headings_over(box.line) if h in headings), None)
        if heading in bundles:
            bundles[heading].boxes.append(box)
        elif heading:
            bundles[heading] = Bundle(box, heading=heading)
    return list(bundles.values())


def _with_ids(boxes: list[Item]) -> set[int]:
    """Beside `T001` and its kind, an `SC-001` is a criterion and no task."""
    match = re.compile(_ID).match
    starts = {box.index: found[1] for box in boxes if (found := match(box.text))}
    usual = {index for index, start in starts.items() if start in ("T", "T-")}
    if 2 * len(usual) > len(starts):
        return usual
    # Ids come in series. `UTF-8` beside `SHA256` is how two sentences begin.
    is_series = len(starts) == 1 or len(set(starts.values())) < len(starts)
    return set(starts) if is_series else set()


def by_id(structure: Structure, boxes: list[Item]) -> list[Bundle]:
    """A box without an id belongs to the task that it is nested in, or groups those in it."""
    with_ids, bundles, owners = _with_ids(boxes), list[Bundle](), dict[int, Bundle]()
    for box in boxes:
        owner = owners.get(box.parent)
        if box.index in with_ids:
            group = structure.plan.items[box.parent - 1] if box.parent and not owner else None
            bundles.append(owners.setdefault(box.index, Bundle(box, group)))
        elif owner:
            owners[box.index] = owner
            owner.boxes.append(box)
    return bundles


def _subtasks(structure: Structure, boxes: list[Item]) -> dict[Item, Item]:
    """For each box like `2.1`, the box `2.` that it follows."""
    subtasks, latest, latest_number = {}, None, ""
    for box in boxes:
        major, minor = _number_of(structure, box)
        if major and not minor and not box.parent:
            latest, latest_number = box, major
        elif latest and minor and major == latest_number and box.parent in (0, latest.index):
            subtasks[box] = latest
    return subtasks


def by_list(structure: Structure, boxes: list[Item]) -> list[Bundle]:
    """The steps of a `[-]` or `[~]` line are passed over with it, unless it is only a group."""
    subtasks = _subtasks(structure, boxes)
    # A box that describes work, and has only optional subtasks, is the one that does the work.
    groups = {
        head.index: head
        for box, head in subtasks.items()
        if not head.details
        or box.index not in structure.optional
        or head.index in structure.optional
    }
    bundles, owners = list[Bundle](), dict[int, Bundle]()
    for box in boxes:
        if box.index in groups:
            continue
        if box not in subtasks and (owner := owners.get(box.parent)):
            owners[box.index] = owner
            owner.boxes.append(box)
        elif box.line not in structure.in_passed_over or _number_of(structure, box)[1]:
            group = groups.get(subtasks[box].index if box in subtasks else box.parent)
            bundles.append(owners.setdefault(box.index, Bundle(box, group)))
    return bundles


BUNDLERS = {"section": by_section, "id": by_id, "list": by_list}


def _has_bare_sections(structure: Structure, boxes: list[Item]) -> bool:
    """Whether the work is told under headings, so that a checklist beside them is not it."""
    headings = [each for each in structure.task_headings if not structure.is_title(each)]
    if len(headings) > 1 or any(not boxes or h.line < boxes[0].line for h in headings):
        return True
    by_ids = structure.id_headings
    if len(by_ids) < 2 or (boxes and boxes[0].line < by_ids[0].line):
        return False
    return {h for box in boxes for h in structure.headings_over(box.line)}.isdisjoint(by_ids)


def detect(structure: Structure, boxes: list[Item]) -> tuple[str, list[Bundle]]:
    """The first shape that fits a plan without markers, and its tasks."""
    if sections := by_section(structure, boxes):
        return "section", sections
    with_ids = by_id(structure, boxes)
    # Steps in a task, and boxes that group tasks, count for neither side.
    inside = {box for each in with_ids for box in (*each.boxes, each.group) if box}
    if len(with_ids) > len(boxes) - len(inside):
        return "id", with_ids
    listed = by_list(structure, boxes)
    if _has_bare_sections(structure, boxes) and not are_mostly_numbered(structure, listed):
        return "section", []
    return "list", listed
