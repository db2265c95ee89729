"""The System One wire: typed questions in one request, typed answers in the reply."""

from collections.abc import Iterator, Sequence

from leopold_hooks.decisions.contract import (
    Answer,
    DecisionError,
    Json,
    Question,
    as_text,
    confidence_of,
    is_number,
)
from leopold_hooks.decisions.providers import Provider

_ROUNDING = 0.01  # probabilities come with two decimals, so their sum drifts with their number


def _question_body(question: Question, provider: Provider) -> Json:
    body = {"type": question.type, "instructions": question.instructions}
    if question.criteria is None:
        return body
    if not provider.string_criteria:
        return body | {"criteria": question.criteria}
    texts = {name: as_text(meaning) or name for name, meaning in question.options.items()}
    return body | {"criteria": list(texts.values()) if question.type == "score" else texts}


def build_requests(
    provider: Provider, questions: Sequence[Question], state: object
) -> Iterator[tuple[Sequence[Question], Json]]:
    bodies = {question.id: _question_body(question, provider) for question in questions}
    yield questions, {"state": state, "model": provider.model, "questions": bodies}


def _number(value: object, name: str, most: int = 1) -> float:
    if not is_number(value):
        raise DecisionError("malformed", f"The answer's {name} is not a number.")
    if not 0 <= value <= most:
        raise DecisionError("off_schema", f"The answer's {name} is outside 0 to {most}.")
    return value


def _option(value: object, question: Question) -> str:
    if not isinstance(value, str):
        raise DecisionError("malformed", "The answer names no option.")
    if value not in question.options:
        allowed = ", ".join(question.options)
        raise DecisionError("off_schema", f'The options are {allowed}, and not "{value}".')
    return value


def _distribution(reported: object, question: Question) -> dict[str, float]:
    if not isinstance(reported, dict):
        raise DecisionError("malformed", "The answer's probabilities are not an object.")
    shares = {_option(name, question): _number(p, "probability") for name, p in reported.items()}
    if sum(shares.values()) > 1 + _ROUNDING * len(shares):
        raise DecisionError("malformed", "The answer's probabilities add up to more than 1.")
    return shares


def read_answer(reply: Json, question: Question) -> Answer:
    answers = reply.get("answers")
    answer = answers.get(question.id) if isinstance(answers, dict) else None
    if not isinstance(answer, dict) or answer.get("type") != question.type:
        raise DecisionError("malformed", f"The reply has no {question.type} for {question.id}.")
    estimated = answer.get("estimated") is True
    if question.type == "noul":
        return Answer(question, _number(answer.get("noul"), "noul"), estimated=estimated)

    count = len(question.options)
    shares = _distribution(answer.get("probabilities") or {}, question)
    value: str | float
    if question.type == "choice":
        value = _option(answer.get("choice"), question)
        peak = shares.get(value, 0)  # mass on another option is no support for this one
    else:
        value = _number(answer.get("score"), "score", count - 1)
        peak = max(shares.values(), default=0)
    if answer.get("confidence") is not None:
        confidence = _number(answer["confidence"], "confidence")
        return Answer(question, value, shares, confidence, estimated)
    return Answer(
        question, value, shares, confidence_of(peak, count) if shares else None, estimated
    )
