"""The `decisions/1.0` contract: what may be asked, what comes back, and when to act on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeGuard

VERSION = "decisions/1.0"
QUESTION_TYPES = ("choice", "score", "noul")
FEWEST_OPTIONS = 2
MOST_OPTIONS = 255
MOST_LEVELS = 10
NOUL_OUTCOMES = ("true", "false")

Json = dict[str, Any]
Band = Literal["floor", "escalate", "act"]
#: Whether acting on an answer would raise or lower the scrutiny that something gets.
Direction = Literal["raise", "lower"] | None
Reason = Literal[
    "no_provider",
    "no_catalog",
    "validation",
    "auth",
    "rate_limit",
    "overloaded",
    "timeout",
    "transport",
    "malformed",
    "off_schema",
]


class DecisionError(Exception):
    """Why there is no answer. It never leaves `ask`, which turns it into a `Failure`."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True)
class Failure:
    reason: Reason
    detail: str


@dataclass(frozen=True)
class Thresholds:
    floor: float
    escalate: float
    act: float
    act_raise: float | None = None
    act_lower: float | None = None

    def band(self, certainty: float | None, direction: Direction = None) -> Band:
        if certainty is None or certainty < self.floor:
            return "floor"
        bar = {"raise": self.act_raise, "lower": self.act_lower, None: None}[direction]
        return "act" if certainty >= (self.act if bar is None else bar) else "escalate"


@dataclass(frozen=True)
class Question:
    id: str
    type: str
    instructions: object
    criteria: Any
    thresholds: Thresholds

    @property
    def options(self) -> Json:
        """Each possible outcome and its description, which may be `None`."""
        if self.type == "score":
            return {str(level): meaning for level, meaning in enumerate(self.criteria)}
        if self.type == "noul":
            return {outcome: (self.criteria or {}).get(outcome) for outcome in NOUL_OUTCOMES}
        return dict(self.criteria)

    @property
    def wording(self) -> str:
        """The question alone, without the guidance around it."""
        if isinstance(self.instructions, dict) and "question" in self.instructions:
            return as_text(self.instructions["question"])
        return as_text(self.instructions)


@dataclass(frozen=True)
class Answer:
    question: Question
    #: The option chosen, the score, or a noul's probability of yes.
    value: str | float
    probabilities: Mapping[str, float] = field(default_factory=dict)
    confidence: float | None = None
    #: The distribution was asserted, not measured.
    estimated: bool = False
    model: str = ""

    @property
    def certainty(self) -> float | None:
        if self.estimated:
            return None
        if self.question.type == "noul":
            return tidy(abs(float(self.value) - 0.5) * 2)
        return self.confidence

    def band(self, direction: Direction = None) -> Band:
        return self.question.thresholds.band(self.certainty, direction)


def tidy(number: float) -> float:
    """Without the rounding error that would put a value a hair under a bar that it equals."""
    return round(number, 9)


def confidence_of(peak: float, option_count: int) -> float:
    """1 with all the mass on one outcome, 0 with it spread evenly."""
    return tidy(min(1, max(0, (option_count * peak - 1) / (option_count - 1))))


def is_number(value: object) -> TypeGuard[float]:
    """Booleans and NaN are not."""
    return isinstance(value, int | float) and not isinstance(value, bool) and value == value


def as_text(content: object) -> str:
    """Structured instructions or criteria, for a reader that takes only strings."""
    if isinstance(content, dict):
        return "; ".join(f"{name}: {as_text(part)}" for name, part in content.items())
    if isinstance(content, list):
        return ", ".join(map(as_text, content))
    return "" if content is None else str(content)
