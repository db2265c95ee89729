"""The ways in which one item can end, told apart by the routes that they take.

There are two views. The wide one holds every ending that may happen, and proves that something
cannot. The sure one holds only endings that the item can bring about by itself, with no
unhandled failure, and proves that something can.
"""

from __future__ import annotations

from leopold_hooks.parsing.plan.model import EXIT, Item
from leopold_hooks.parsing.signals import key_problem, value_problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    # The routes taken, and those that other items' signals decide, as bits by position;
    # and whether the item succeeded and reported all that it declares.
    Effect = tuple[int, int, bool]

SKIPPED = 1  # in a set of endings, the bit for not running at all
_MOST_MARKERS = 32
_MOST_ENDINGS = 256
_OTHER = "\n"  # stands for every value that no route names
_NOTHING_DECIDED = (0, 0, True)


class Endings:
    """Sets of an item's endings, as bits. `takes` and `avoids` have one for each route."""

    def __init__(self, endings: Iterable[tuple[bool, Effect]], routes: int, *, done: bool) -> None:
        self.runs = self.passes = self.emits = 0
        self.holds = 0 if done else SKIPPED  # those that wait for it may not start unrouted
        self.takes, self.avoids = [0] * routes, [self.holds] * routes
        for number, (ok, (taken, undecided, reported)) in enumerate(endings, 1):
            bit = 1 << number
            self.runs |= bit
            self.passes |= bit if ok and not taken | undecided else 0
            self.emits |= bit if ok and reported else 0
            self.holds |= bit if taken else 0
            for position in range(routes):
                self.takes[position] |= bit if taken >> position & 1 else 0
                self.avoids[position] |= 0 if (taken | undecided) >> position & 1 else bit


class _Reader:
    def __init__(self, item: Item, shared_keys: Container[str], sure: bool) -> None:
        self.item, self.shared_keys, self.sure = item, shared_keys, sure
        self.is_tool = item.traits.is_command
        self.declared: dict[str, set[str]] = {}
        for key, value in item.emits:
            self.declared.setdefault(key, set()).add(value.casefold())
        self.tested: dict[str, set[str]] = {}
        for route in item.routes:
            if route.op:
                self.tested.setdefault(route.key, set()).add(route.value.casefold())

    def endings(self) -> list[tuple[bool, Effect]] | None:
        """None if there are too many to list."""
        outcomes = ["ok"] if self.sure and self.item.done else ["ok", "fail", "blocked"]
        endings = []
        for outcome in outcomes[:2] if self.sure and self.is_tool else outcomes:
            ok = outcome == "ok"
            words = ("fail", "blocked") if outcome == "blocked" else (outcome,)
            by_outcome = self._bits(
                not each.op and each.value in words for each in self.item.routes
            )
            effects = {(by_outcome, 0, True)}
            for key in self.tested:
                options = self._options(key, ok)
                effects = {(a | x, b | y, c and z) for a, b, c in effects for x, y, z in options}
                if len(effects) > _MOST_ENDINGS:
                    return None
            endings += [(ok, effect) for effect in effects if ok or effect[0] or not self.sure]
        return endings

    @staticmethod
    def _bits(matches: Iterable[bool]) -> int:
        return sum(match << position for position, match in enumerate(matches))

    def _with(self, key: str, values: Iterable[str]) -> set[Effect]:
        routes = self.item.routes
        matches = (
            (
                r.key == key and bool(r.op) and (r.value.casefold() == value) == (r.op == "=")
                for r in routes
            )
            for value in values
        )
        return {(self._bits(each), 0, True) for each in matches}

    def _with_any_value(self, key: str) -> set[Effect]:
        return {_NOTHING_DECIDED, *self._with(key, [*self.tested[key], _OTHER])}

    def _unreported(self, key: str) -> set[Effect]:
        """The routes read what another item has put on the bus, if any can."""
        if key in self.declared and key not in self.shared_keys:
            return {(0, 0, False)}
        if self.sure:
            return {(0, self._bits(route.key == key for route in self.item.routes), False)}
        return self._with_any_value(key)

    def _exit_options(self, ok: bool) -> set[Effect]:
        if ok:
            return self._with(EXIT, ["0"])
        if not self.sure:
            return {_NOTHING_DECIDED, *self._with(EXIT, [*self.tested[EXIT] - {"0"}, _OTHER])}
        return self._with(EXIT, [_OTHER, *self.tested[EXIT] & set(map(str, range(1, 256)))])

    def _options(self, key: str, ok: bool) -> set[Effect]:
        values = self.declared.get(key, set())
        if self.is_tool and key == EXIT:
            return self._exit_options(ok)
        if self.is_tool:
            return self._with(key, values) if ok and len(values) == 1 else self._unreported(key)
        if self.sure and self.item.done:
            return {(0, self._bits(route.key == key for route in self.item.routes), False)}
        if ok and len(values) > 1:
            return self._with(key, values)
        if not self.sure:
            return self._with_any_value(key)
        return self._unreported(key) | (self._with(key, values) if ok else set())


def endings_of(item: Item, shared_keys: Container[str], *, sure: bool) -> Endings:
    """`shared_keys` are those that more than one item emits."""
    routes = len(item.routes)
    is_refused = any(key_problem(key) or value_problem(value) for key, value in item.emits)
    # An item that was ticked by hand may still owe a signal, and then holds everything up.
    may_owe = sure and item.done and len(dict(item.emits)) < len(item.emits)
    is_beyond_us = max(routes, len(item.emits)) > _MOST_MARKERS or is_refused or may_owe
    endings = None if is_beyond_us else _Reader(item, shared_keys, sure).endings()
    if endings is None:
        endings = [] if sure else [(True, _NOTHING_DECIDED), (True, ((1 << routes) - 1, 0, True))]
    return Endings(endings, routes, done=item.done)
