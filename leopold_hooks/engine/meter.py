"""Counts a run's attempts and spend, and halts it at their limits."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from leopold_hooks.engine.stops import Halt, Stop
from leopold_hooks.parsing.settings import Settings

_SMALLEST_SHARE = 1e-6  # dollars


class Meter:
    """`on_count` hears of each change."""

    def __init__(
        self, settings: Settings, on_count: Callable[["Meter"], None] = lambda _: None
    ) -> None:
        self._settings = settings
        self._on_count = on_count
        self._lock = threading.Lock()
        self._shares: list[float] = []  # of the sessions that are running
        self.attempts = 0
        self.spent_usd = 0.0
        self.tokens = 0

    @property
    def is_out_of_tokens(self) -> bool:
        budget = self._settings.budget_tokens
        return budget is not None and self.tokens >= budget

    def raise_if_spent(self) -> None:
        budget = self._settings.budget_usd
        has_no_dollars = budget is not None and budget - self.spent_usd < _SMALLEST_SHARE
        if has_no_dollars or self.is_out_of_tokens:
            raise self.out_of_money()

    def out_of_money(self) -> Halt:
        if self.is_out_of_tokens:
            cause = f"{self._settings.budget_tokens:,} tokens is spent ({self.tokens:,})"
        else:
            cause = f"${self._settings.budget_usd:g} is spent (${self.spent_usd:.4g})"
        return Halt(Stop.OUT_OF_MONEY, f"The budget of {cause}.")

    @contextmanager
    def share(
        self, wait: Callable[[], None], costs_dollars: bool, wanted: float
    ) -> Iterator[float | None]:
        """Set aside the dollars that one launch may spend. It must count them before it is over.

        A client gives its cost only at its end, so no two are promised the same dollar. `wait` is
        called for as long as others hold all that is left. The share is an even one, or `wanted` if
        that is more, as far as the money goes.
        """
        self.raise_if_spent()
        if self._settings.budget_usd is None or not costs_dollars:
            yield None
            return
        while (share := self._take_share(self._settings.budget_usd, wanted)) is None:
            wait()
        try:
            yield share
        finally:
            with self._lock:
                self._shares.remove(share)

    def _take_share(self, budget: float, wanted: float) -> float | None:
        with self._lock:
            self.raise_if_spent()
            free = budget - self.spent_usd - sum(self._shares)
            if free < _SMALLEST_SHARE:
                return None
            even = budget / self._settings.parallel
            self._shares.append(min(free, max(even, wanted, _SMALLEST_SHARE)))
            return self._shares[-1]

    def raise_if_no_attempt_is_left(self) -> None:
        self.raise_if_spent()
        if self.attempts >= (limit := self._settings.max_iterations):
            raise Halt(Stop.OUT_OF_ATTEMPTS, f"max_iterations ({limit}) is reached.")

    def count_attempt(self) -> int:
        with self._lock:
            self.raise_if_no_attempt_is_left()
            self.attempts += 1
            self._on_count(self)
            return self.attempts

    def count_cost(self, usd: float | None, tokens: int) -> None:
        with self._lock:
            self.spent_usd = round(self.spent_usd + (usd or 0), 6)
            self.tokens += tokens
            self._on_count(self)
