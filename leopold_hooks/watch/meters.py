"""How often a decision provider was asked, how often in vain, and how long it took."""

from collections import Counter, deque
from collections.abc import Mapping
from statistics import median

from leopold_hooks.store.files import Json
from leopold_hooks.store.logged import Logged

_LATENCIES_KEPT = 1000


class Meters:
    """Of the latest run."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._calls = self._questions = self._fallbacks = 0
        self._unanswered: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)

    def add(self, row: Mapping[str, object]) -> None:
        match row.get("event"):
            case "run_start":
                self._reset()
            case "decision_asked":
                self._asked(Logged(row))
            case "decision_answered":
                self._answered(Logged(row))
            case "decision_failed":
                self._close(Logged(row), fell_back=True)

    def _asked(self, event: Logged) -> None:
        questions = event.lines("questions")
        self._calls += 1
        self._questions += len(questions)
        self._unanswered.update(questions)

    def _answered(self, event: Logged) -> None:
        self._close(event, fell_back=event.word("threshold_fired") == "floor")
        if (elapsed := event.number("elapsed_ms")) is not None:
            self._latencies.append(elapsed)

    def _close(self, event: Logged, *, fell_back: bool) -> None:
        """With no provider set up, a question fails without being asked. That is no fallback."""
        question = event.word("question")
        if self._unanswered[question]:
            self._unanswered[question] -= 1
            self._fallbacks += fell_back

    def reading(self) -> Json | None:
        """None if nothing was asked: zeros would say that decisions ran and did nothing."""
        if not self._calls:
            return None
        return {
            "calls": self._calls,
            "fallback_rate": self._fallbacks / max(self._questions, 1),
            "median_ms": median(self._latencies) if self._latencies else None,
        }
