"""What a plan's layout says: which heading a line is under, and how a box is numbered or marked."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from leopold_hooks.parsing.plan.fences import meant_as_code
from leopold_hooks.parsing.plan.markers import BULLET
from leopold_hooks.parsing.plan.model import Heading, Item, Line, Plan, Span
from leopold_hooks.parsing.plan.outline import LEGEND, indent_of

#: Promoted proposals go under this heading, where each is a task whatever the plan's shape.
PROMOTED = "Promoted proposals"

# These patterns are compiled on first use, which a plan with markers never reaches.
TASK_HEADING = (
    r"(?i)(?:\[[xp]\]|[\W_])*+(?:[\d.]++\s++)?(?:optional\W++)?"
    r"(?:task|iteration)[\s#:_-]*+(?:(?:[a-z]{1,2}[.-]?)?\d[\d.]*+|(?<=\s)[a-z](?=:))"
)
_ID_HEADING = r"(?:\[[xXP]\]|[\W_])*+T\d{3}"
_OPTIONAL = r"(?i)[\W_]*+(?:[\d.]++\s++)?optional(?![^\W_])"
_PASSED_OVER = rf"\s*+(?:{BULLET})++\[[-~]\](?!\(|{LEGEND})"
_STARRED = r"[^\[]*+\[.\]\\?\*(?!\S)"


class Structure:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.headings = _meant_headings(plan)
        self._heading_lines = [heading.line for heading in self.headings]

    def headings_over(self, line: int) -> list[Heading]:
        """Those that the line stands under or is, the nearest first."""
        position = bisect_right(self._heading_lines, line)
        heading, chain = self.headings[position - 1] if position else None, []
        while heading:
            chain.append(heading)
            heading = heading.parent
        return chain

    def is_title(self, heading: Heading) -> bool:
        """Whether it is the first heading, and has the whole plan under it."""
        is_first = heading.level == 1 and heading is self.headings[0]
        return is_first and heading is self.headings_over(len(self.plan.lines))[-1]

    @cached_property
    def task_headings(self) -> list[Heading]:
        return [heading for heading in self.headings if re.match(TASK_HEADING, heading.text)]

    @cached_property
    def id_headings(self) -> list[Heading]:
        """Those like `T001: Parse a row`. They tell work, but make no shape."""
        return [heading for heading in self.headings if re.match(_ID_HEADING, heading.text)]

    @staticmethod
    def is_promoted(box: Item) -> bool:
        return box.heading == PROMOTED

    @cached_property
    def optional(self) -> set[int]:
        """The boxes marked `[ ]*` or under an Optional heading, and all that are nested in them."""
        headings = {
            h for h in self.headings if re.match(_OPTIONAL, h.text) and not self.is_title(h)
        }
        is_starred, optional = re.compile(_STARRED).match, set[int]()
        for box in self.plan.items:
            over = self.headings_over(box.line) if headings and not self.is_promoted(box) else ()
            is_inherited = box.parent in optional or not headings.isdisjoint(over)
            if is_inherited or is_starred(self.plan.lines[box.line - 1]):
                optional.add(box.index)
        return optional

    @cached_property
    def passed_over(self) -> list[Line]:
        """The `[-]` and `[~]` lines."""
        lines = [*self.plan.loose, *(line for box in self.plan.items for line in box.prose)]
        return sorted(
            (number, self.plan.lines[number - 1].strip())
            for number, text in lines
            if ("[-]" in text or "[~]" in text) and re.match(_PASSED_OVER, text)
        )

    @cached_property
    def in_passed_over(self) -> dict[int, int]:
        """For each line that is nested in a `[-]` or `[~]` line, the number of that line."""
        lines, owners = self.plan.lines, dict[int, int]()
        for start, _ in self.passed_over:
            if start in owners:
                continue
            least = indent_of(lines[start - 1]) + 2
            for number in range(start + 1, len(lines) + 1):
                if lines[number - 1].strip() and indent_of(lines[number - 1]) < least:
                    break
                owners[number] = start
        return owners

    @cached_property
    def _breaks(self) -> list[int]:
        """The lines at which something new starts."""
        loose = dict(self.plan.loose)
        return sorted(
            [
                *self._heading_lines,
                *(box.line for box in self.plan.items),
                *(number for number, _ in self.passed_over if number in loose),
                len(self.plan.lines) + 1,
            ]
        )

    def text_from(self, first: int, last: int = 0) -> Span:
        """From `first`, past `last`, and on to the next box or heading."""
        return self.trimmed(first, self._breaks[bisect_right(self._breaks, max(first, last))] - 1)

    def section_from(self, heading: Heading, inner: set[Heading]) -> Span:
        """To the next heading that is not under this one, or that starts other tasks."""
        for position in range(bisect_right(self._heading_lines, heading.line), len(self.headings)):
            other = self.headings[position]
            if other.level <= heading.level or other in inner or other.text == PROMOTED:
                return self.trimmed(heading.line, other.line - 1)
        return self.trimmed(heading.line, len(self.plan.lines))

    def trimmed(self, first: int, last: int) -> Span:
        """Without the blank lines and rules at its end."""
        while last > first and not self.plan.lines[last - 1].strip(" \t-*_"):
            last -= 1
        return first, last

    def loose_in(self, span: Span) -> list[Line]:
        loose = self.plan.loose
        return loose[bisect_left(loose, (span[0],)) : bisect_left(loose, (span[1] + 1,))]


def _meant_headings(plan: Plan) -> list[Heading]:
    """Without those of a quoted document, which a nested fence has laid bare."""
    if not plan.has_nested_fence:
        return plan.headings
    code, kept = meant_as_code(plan), list[Heading]()
    for each in plan.headings:
        if each.line not in code:
            kept.append(Heading(each.line, each.level, each.text, kept[-1] if kept else None))
    return kept
