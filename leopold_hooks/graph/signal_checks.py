"""Warnings about signals that will never arrive as the plan expects them."""

from __future__ import annotations

from leopold_hooks.graph.finding import Finding, clipped, listed, named
from leopold_hooks.parsing.plan.model import EXIT, Item, Plan
from leopold_hooks.parsing.signals import key_problem, value_problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def _refused_emits(item: Item) -> Iterator[Finding]:
    for line, (key, value) in zip(item.emit_lines, item.emits, strict=True):
        if problem := key_problem(key) or value_problem(value):
            message = f"The bus would refuse `{clipped(f'{key}={value}')}`: {problem}."
            fix = (
                "Write one short `@emit key=value` for each signal, with nothing behind it."
                " If `@emit` is meant as text, put it in backticks."
            )
            yield Finding("invalid-signal", line, item.index, message, fix, key=key)


def _refused_needs(item: Item) -> Iterator[Finding]:
    for line, need in item.needs_written:
        key, equals, _ = need.partition("=")
        if problem := key_problem(key):
            message = f"The bus would never hold `{clipped(key)}`: {problem}."
            fix = "Rename the key, here and in its `@emit`."
        elif equals:
            message = f"`@needs` only tests that `{key}` is present, so any value will do."
            fix = (
                f"Write `@needs {key}`. To test the value, add"
                f" `@on {clipped(need)} -> {item.index}` to the item that emits it."
            )
        else:
            continue
        yield Finding("invalid-signal", line, item.index, message, fix, key=key)


def invalid_signals(plan: Plan) -> Iterator[Finding]:
    signals = {signal for item in plan.items for signal in item.emits}
    is_any_refused = any(key_problem(key) or value_problem(value) for key, value in signals)
    for item in plan.items:
        if is_any_refused:
            yield from _refused_emits(item)
        if item.needs:
            yield from _refused_needs(item)


def impossible_values(plan: Plan) -> Iterator[Finding]:
    declared: dict[str, dict[str, str]] = {}
    for item in plan.items:
        for key, value in item.emits:
            declared.setdefault(key, {})[value.casefold()] = value
    for key in (EXIT, ""):  # a test of the outcome has no key
        declared.pop(key, None)
    for item in plan.items if declared else ():
        for route in item.routes:
            key = route.key
            # With no target, what was meant as one has been read as part of the value.
            if not route.target or key not in declared or route.value.casefold() in declared[key]:
                continue
            signal = clipped(f"{key}={route.value}")
            message = f"{named(item)} tests `{signal}`, a value that no `@emit` declares."
            choices = listed(declared[key].values())
            fix = f"Test a declared value ({choices}), or add `@emit {signal}`."
            yield Finding(
                "impossible-value",
                route.line,
                item.index,
                message,
                fix,
                target=route.target,
                key=key,
            )
