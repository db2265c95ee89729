"""What an item emits when it ends, what it owes, and which of its routes match."""

from collections import defaultdict
from collections.abc import Container, Mapping

from leopold_hooks.parsing.plan.model import EXIT, Item, Plan, Route


def declared_values(item: Item) -> dict[str, list[str]]:
    """Each key's different values, in the order and the letter case of the plan."""
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for key, value in item.emits:
        values[key].setdefault(value.casefold(), value)
    return {key: list(spellings.values()) for key, spellings in values.items()}


def routed_keys(plan: Plan) -> set[str]:
    return {route.key for item in plan.items for route in item.routes if route.op}


def tool_signals(item: Item, exit_status: int) -> dict[str, str]:
    """A tool reports nothing, so its success stands for each key that has only one value."""
    declared = declared_values(item) if exit_status == 0 else {}
    certain = {key: values[0] for key, values in declared.items() if len(values) == 1}
    return certain | {EXIT: str(exit_status)}


def owed_keys(item: Item, routed: Container[str], reported: Mapping[str, str]) -> list[str]:
    """The keys for which an agent had to choose one of several values, and did not."""
    if item.traits.is_command:
        return []
    return [
        key
        for key, values in declared_values(item).items()
        if len(values) > 1
        and key in routed
        and not (key in reported and reported[key].casefold() in map(str.casefold, values))
    ]


def matching_routes(
    item: Item, signals: Mapping[str, str], *, ok: bool, blocked: bool = False
) -> list[Route]:
    outcomes = {"ok": ok, "fail": not ok, "blocked": blocked and not ok}

    def matches(route: Route) -> bool:
        if not route.op:
            return outcomes.get(route.value, False)
        # A key that nobody emitted is unknown, which is neither equal nor different.
        if route.key not in signals:
            return False
        return (signals[route.key].casefold() == route.value.casefold()) == (route.op == "=")

    return [route for route in item.routes if matches(route)]


def _failure_routes(item: Item) -> list[Route]:
    """The routes that every failure of the item takes, and no success."""
    return [
        route
        for route in item.routes
        if (route.op, route.value) == ("", "fail")
        or (item.traits.is_command and (route.key, route.op, route.value) == (EXIT, "!=", "0"))
    ]


def handled_failures(plan: Plan) -> list[tuple[Item, list[Route]]]:
    """The open items that must have failed, since nothing else explains their ticked handlers."""
    items = plan.items
    ticked = {item.index for item in items if item.done}
    explained = {route.target for item in items if item.done for route in item.routes}
    failures = []
    for item in items:
        routes = _failure_routes(item)
        handlers = {route.target for route in routes}
        if (
            handlers
            and not item.done
            and ticked >= handlers | set(item.after)
            and all(item.index in items[n - 1].after and n not in explained for n in handlers)
        ):
            failures.append((item, routes))
    return failures
