"""How the items of a plan without loops hang together, indexed for the search in `branches`."""

from __future__ import annotations

from leopold_hooks.graph.edges import running_order
from leopold_hooks.parsing.plan.model import EXIT, Item, Plan
from leopold_hooks.parsing.signals import key_problem


class Layout:
    """Lists go by item index, and their entry 0 is unused."""

    def __init__(self, plan: Plan) -> None:
        self.items = plan.items
        self.order = running_order(plan)
        self.rank = list(range(len(plan.items) + 1))
        if self.order is not plan.items:
            for rank, item in enumerate(self.order):
                self.rank[item.index] = rank
        self.emitters = self._emitters()
        self.shared_keys = {key for key, emitters in self.emitters.items() if len(emitters) > 1}
        self._telling_keys = {EXIT, *self.shared_keys, *filter(key_problem, self.emitters)}
        self.routers: dict[int, list[tuple[int, int]]] = {}  # source, and the route's position
        # Items that can end in the same ways share one model, which is worked out once.
        self.models: list[Item] = []
        self.model_of = [0]
        self._index_routes()

    def _emitters(self) -> dict[str, list[int]]:
        emitters: dict[str, list[int]] = {}
        for item in self.order:
            if item.emits or item.traits.is_command:
                for key in set(item.emitted_keys):
                    emitters.setdefault(key, []).append(item.index)
        return emitters

    def _index_routes(self) -> None:
        routers, models = self.routers, dict[object, int]()
        for item in self.items:
            shape: list[object] = [item.kind, item.done]
            # What a key is called makes no difference while only this item emits it.
            own = item.emits[0][0] if item.emits else None
            own = None if own in self._telling_keys else own
            for key, value in item.emits:
                shape.append((key == own or key, value))
            for position, route in enumerate(item.routes):
                routers.setdefault(route.target, []).append((item.index, position))
                shape.append((route.op, True, route.value) if route.key == own else route.when)
            model = models.setdefault(tuple(shape), len(models))
            if model == len(self.models):
                self.models.append(item)
            self.model_of.append(model)
