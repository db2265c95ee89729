"""Whether given endings of several items can happen in one run.

An item runs if a route to it is taken, or if all its `(after:)` items succeed without steering.
So a demand on the last item turns into demands on earlier ones, until they contradict each other
or one item is left, for which the answer is known. The search has a budget, which keeps the cost
in line with the plan's size; past it the answer is the one that raises no warning.
"""

from __future__ import annotations

from itertools import product

from leopold_hooks.graph.endings import SKIPPED, endings_of
from leopold_hooks.graph.layout import Layout
from leopold_hooks.parsing.plan.model import EXIT, Item

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Demand = tuple[int, int]  # an item's index, and the set of its endings that would do
    Goal = dict[int, int]

_STEPS_A_QUESTION = 2000
_STEPS_AN_ITEM = 3
_DEMANDS_A_STEP = 20  # copying this many costs about as much as one step


class Branches:
    """In the sure view a yes is proof. In the wide view a no is."""

    def __init__(self, layout: Layout, *, sure: bool) -> None:
        self._layout, self._sure = layout, sure
        self._steps_left = 5 * _STEPS_A_QUESTION + _STEPS_AN_ITEM * len(layout.items)
        models = [endings_of(item, layout.shared_keys, sure=sure) for item in layout.models]
        self.endings = [models[model] for model in layout.model_of]
        may_hang = not all(model.runs for model in models) or any(i.needs for i in layout.items)
        self._may_hang = self._items_that_may_hang() if sure and may_hang else set()
        self.can_run = [False] * len(self.endings)
        for item in layout.order:  # each answer builds on the earlier ones
            self.can_run[item.index] = item.done or self._judge(item)

    def can_run_unrouted(self, item: Item) -> bool:
        """Whether it can run in a run that takes no route to it."""
        if item.after and not self.endings[item.after[-1]].passes:
            return False  # the usual case, at a tenth of the cost
        start = self._merged({}, [*self._passing(item), *self._avoiding(item)])
        if start is None:
            return False
        return self._search(self._merged(start, needs) for needs in self._ways_to_meet_needs(item))

    def _items_that_may_hang(self) -> set[int]:
        """Those that may neither run nor be skipped, because a signal does not come."""
        hanging: set[int] = set()
        for item in self._layout.order:
            if item.needs or not self.endings[item.index].runs:
                hanging.add(item.index)
            if hanging and not hanging.isdisjoint(item.after):
                hanging.add(item.index)
            if item.index in hanging:
                hanging.update(route.target for route in item.routes)
        return hanging

    def _judge(self, item: Item) -> bool:
        if len(item.after) > 1 or item.needs or (item.after and item.after[0] in self._may_hang):
            return self._search(self._merged({}, way) for way in self._ways_to_run(item))
        # Each way to start hangs on one item alone, so nothing can contradict it.
        if not item.after or (self.endings[item.after[0]].passes and self.can_run[item.after[0]]):
            return True
        for source, position in self._layout.routers.get(item.index, ()):
            if self.endings[source].takes[position] and self.can_run[source]:
                return True
        return False

    def _passing(self, item: Item) -> list[Demand]:
        return [(earlier, self.endings[earlier].passes) for earlier in item.after]

    def _avoiding(self, item: Item) -> list[Demand]:
        routers = self._layout.routers.get(item.index, ())
        return [(source, self.endings[source].avoids[position]) for source, position in routers]

    def _ways_to_run(self, item: Item) -> Iterator[list[Demand]]:
        settling = [
            (each, self.endings[each].runs) for each in item.after if each in self._may_hang
        ]
        for needs in self._ways_to_meet_needs(item):
            yield self._passing(item) + needs
            for source, position in self._layout.routers.get(item.index, ()):
                yield [(source, self.endings[source].takes[position]), *settling, *needs]

    def _ways_not_to_run(self, item: Item) -> Iterator[list[Demand]]:
        for earlier in item.after:
            yield [(earlier, self.endings[earlier].holds), *self._avoiding(item)]

    def _ways_to_meet_needs(self, item: Item) -> Iterator[list[Demand]]:
        choices = (self._suppliers(item, key) for key in item.needs)
        return map(list, product(*(each for each in choices if each is not None)))

    def _suppliers(self, needer: Item, key: str) -> list[Demand] | None:
        """Any one of these brings the key. None if the wide view has to take it as given."""
        rank, emitters = self._layout.rank, self._layout.emitters.get(key, [])
        earlier = [each for each in emitters[:_DEMANDS_A_STEP] if rank[each] < rank[needer.index]]
        if self._sure:
            demands = ((each, self.endings[each].emits) for each in reversed(earlier))
            return [each for each in demands if each[1] and self._success_brings(each[0], key)]
        if not emitters or earlier != emitters:
            return None
        return [(each, self.endings[each].runs) for each in earlier]

    def _success_brings(self, index: int, key: str) -> bool:
        item = self._layout.items[index - 1]
        if not item.traits.is_command or key == EXIT:
            return not item.done
        return not item.done and [name for name, _ in item.emits].count(key) == 1

    def _merged(self, goal: Goal, demands: list[Demand]) -> Goal | None:
        """None if the demands contradict the goal."""
        self._steps_left -= 1 + (len(goal) + len(demands)) // _DEMANDS_A_STEP
        merged = dict(goal)
        for index, endings in demands:
            endings = merged[index] = merged.get(index, endings) & endings
            if not endings or not (endings & SKIPPED or self.can_run[index]):
                return None
        return merged

    def _earlier_goals(self, goal: Goal) -> Iterator[Goal | None]:
        """The goals that the demand on the last item comes down to. Any one would do."""
        index = max(goal, key=self._layout.rank.__getitem__)
        item, endings = self._layout.items[index - 1], goal.pop(index)
        if endings == SKIPPED:
            ways = self._ways_not_to_run(item)
        elif endings & SKIPPED or item.done or not goal:
            ways = iter([[]])
        else:
            ways = self._ways_to_run(item)
        return (self._merged(goal, way) for way in ways)

    def _search(self, goals: Iterator[Goal | None]) -> bool:
        give_up_at = max(0, self._steps_left - _STEPS_A_QUESTION)
        tried: set[frozenset[Demand]] = set()
        path = [goals]
        while path:
            for goal in path[-1]:
                if goal == {}:
                    return True
                if self._steps_left < give_up_at:
                    return not self._sure
                if goal and (state := frozenset(goal.items())) not in tried:
                    tried.add(state)
                    path.append(self._earlier_goals(goal))
                    break
            else:
                path.pop()
        return False
