"""Warnings about branches: an item that no run reaches, and one that runs without its route."""

from __future__ import annotations

from itertools import islice

from leopold_hooks.graph.branches import Branches
from leopold_hooks.graph.finding import Finding, clipped, listed, named
from leopold_hooks.graph.layout import Layout
from leopold_hooks.parsing.plan.model import Item, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_UNGUARDED = 200  # a plan with more has one mistake, made over and over


def _dead_join(item: Item, wide: Branches) -> Finding:
    steering = next((each for each in item.after if not wide.endings[each].passes), None)
    if len(item.after) == 1 and steering:
        why = f"item {steering} takes a route whenever it succeeds, and none leads here"
        fix = f"Give item {steering} a route here too, such as `@on ok -> {item.index}`."
    elif item.needs and len(item.after) < 2:
        why = f"it needs `{listed(item.needs)}` from a branch that excludes its own"
        fix = "Emit the signal on this item's own branch, or remove `@needs`."
    else:
        why = f"it waits for items {listed(item.after)}, and no run gets past them all"
        fix = f"End each branch with `@on ok -> {item.index}`, so that either one leads here."
    message = f"{named(item)} can never run: {why}."
    return Finding(
        "dead-join", item.line, item.index, message, fix, items=[item.index, *item.after]
    )


def _dead_joins(layout: Layout, wide: Branches) -> Iterator[Finding]:
    """Only the first dead item of a chain: mending it brings back the rest."""
    for item in layout.items:
        if not wide.can_run[item.index] and all(wide.can_run[each] for each in item.after):
            yield _dead_join(item, wide)


def _unguarded(item: Item, layout: Layout) -> Finding:
    source, position = layout.routers[item.index][0]
    route = layout.items[source - 1].routes[position]
    message = (
        f"{named(item)} is the target of `@on {clipped(route.when)}` in item {source},"
        " but it also runs when no route to it is taken."
    )
    fix = f"Give item {source} a route for each other way to end, such as `@on ok -> N`"
    if source > item.index:
        fix += f", move this item below it and mark it `(after: {source})`"
    elif source not in item.after:
        fix += f", and mark this item `(after: {source})`"
    return Finding(
        "unguarded-target",
        item.line,
        item.index,
        message,
        fix + ".",
        items=[item.index, source],
        target=item.index,
    )


def _unguarded_targets(layout: Layout, wide: Branches) -> Iterator[Finding]:
    sure = None
    for item in layout.items:
        if item.done or item.index not in layout.routers:
            continue
        if item.after and not wide.endings[item.after[-1]].passes:
            continue
        sure = sure or Branches(layout, sure=True)
        if sure.can_run_unrouted(item):
            yield _unguarded(item, layout)


def branch_warnings(plan: Plan) -> list[Finding]:
    """`dead-join` and `unguarded-target`, for a plan without loops."""
    if not any(item.routes for item in plan.items):
        return []
    layout = Layout(plan)
    wide = Branches(layout, sure=False)
    return [*_dead_joins(layout, wide), *islice(_unguarded_targets(layout, wide), MOST_UNGUARDED)]
