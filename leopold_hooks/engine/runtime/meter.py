"""Counts attempts and spend, and halts the run at its limits."""

import threading

from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.store.events import log_event
from leopold_hooks.store.lock import update_state
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import STOP, has_token


class Meter:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings
        self._lock = threading.Lock()
        self.attempts = 0
        self.spent_usd = 0.0
        self.tokens = 0

    @property
    def budget_left(self) -> float | None:
        budget = self._settings.budget_usd
        return None if budget is None else budget - self.spent_usd

    def raise_if_stopped(self) -> None:
        if has_token(self._project, STOP):
            raise Halt(Stop.ASKED_TO_STOP, "Stopped as asked. `leopold run` goes on from here.")

    def raise_if_spent(self) -> None:
        if self.budget_left is not None and self.budget_left <= 0:
            raise self.out_of_money()

    def out_of_money(self) -> Halt:
        return Halt(
            Stop.OUT_OF_MONEY,
            f"The budget of ${self._settings.budget_usd:g} is spent (${self.spent_usd:.4g}). "
            "`leopold run` goes on from here, with the budget anew.",
        )

    def raise_if_no_attempt_is_left(self) -> None:
        self.raise_if_spent()
        if self.attempts >= self._settings.max_iterations:
            raise Halt(
                Stop.OUT_OF_ATTEMPTS,
                f"max_iterations ({self._settings.max_iterations}) is reached. "
                "`leopold run` goes on from here, and counts anew.",
            )

    def count_attempt(self) -> int:
        with self._lock:
            self.raise_if_no_attempt_is_left()
            self.attempts += 1
            update_state(self._project, iteration=self.attempts)
            return self.attempts

    def count_cost(self, usd: float | None, tokens: int) -> None:
        with self._lock:
            self.spent_usd += usd or 0
            self.tokens += tokens
            totals = {"spent_usd": round(self.spent_usd, 6), "spent_tokens": self.tokens}
            log_event(self._project, "cost", usd=usd, tokens=tokens, **totals)
            update_state(self._project, **totals)
