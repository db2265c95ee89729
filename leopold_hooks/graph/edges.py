"""Walks over both kinds of edge. None recurses, since a plan may be one long chain."""

from __future__ import annotations

from leopold_hooks.parsing.plan.model import Item, Plan

Edges = list[list[int]]  # by item index; entry 0 is unused
_LONGEST_SEARCH = 200


def successors(plan: Plan) -> Edges:
    """For each item, those that wait for it and those that it routes to."""
    count = len(plan.items)
    edges: Edges = [[] for _ in range(count + 1)]
    for item in plan.items:
        for earlier in item.after:
            edges[earlier].append(item.index)
        edges[item.index].extend(route.target for route in item.routes if 0 < route.target <= count)
    return edges


def _reversed(edges: Edges) -> Edges:
    backwards: Edges = [[] for _ in edges]
    for node, targets in enumerate(edges):
        for target in targets:
            backwards[target].append(node)
    return backwards


def predecessors(plan: Plan) -> Edges:
    return _reversed(successors(plan))


def leads_to(backwards: Edges, source: int, target: int) -> bool:
    """Whether there is a way from `source` to `target`. In a very long search, it assumes so."""
    queue, seen = [target], {target}
    for node in queue:
        fresh = set(backwards[node]) - seen
        if source in fresh or len(seen) > _LONGEST_SEARCH:
            return source in fresh or source < target
        seen |= fresh
        queue += fresh
    return False


def _finishing_order(edges: Edges) -> list[int]:
    order, seen = [], [False] * len(edges)
    path = [(0, iter(range(1, len(edges))))]
    while path:
        node, rest = path[-1]
        following = next((other for other in rest if not seen[other]), None)
        if following is None:
            order.append(node)
            path.pop()
        else:
            seen[following] = True
            path.append((following, iter(edges[following])))
    return order[:-1]


def running_order(plan: Plan) -> list[Item]:
    """The items of a plan without loops, each behind all that lead to it."""
    if not [item for item in plan.items for route in item.routes if route.target <= item.index]:
        return plan.items
    return [plan.items[index - 1] for index in _finishing_order(predecessors(plan))]


def loops(edges: Edges) -> list[list[int]]:
    """Each group of items that all lead to one another (Kosaraju's algorithm), sorted."""
    backwards = _reversed(edges)
    groups, placed = [], [False] * len(edges)
    for root in reversed(_finishing_order(edges)):
        if placed[root]:
            continue
        placed[root], group = True, [root]
        for node in group:
            for source in backwards[node]:
                if not placed[source]:
                    placed[source] = True
                    group.append(source)
        if len(group) > 1 or root in edges[root]:
            groups.append(sorted(group))
    return sorted(groups)


def shortest_round(edges: Edges, group: list[int]) -> list[int]:
    """A way from the group's first item back to it, with that item at both ends."""
    start, members = group[0], set(group)
    came_from: dict[int, int] = {}
    queue = [start]
    for node in queue:
        for target in edges[node]:
            if target in members and target not in came_from:
                came_from[target] = node
                queue.append(target)
    way = [start, came_from[start]]
    while way[-1] != start:
        way.append(came_from[way[-1]])
    return way[::-1]
