"""What stays the same about an item when the plan around it changes."""

from __future__ import annotations

from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.placeholders import without_reference_numbers


def wording(item: Item) -> str:
    """Its text, and a command given on a line below, without reference numbers or spacing."""
    text = f"{item.text} {item.command}" if item.command_line > item.line else item.text
    return " ".join(without_reference_numbers(text).split())
