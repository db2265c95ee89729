"""The chat-completions wire: a distribution read from the logprobs of a one-character label.

Option names would not do: `needs_review` and `needs_repro` begin with the same token.
"""

import json
import math
import re
import string
from collections.abc import Iterator, Sequence
from typing import Any

from leopold_hooks.decisions.contract import (
    Answer,
    DecisionError,
    Json,
    Question,
    as_text,
    confidence_of,
    is_number,
    tidy,
)
from leopold_hooks.decisions.providers import Provider

_LABELS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+="
# Some servers take logprobs before the schema applies. With less than this share on the labels,
# the model wanted to say something else, and their proportions mean nothing.
_LEAST_MASS = 0.5
_MAX_TOKENS = 24
_OUT_OF_TOKENS = (
    f"The model used up max_tokens ({_MAX_TOKENS}) before it had answered. A reasoning model "
    "spends them on thought: choose a model that answers at once."
)
_BEFORE_THE_LABEL = re.compile(r'"answer"\s*:\s*"')
_AROUND_A_LABEL = ' \t\n"{}:'


def _options_by_label(question: Question) -> dict[str, str]:
    labels = string.digits if question.type == "score" else _LABELS
    return dict(zip(labels, question.options, strict=False))


def _prompt(question: Question) -> str:
    lines = [as_text(question.instructions), "", "The possible answers:"]
    meanings, options = question.options, _options_by_label(question)
    for label, option in options.items():
        parts = ["" if question.type == "score" else option, as_text(meanings[option])]
        lines.append(f"{label}: {' - '.join(filter(None, parts))}")
    # Shown only a placeholder, a small model puts its mass on words instead of labels.
    replies = " or ".join(json.dumps({"answer": label}) for label in options)
    return "\n".join([*lines, "", f"Judge the next message. Reply with exactly one of: {replies}"])


def _body(provider: Provider, question: Question, state: object) -> Json:
    shape = {
        "type": "object",
        "properties": {"answer": {"type": "string", "enum": list(_options_by_label(question))}},
        "required": ["answer"],
        "additionalProperties": False,
    }
    subject = state if isinstance(state, str) else json.dumps(state, ensure_ascii=False)
    body = {
        "model": provider.model,
        "messages": [
            {"role": "system", "content": _prompt(question)},
            {"role": "user", "content": subject},
        ],
        "temperature": 0,
        "max_tokens": _MAX_TOKENS,
        "logprobs": True,
        "top_logprobs": 20,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "decision", "strict": True, "schema": shape},
        },
    }
    if provider.name == "openrouter":
        # Otherwise it may route to a host that drops `logprobs` without a word.
        body["provider"] = {"require_parameters": True}
    return body


def build_requests(
    provider: Provider, questions: Sequence[Question], state: object
) -> Iterator[tuple[Sequence[Question], Json]]:
    for question in questions:
        yield [question], _body(provider, question, state)


def _candidates_for_the_label(tokens: list[Json]) -> list[Json]:
    """What else the model might have written in place of the token that holds the label."""
    before = _BEFORE_THE_LABEL.search("".join(token["token"] for token in tokens))
    position = before.end() if before else 0
    for token in tokens:
        position -= len(token["token"])
        if position < 0:
            return list(token.get("top_logprobs") or [])
    return []


def _measure(logprobs: Any, options: dict[str, str]) -> dict[str, float] | None:
    mass = dict.fromkeys(options.values(), 0.0)
    for candidate in _candidates_for_the_label((logprobs or {}).get("content") or []):
        if not is_number(candidate["logprob"]):
            raise DecisionError("malformed", "A logprob is not a number.")
        if (label := candidate["token"].strip(_AROUND_A_LABEL)) in options:
            mass[options[label]] += math.exp(min(0, candidate["logprob"]))
    total = sum(mass.values())
    if total < _LEAST_MASS:
        return None
    return {option: tidy(share / total) for option, share in mass.items()}


def _read_choice(choice: Json, question: Question) -> Answer:
    if choice.get("finish_reason") == "error":
        cause = as_text(choice.get("error"))
        raise DecisionError("transport", f"The model failed part-way. {cause}")
    if choice.get("finish_reason") == "length" and "}" not in (
        choice["message"].get("content") or ""
    ):
        raise DecisionError("malformed", _OUT_OF_TOKENS)
    options = _options_by_label(question)
    label = str(json.loads(choice["message"]["content"])["answer"])
    if label not in options:
        allowed = ", ".join(f"{known} ({option})" for known, option in options.items())
        raise DecisionError("off_schema", f'The labels are {allowed}, and not "{label}".')

    measured = _measure(choice.get("logprobs"), options)
    shares = measured or {option: float(known == label) for known, option in options.items()}
    if question.type == "noul":
        return Answer(question, shares["true"], estimated=not measured)
    value: str | float
    if question.type == "choice":
        value, peak = options[label], shares[options[label]]
    else:
        value = tidy(sum(int(level) * share for level, share in shares.items()))
        peak = max(shares.values())
    confidence = confidence_of(peak, len(shares)) if measured else None
    return Answer(question, value, shares, confidence, estimated=not measured)


def read_answer(reply: Json, question: Question) -> Answer:
    try:
        return _read_choice(reply["choices"][0], question)
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise DecisionError("malformed", "The reply is no chat completion of an answer.") from None
