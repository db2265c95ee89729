"""Sets the vertices of a layered graph side by side, so that its lines are short and seldom cross.

Each vertex wishes to stand at the mean of its neighbours in the layer before. A layer is sorted by
those wishes, and vertices that would overlap give way to one another. That is done down, up and
down again, in time that grows with the number of vertices.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

#: A vertex and the weight of the step to it. Only the heaviest steps pull.
Step = tuple["Vertex", float]


@dataclass(eq=False, slots=True)
class Vertex:
    room: float  # its width, with the space that it keeps free
    height: float = 0
    weight: float = 1  # of two that want one place, the heavier moves less
    x: float = 0
    y: float = 0
    layer_height: float = 0
    above: list[Step] = field(default_factory=list)
    below: list[Step] = field(default_factory=list)


def join(upper: Vertex, lower: Vertex, weight: float) -> None:
    upper.below.append((lower, weight))
    lower.above.append((upper, weight))


def _pull(steps: list[Step]) -> float:
    return max((weight for _, weight in steps), default=0)


def _wish(vertex: Vertex, steps: list[Step]) -> tuple[float, float]:
    """Where the vertex would like to stand, and how strongly."""
    if not steps:
        return vertex.x, 1
    pull = _pull(steps)
    places = [other.x for other, weight in steps if weight == pull]
    return sum(places) / len(places), pull * vertex.weight


def _nearest_rising(wishes: Iterable[tuple[float, float]]) -> list[float]:
    """The rising values nearest to the weighted wishes, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in wishes:
        size = 1
        while pools and pools[-1][0] > mean:
            other_mean, other_weight, other_size = pools.pop()
            mean = (mean * weight + other_mean * other_weight) / (weight + other_weight)
            weight, size = weight + other_weight, size + other_size
        pools.append((mean, weight, size))
    return [mean for mean, _, size in pools for _ in range(size)]


def _place(layer: list[Vertex], steps: Callable[[Vertex], list[Step]], width: float) -> None:
    wishes = {vertex: _wish(vertex, steps(vertex)) for vertex in layer}
    layer.sort(key=lambda vertex: wishes[vertex][0])
    # Pack them to the left. They stay apart as long as none is shifted less than the one before.
    used = 0.0
    for vertex in layer:
        vertex.x = used + vertex.room / 2
        used += vertex.room
    shifts = _nearest_rising((wishes[each][0] - each.x, wishes[each][1]) for each in layer)
    for vertex, shift in zip(layer, shifts, strict=True):
        vertex.x += max(0, min(width - used, shift))


def arrange(layers: list[list[Vertex]]) -> None:
    """Give each vertex its `x`, within the width of the fullest layer, so that nothing drifts."""
    width = max(sum(vertex.room for vertex in layer) for layer in layers)
    for layer in layers:
        for vertex in layer:
            vertex.x = width / 2
    for layer in layers:
        _place(layer, lambda vertex: vertex.above, width)
    for layer in reversed(layers[:-1]):
        _place(layer, lambda vertex: vertex.below, width)
    for layer in layers[1:]:
        _place(layer, lambda vertex: max(vertex.above, vertex.below, key=_pull), width)
