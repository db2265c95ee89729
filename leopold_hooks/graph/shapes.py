"""The shapes of plan: which one a plan has, and which boxes belong together in each."""

from __future__ import annotations

import re

from leopold_hooks.graph.structure import Structure
from leopold_hooks.parsing.plan.model import Heading, Item, Plan

# These patterns are compiled on first use, which a plan with markers never reaches.
TASK_HEADING = (
    r"(?i)(?:\[[xp]\]|[\W_])*+(?:[\d.]++\s++)?(?:optional\W++)?"
    r"(?:task|iteration)[\s#:_-]*+(?:[a-z]{1,2}[.-]?)?\d[\d.]*+"
)
_TRIMMING = r"(?:\[P\]|\(P\)|[\W_])*+"  # emphasis, brackets and emoji
_ID = rf"{_TRIMMING}(T-?(?=\d)|[A-Z]{{1,8}}+(?:-(?=\d)|(?=\d\d)))\d++[a-z]?(?![^\W_])"
_NUMBER = rf"{_TRIMMING}((?i:task|step)\s++)?(\d++)(\.\d++)?[.\d]*+[a-z]?(?![^\s):*_])"
_ORDERED_BULLET = r"\s*+(\d++)[.)]"


class Bundle:
    """The boxes of one task, and what it stands under."""

    def __init__(
        self, first: Item, group: Item | None = None, heading: Heading | None = None
    ) -> None:
        self.boxes = [first]
        self.group = group
        self.heading = heading  # of a section


def first_marked(plan: Plan) -> Item | None:
    """The first box with a marker that only makes sense if each box is a task."""
    for box in plan.items:
        if box.after_written or box.kind_line or box.routes or box.emits or box.needs:
            return box
    return None


def task_headings(structure: Structure) -> list[Heading]:
    return [heading for heading in structure.headings if re.match(TASK_HEADING, heading.text)]


def number_of(plan: Plan, box: Item) -> tuple[str, str]:
    """`("2", "")` for `2.`, `("2", ".1")` for `2.1` and `2.1.3`, and two empty texts for none."""
    if found := re.match(_NUMBER, box.text):
        # `Task 2` says that it is a task, so no `2.1` makes a group of it.
        return (f"task {found[2]}" if found[1] and not found[3] else found[2]), found[3] or ""
    bullet = re.match(_ORDERED_BULLET, plan.lines[box.line - 1])
    return (bullet[1] if bullet else ""), ""


def are_mostly_numbered(plan: Plan, bundles: list[Bundle]) -> bool:
    return 2 * sum(bool(number_of(plan, each.boxes[0])[0]) for each in bundles) > len(bundles)


def _with_ids(plan: Plan) -> set[int]:
    """Beside `T001` and its kind, an `SC-001` is a criterion and no task."""
    starts = {box.index: found[1] for box in plan.items if (found := re.match(_ID, box.text))}
    usual = {index for index, start in starts.items() if start in ("T", "T-")}
    return usual if 2 * len(usual) > len(starts) else set(starts)


def by_section(structure: Structure) -> list[Bundle]:
    """Of two such headings, one under the other, a box belongs to the nearer."""
    headings, bundles = set(task_headings(structure)), list[Bundle]()
    for box in structure.plan.items if headings else ():
        heading = next(
            (each for each in structure.headings_over(box.line) if each in headings), None
        )
        if bundles and bundles[-1].heading is heading:
            bundles[-1].boxes.append(box)
        elif heading:
            bundles.append(Bundle(box, heading=heading))
    return bundles


def by_id(structure: Structure) -> list[Bundle]:
    """A box without an id belongs to the task that it is nested in, or groups those in it."""
    items, with_ids = structure.plan.items, _with_ids(structure.plan)
    bundles, owners = list[Bundle](), dict[int, Bundle]()
    for box in items:
        owner = owners.get(box.parent)
        if box.index in with_ids:
            group = items[box.parent - 1] if box.parent and not owner else None
            bundles.append(owners.setdefault(box.index, Bundle(box, group)))
        elif owner:
            owners[box.index] = owner
            owner.boxes.append(box)
    return bundles


def _groups(plan: Plan) -> dict[int, Item]:
    """For each box like `2.1`, the box `2.` that it follows."""
    groups, latest, latest_number = {}, None, ""
    for box in plan.items:
        major, minor = number_of(plan, box)
        if major and not minor and not box.parent:
            latest, latest_number = box, major
        elif latest and minor and major == latest_number and box.parent in (0, latest.index):
            groups[box.index] = latest
    return groups


def by_list(structure: Structure) -> list[Bundle]:
    """The steps of a `[-]` or `[~]` line are passed over with it, unless it is only a group."""
    plan, groups = structure.plan, _groups(structure.plan)
    group_boxes = {group.index: group for group in groups.values()}
    bundles, owners = list[Bundle](), dict[int, Bundle]()
    for box in plan.items:
        if box.index in group_boxes:
            continue
        if owner := owners.get(box.parent):
            owners[box.index] = owner
            owner.boxes.append(box)
        elif box.line not in structure.in_passed_over or number_of(plan, box)[1]:
            group = groups.get(box.index) or group_boxes.get(box.parent)
            bundles.append(owners.setdefault(box.index, Bundle(box, group)))
    return bundles


BUNDLERS = {"section": by_section, "id": by_id, "list": by_list}


def detect(structure: Structure) -> tuple[str, list[Bundle]]:
    """The first shape that fits a plan without markers, and its tasks."""
    if sections := by_section(structure):
        return "section", sections
    plan, with_ids = structure.plan, by_id(structure)
    others = len(plan.items) - sum(len(each.boxes) for each in with_ids)
    if len(with_ids) > others - len({each.group for each in with_ids} - {None}):
        return "id", with_ids
    listed = by_list(structure)
    # Under Task headings without boxes, a closing checklist is not the work.
    if len(task_headings(structure)) > 1 and not are_mostly_numbered(plan, listed):
        return "section", []
    return "list", listed
