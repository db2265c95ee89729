"""Reads a plan. Any text is a plan: what is wrong with it is for `graph` to say."""

from __future__ import annotations

from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.plan.outline import read_outline
from leopold_hooks.parsing.plan.plain import read_items
from leopold_hooks.parsing.text import split_lines


def _with_plain_spaces(text: str) -> str:
    """No-break spaces come with pasted text. Every character keeps its column."""
    return text.replace("\xa0", " ").replace("\u2007", " ").replace("\u202f", " ")


def parse_plan(text: str) -> Plan:
    plan = read_outline(split_lines(_with_plain_spaces(text)))
    read_items(plan)
    return plan
