"""Reads a plan. Any text is a plan: what is wrong with it is for `graph` to say."""

from __future__ import annotations

from leopold_hooks.parsing.plan_model import Item, Plan, Route
from leopold_hooks.parsing.plan_outline import read_outline
from leopold_hooks.parsing.plan_plain import read_items
from leopold_hooks.parsing.text import split_lines

__all__ = ["Item", "Plan", "Route", "parse_plan"]


def _with_plain_spaces(text: str) -> str:
    """No-break spaces come with pasted text. Every character keeps its column."""
    return text.replace("\xa0", " ").replace("\u2007", " ").replace("\u202f", " ")


def parse_plan(text: str) -> Plan:
    plan = read_outline(split_lines(_with_plain_spaces(text)))
    read_items(plan)
    return plan
