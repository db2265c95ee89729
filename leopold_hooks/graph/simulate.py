"""Walks a plan under assumed outcomes and signals, and runs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from leopold_hooks.graph.outcomes import declared_values, matching_routes, tool_signals
from leopold_hooks.graph.route import Latch, Routing
from leopold_hooks.parsing.plan.model import EXIT, Item


@dataclass(frozen=True)
class Assumed:
    """How an item ends. A tool's `exit` signal is its outcome."""

    outcome: str = "ok"  # or "fail", or "blocked"
    signals: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    item: Item
    latch: Latch
    signals: dict[str, str]


def _step(item: Item, assumed: Assumed | None, bus: Mapping[str, str]) -> Step:
    if assumed is None:
        # Without a word on it, an item succeeds, and an agent reports its first declared values.
        firsts = {key: values[0] for key, values in declared_values(item).items()}
        assumed = Assumed(signals={} if item.traits.is_command else firsts)
    ok, signals = assumed.outcome == "ok", dict(assumed.signals)
    if item.traits.is_command:
        exit_status = int(signals.get(EXIT, 0 if ok else 1))
        ok, signals = exit_status == 0, signals | tool_signals(item, exit_status)
    read = {route.key: bus[route.key] for route in item.routes if route.key in bus} | signals
    routes = matching_routes(item, read, ok=ok, blocked=assumed.outcome == "blocked")
    return Step(item, Latch(ok, tuple(route.target for route in routes)), signals)


def simulate(
    routing: Routing, assumed: Mapping[int, Assumed], signals: Mapping[str, str] | None = None
) -> list[Step]:
    """The items that would run, in order. `routing` is left as the run would leave it."""
    bus, steps = dict(signals or {}), []
    while item := routing.next():
        step = _step(item, assumed.get(item.index), bus)
        bus |= step.signals
        routing.settle(item.index, step.latch, step.signals)
        steps.append(step)
    return steps
