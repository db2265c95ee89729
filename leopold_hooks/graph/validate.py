"""The five diagnostics: faults that keep a plan from running."""

from __future__ import annotations

from leopold_hooks.graph.edges import loops, shortest_round, successors
from leopold_hooks.graph.finding import Finding, clipped, listed, named
from leopold_hooks.graph.spelling import Speller
from leopold_hooks.parsing.plan.model import EXIT, OUTCOMES, Item, Plan, Route

_STEPS_SHOWN = 8
_OUTCOME_SYNONYMS = {
    **dict.fromkeys(("success", "pass", "passed", "done"), "ok"),
    **dict.fromkeys(("failed", "failure", "error"), "fail"),
}


def _cycles(plan: Plan) -> list[Finding]:
    edges, findings = successors(plan), []
    for group in loops(edges):
        way = shortest_round(edges, group)
        steps = [named(plan.items[index - 1]) for index in way[:-1][:_STEPS_SHOWN]]
        if len(way) - 1 > _STEPS_SHOWN:
            steps.append(f"{len(way) - 1 - _STEPS_SHOWN} more")
        # `(after:)` only points forwards, so the edge back to the first item is a route.
        closing = next(each for each in plan.items[way[-2] - 1].routes if each.target == way[0])
        message = f"{' -> '.join(steps)} -> {steps[0]} is a loop, so the run could never finish."
        fix = (
            f"Aim `@on {clipped(closing.when)}` at an item outside the loop, or remove it."
            " Failed work is tried again without a route."
        )
        findings.append(Finding("cycle", closing.line, group[0], message, fix, items=group))
    return findings


def _dangling(item: Item, route: Route, count: int) -> Finding:
    when = f"`{clipped('@on ' + route.when)}`"
    if route.target:
        message = f"{named(item)} routes to item {route.target}, which does not exist ({when})."
        fix = f"Name an item from 1 to {count}, or add the missing one at the end."
    else:
        message = f"{named(item)} has a route that names no item ({when})."
        fix = (
            f"Write `@on CONDITION -> N`, with N from 1 to {count} and nothing behind it."
            " If `@on` is meant as text, put it in backticks."
        )
    return Finding("dangling-edge", route.line, item.index, message, fix, target=route.target)


def _how_to_emit(key: str, emitted: Speller) -> str:
    if key == EXIT:
        return "Only a `@tool` emits `exit`. Make the item one, or test `ok` or `fail`."
    if meant := emitted.closest(key):
        return f"Did you mean `{clipped(meant)}`?"
    return f"Add `@emit {clipped(key)}` to the item that decides it."


def _unmet_needs(item: Item, keys: set[str], emitted: Speller) -> list[Finding]:
    lines = {need.partition("=")[0]: line for line, need in item.needs_written}
    return [
        Finding(
            "unmet-need",
            line,
            item.index,
            f"{named(item)} needs `{clipped(key)}`, which no item emits.",
            _how_to_emit(key, emitted),
            key=key,
        )
        for key, line in lines.items()
        if key not in keys
    ]


def _unroutable(item: Item, route: Route, emitted: Speller) -> Finding:
    word, key = route.when.lower(), route.key
    message = f"{named(item)} routes on `{clipped(key)}`, which no item emits."
    if not key:
        message, fix = f"{named(item)} has a route that tests nothing.", "Write `@on fail -> N`."
    elif "<" in key or ">" in key:
        fix = "A route compares with `=` or `!=` only."
    elif outcome := _OUTCOME_SYNONYMS.get(word) or Speller(OUTCOMES).closest(word):
        fix = f"Did you mean `@on {outcome}`?"
    else:
        fix = _how_to_emit(key, emitted)
    return Finding(
        "unroutable-signal", route.line, item.index, message, fix, target=route.target, key=key
    )


def _reachable(plan: Plan) -> tuple[set[int], set[str]]:
    """The items that can start if any route may be taken, and the keys that they emit."""
    items, edges = plan.items, successors(plan)
    awaited = {item.index: set(item.after) for item in items}
    lacking = {item.index: set(item.needs) for item in items}
    needers: dict[str, list[int]] = {}
    for item in items:
        for key in item.needs:
            needers.setdefault(key, []).append(item.index)
    queue = [item.index for item in items if item.done or not (item.after or item.needs)]
    reached, keys = set(queue), set[str]()
    for index in queue:
        item, touched = items[index - 1], edges[index]
        routed = {route.target for route in item.routes}
        for other in touched:
            awaited[other].discard(index)
            if other in routed:
                awaited[other].clear()
        for key in item.emitted_keys:
            keys.add(key)
            for other in needers.pop(key, ()):
                lacking[other].discard(key)
                touched.append(other)
        for other in touched:
            if other not in reached and not awaited[other] and not lacking[other]:
                reached.add(other)
                queue.append(other)
    return reached, keys


def _unreachable(plan: Plan, explained: set[int]) -> list[Finding]:
    reached, keys = _reachable(plan)
    findings = []
    for item in plan.items:
        if item.index in reached or item.index in explained:
            continue
        if missing := [key for key in item.needs if key not in keys]:
            why = f"it needs `{listed(missing)}`, which only items that cannot start emit"
            fix = "Emit the signal from an item that runs before this one."
        else:
            stuck = listed([earlier for earlier in item.after if earlier not in reached])
            why = f"it waits for item {stuck}, which cannot start"
            fix = f"Mend item {stuck}, or take it out of `(after:)`."
        message = f"{named(item)} can never start: {why}."
        findings.append(Finding("unreachable", item.line, item.index, message, fix))
    return findings


def validate(plan: Plan) -> list[Finding]:
    """Every diagnostic, by code and then by item."""
    items, count = plan.items, len(plan.items)
    keys = {key for item in items if item.emits for key, _ in item.emits}
    if any(item.traits.is_command for item in items):
        keys.add(EXIT)
    emitted = Speller(sorted(keys))
    dangling, unroutable, goes_back = [], [], False
    for item in items:
        for route in item.routes:
            if not 0 < route.target <= count:
                dangling.append(_dangling(item, route, count))
                continue
            if route.op and route.key not in keys:
                unroutable.append(_unroutable(item, route, emitted))
            if route.target <= item.index:
                goes_back = True
    needers = [item for item in items if item.needs]
    unmet = [finding for item in needers for finding in _unmet_needs(item, keys, emitted)]
    # Without a backward route nothing loops, and without a need nothing is out of reach.
    cycles = _cycles(plan) if goes_back else []
    explained = {index for finding in cycles + unmet for index in finding.items}
    unreachable = _unreachable(plan, explained) if needers else []
    return cycles + dangling + unmet + unroutable + unreachable
