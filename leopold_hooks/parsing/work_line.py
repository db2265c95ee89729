"""A plain work item as one line of a plan, and what keeps a text from being one."""

import re
from collections.abc import Iterable

from leopold_hooks.parsing.plan.inline import masked
from leopold_hooks.parsing.plan.markers import BULLET, MARKER
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.placeholders import placeholder_targets
from leopold_hooks.parsing.plan.read import parse_plan

BOX = "- [ ] "
_LEADING_BOX = re.compile(rf"(?:{BULLET})*+\[[ xX]\](?!\()")
_JOINERS = dict.fromkeys((0x200C, 0x200D))  # invisible, but some scripts and emoji need them
_LEAST_COLOUR = 10_000  # `#E57373` has the form of a placeholder


def flattened(text: str) -> str:
    """On one line, and fit to be encoded. Control characters stay, so that they are refused."""
    return " ".join(text.split()).encode(errors="replace").decode()


def named_outputs(text: str) -> list[int]:
    return [number for number in placeholder_targets(text) if number < _LEAST_COLOUR]


def work_line(text: str, label: str = "", after: Iterable[int] = ()) -> str:
    """What stands behind the box."""
    numbers = ", ".join(map(str, sorted(set(after))))
    labelled = f"@work {label}: {text}" if label else text
    return f"(after: {numbers}) {labelled}" if numbers else labelled


def read_work_line(line: str) -> Item:
    return parse_plan(BOX + line).items[0]


def why_not_plain(text: str, label: str = "") -> str | None:
    """The plan's own parser has the last word, so no spelling of a marker can slip through."""
    if not text:
        return "it has no text"
    if not text.translate(_JOINERS).isprintable():
        return "it holds a line break, or a control or invisible character"
    if _LEADING_BOX.match(text):
        return "it starts with a checkbox of its own"
    item = read_work_line(work_line(text, label))
    if not item.traits.is_work:
        return f"it would be a @{item.kind} item, and only plain work can be proposed"
    if marker := MARKER.search(masked(text)):
        return f"`{marker[0]}` would be a marker; in backticks it is text"
    if "<!--" in masked(text.replace("-->", "")):
        return "`<!--` would hide what follows it; in backticks it is text"
    if (item.text, item.label) != (text, label):
        return "its start would be read as a marker; in backticks it is text"
    return None
