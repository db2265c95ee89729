"""How often a decision provider was asked, how often in vain, and how long it took."""

from collections import Counter, deque
from statistics import median

from leopold_hooks.store.files import Json
from leopold_hooks.watch.fields import Event, number, text, texts

_LATENCIES_KEPT = 1000


class Meters:
    def __init__(self) -> None:
        self._calls = self._questions = self._fallbacks = 0
        self._unanswered: Counter[str] = Counter()
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)

    def asked(self, event: Event) -> None:
        questions = texts(event, "questions")
        self._calls += 1
        self._questions += len(questions)
        self._unanswered.update(questions)

    def answered(self, event: Event) -> None:
        self._close(event, fell_back=event.get("threshold_fired") == "floor")
        if (elapsed := number(event, "elapsed_ms")) is not None:
            self._latencies.append(elapsed)

    def failed(self, event: Event) -> None:
        self._close(event, fell_back=True)

    def _close(self, event: Event, *, fell_back: bool) -> None:
        """With no provider set up, a question fails without being asked. That is no fallback."""
        question = text(event, "question")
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
