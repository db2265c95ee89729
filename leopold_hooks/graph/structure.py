"""What a plan's layout says: which heading a line is under, and how a box is numbered or marked."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from leopold_hooks.parsing.plan.fences import meant_as_code
from leopold_hooks.parsing.plan.markers import BULLET
from leopold_hooks.parsing.plan.model import Heading, Item, Line, Plan, Span
from leopold_hooks.parsing.plan.outline import indent_of

# These patterns are compiled on first use, which a plan with markers never reaches.
_PASSED_OVER = rf"\s*+(?:{BULLET})++\[[-~]\](?!\()"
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

    def is_starred(self, box: Item) -> bool:
        line = self.plan.lines[box.line - 1]
        return "*" in line and bool(re.match(_STARRED, line))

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
        """To the next heading that is not under this one, or that is one of `inner`."""
        for position in range(bisect_right(self._heading_lines, heading.line), len(self.headings)):
            other = self.headings[position]
            if other.level <= heading.level or other in inner:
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
