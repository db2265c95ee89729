"""Every place where a plan names an item by its number."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from leopold_hooks.parsing.plan.inline import blank_comments, masked
from leopold_hooks.parsing.plan.markers import AFTER, MARKER, NUMBER, TARGET
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.outline import CHECKBOX
from leopold_hooks.parsing.plan.placeholders import OUTPUT_FILE, PLACEHOLDER

OUTPUT = "output"
_AFTER = re.compile(AFTER, re.IGNORECASE)
_NUMBER = re.compile(NUMBER)


class Reference(NamedTuple):
    role: str  # `after`, `output`, or `on` and the route's condition
    number: int
    line: int
    start: int
    end: int


def _reference(role: str, line: int, digits: re.Match[str], group: int = 1) -> Reference:
    return Reference(role, int(digits[group]), line, *digits.span(group))


def _route_targets(text: str) -> Iterator[re.Match[str] | None]:
    markers = list(MARKER.finditer(text))
    ends = [*(marker.start() for marker in markers[1:]), len(text)]
    for marker, end in zip(markers, ends, strict=False):
        if marker[1].lower() == "on":
            yield TARGET.search(text, marker.end(), end)


def _visible(plan: Plan, item: Item, line: int) -> str:
    """The line with its box and its comments blanked."""
    text = plan.lines[line - 1]
    box = CHECKBOX.match(text) if line == item.line else None
    return blank_comments(" " * box.start(3) + box[3] if box else text)


def _in_after(plan: Plan, item: Item) -> Iterator[Reference]:
    markers: dict[int, Iterator[re.Match[str]]] = {}
    for line, _ in item.after_written:
        if line not in markers:
            markers[line] = _AFTER.finditer(_visible(plan, item, line))
        if marker := next(markers[line], None):
            for digits in _NUMBER.finditer(marker.string, *marker.span(1)):
                yield _reference("after", line, digits, 0)


def _in_routes(plan: Plan, item: Item) -> Iterator[Reference]:
    targets: dict[int, Iterator[re.Match[str] | None]] = {}
    for route in item.routes:
        if route.line not in targets:
            targets[route.line] = _route_targets(masked(_visible(plan, item, route.line)))
        target = next(targets[route.line], None)
        if target and int(target[1]) == route.target:
            yield _reference(
                f"on {route.key}{route.op}{route.value.casefold()}", route.line, target
            )


def _in_text(plan: Plan, item: Item) -> Iterator[Reference]:
    pattern = OUTPUT_FILE if item.traits.is_command else PLACEHOLDER
    for line in (item.line, *(number for number, _ in item.below)):
        if pattern.search(plan.lines[line - 1]):
            for found in pattern.finditer(_visible(plan, item, line)):
                yield _reference(OUTPUT, line, found)


def references(plan: Plan, item: Item) -> list[Reference]:
    """The parser has said what is a marker. This finds the columns of the numbers in them."""
    return [*_in_after(plan, item), *_in_routes(plan, item), *_in_text(plan, item)]


def renumbered(text: str, numbers: Mapping[Reference, int]) -> str:
    """The text with these references changed, and every other byte as it was."""
    first = int(text.startswith("\ufeff"))
    line_starts = [first, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))]
    parts, position = [], 0
    for reference in sorted(numbers, key=lambda each: (each.line, each.start)):
        line_start = line_starts[reference.line - 1]
        parts += [text[position : line_start + reference.start], str(numbers[reference])]
        position = line_start + reference.end
    return "".join(parts) + text[position:]
