"""What `ask` returns. Its accessors give an answer only when code may act on it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from leopold_hooks.decisions.contract import Answer, Band, Direction, Failure, Json
from leopold_hooks.decisions.providers import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    provider: str
    source: Source
    answers: dict[str, Answer | Failure]
    #: For the caller to log; `ask` writes nothing.
    events: list[Json]
    #: What the caller does without a model.
    fallback: T

    @property
    def bands(self) -> dict[str, Band]:
        return {
            name: answer.band() if isinstance(answer, Answer) else "floor"
            for name, answer in self.answers.items()
        }

    @property
    def usable(self) -> bool:
        return set(self.bands.values()) == {"act"}

    @property
    def failure(self) -> Failure | None:
        return next((each for each in self.answers.values() if isinstance(each, Failure)), None)

    @property
    def credit(self) -> str:
        """`provider/model`, with the model that did the work."""
        models = [each.model for each in self.answers.values() if isinstance(each, Answer)]
        return "/".join([self.provider, *models[:1]])

    def _confident(self, name: str, kind: str, direction: Direction) -> str | float | None:
        answer = self.answers[name]
        if isinstance(answer, Failure) or answer.question.type != kind:
            return None
        return answer.value if answer.band(direction) == "act" else None

    def choice(self, name: str, direction: Direction = None) -> str | None:
        value = self._confident(name, "choice", direction)
        return None if value is None else str(value)

    def score(self, name: str, direction: Direction = None) -> float | None:
        value = self._confident(name, "score", direction)
        return None if value is None else float(value)

    def noul(self, name: str, direction: Direction = None) -> bool | None:
        value = self._confident(name, "noul", direction)
        return None if value is None or value == 0.5 else float(value) > 0.5

    def _answer_json(self, answer: Answer | Failure) -> Json:
        if isinstance(answer, Failure):
            return {"ok": False, "provider": self.provider, **vars(answer)}
        kind = answer.question.type
        fields = {"ok": True, "type": kind, "provider": self.provider, "model": answer.model}
        fields |= {kind: answer.value, "confidence": answer.confidence}
        if kind != "noul":
            fields["probabilities"] = answer.probabilities
        if kind == "score":
            fields["legend"] = answer.question.options
        if answer.estimated:
            fields["estimated"] = True
        return fields

    def as_json(self) -> Json:
        return {
            "provider": self.provider,
            "source": self.source,
            "usable": self.usable,
            "answers": {name: self._answer_json(answer) for name, answer in self.answers.items()},
            "bands": self.bands,
            "events": self.events,
        }
