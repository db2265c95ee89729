"""A short cut for items that are written in the usual way, at a fifth of the full reader's cost.

It gives the same result as `read_markers`, and leaves every other item to it.
"""

from __future__ import annotations

import re

from leopold_hooks.parsing.plan.markers import read_markers, read_test
from leopold_hooks.parsing.plan.model import OUTCOMES, Item, Plan, Route

_HEAD = re.compile(
    r"(?:\(after: ([0-9]{1,9})(?:, ([0-9]{1,9}))?\) )?+"
    r"(?:@(tool) (?=[^\s:]++(?: |$))(?!.*[`\\])|@(gate|verify|human|feedback) (?=[A-Z][^\s:]*+ ))?+"
    r"([^\s(@<][^@<]*+)(?<!\s)"
)
_WORD = r"(\w[\w.-]*+)"
_MARKER = re.compile(
    rf"\s*+@(?:on ({_WORD}(?:(!?=){_WORD})?+)(?<!-) ++(?:->|=>|→) ([0-9]{{1,9}})"
    rf"|emit {_WORD}(?:={_WORD})?+|needs {_WORD})"
)
_OUTCOME_TESTS = {word: read_test(word) for word in OUTCOMES}
_MOST_LINES = 16  # growing a tuple is cheap only while it is short


def _read_below(item: Item) -> bool:
    for number, line in item.below:
        marker = _MARKER.fullmatch(line)
        if marker is None:
            return False
        when, tested, op, expected, target, key, value, need = marker.groups()
        if when:
            test = (tested, op, expected) if op else _OUTCOME_TESTS.get(when) or read_test(when)
            item.routes += (Route(when, int(target), number, test),)
        elif key:
            item.emits += ((key, value or "true"),)
            item.emit_lines += (number,)
        elif item.needs:
            return False
        else:
            item.needs, item.needs_written = (need,), ((number, need),)
    return True


def read_items(plan: Plan) -> None:
    """Fill in each item from its markers, and take them out of its text."""
    for item in plan.items:
        head = _HEAD.fullmatch(item.text)
        if head is None or len(item.below) > _MOST_LINES or not _read_below(item):
            read_markers(item, plan.code_lines)
            continue
        first, second, tool, kind, item.text = head.groups()
        if first:
            after: tuple[int, ...] = (int(first), int(second)) if second else (int(first),)
            item.after_written = ((item.line, after),)
            if second or not 0 < after[0] < item.index:
                after = item.earlier_ones(after)
            item.after = after
        if tool:
            item.kind, item.command, item.kind_line = tool, item.text, item.line
            item.command_line, item.command_is_bare = item.line, True
        elif kind:
            item.kind, item.kind_line = kind, item.line
