"""The one way in which code asks a model a typed question."""

import json
import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from leopold_hooks.decisions import chat, systemone
from leopold_hooks.decisions.catalog import load_catalog
from leopold_hooks.decisions.contract import Answer, DecisionError, Failure, Json, Question
from leopold_hooks.decisions.providers import NONE, Provider, Source, load_config
from leopold_hooks.decisions.result import Result, T
from leopold_hooks.parsing.secrets import MASK, mask_json, mask_secrets, secret_values
from leopold_hooks.parsing.text import one_line

if TYPE_CHECKING:
    from leopold_hooks.decisions.transport import Connection

_ATTEMPTS = 3
_LARGEST_STATE = 1 << 20  # characters; providers take about an eighth of that


def _pick(catalog: dict[str, Question], name: str, wanted: Sequence[str]) -> list[Question]:
    if unknown := [question for question in wanted if question not in catalog]:
        raise DecisionError("validation", f"{name}.json has no question {', '.join(unknown)}.")
    return [catalog[question] for question in dict.fromkeys(wanted)]


def _require_key(provider: Provider) -> None:
    if provider.auth_env and not provider.key:
        raise DecisionError("auth", f"{provider.auth_env} is not set.")
    if not (provider.key.isascii() and provider.key.isprintable()):
        raise DecisionError("auth", f"{provider.auth_env} holds characters that no key has.")


def _fit_to_send(state: object, provider: Provider) -> object:
    try:
        text = json.dumps(state, ensure_ascii=False, allow_nan=False)
        if len(text) <= _LARGEST_STATE:
            return mask_json(json.loads(text), [provider.key, *secret_values(os.environ)])
    except (TypeError, ValueError, RecursionError):
        raise DecisionError("validation", "The state cannot be written as JSON.") from None
    raise DecisionError("validation", f"The state is longer than {_LARGEST_STATE} characters.")


class _Call:
    """Gathers the answers and the events of one `ask`."""

    def __init__(self, name: str, source: Source) -> None:
        self.name, self.source = name, source
        self.key = ""
        self.started = time.monotonic()
        self.answers: dict[str, Answer | Failure] = {}
        self.events: list[Json] = []

    def _fit_to_show(self, text: str, width: int) -> str:
        """A server may echo the key, and may say anything at any length."""
        keyless = text.replace(self.key, MASK) if len(self.key) > len(MASK) else text
        return one_line(mask_secrets(keyless[: 10 * width]), width)

    def _log(self, event: str, **fields: object) -> None:
        self.events.append({"event": event, "provider": self.name, **fields, "source": self.source})

    def log_retry(self, attempt: int, delay_ms: int, status: int) -> None:
        self._log("decision_retry", attempt=attempt, delay_ms=delay_ms, status=status)

    def fail(self, names: Sequence[str], error: DecisionError) -> None:
        failure = Failure(error.reason, self._fit_to_show(str(error), 400))
        for name in names:
            if name not in self.answers:
                self.answers[name] = failure
                self._log("decision_failed", question=name, **vars(failure))

    def _accept(self, answer: Answer, model: str) -> None:
        answer = replace(answer, model=self._fit_to_show(model, 100))
        self.answers[answer.question.id] = answer
        self._log(
            "decision_answered",
            model=answer.model,
            question=answer.question.id,
            **({"probabilities": answer.probabilities} if answer.probabilities else {}),
            confidence=answer.confidence,
            certainty=answer.certainty,
            threshold_fired=answer.band(),
            elapsed_ms=round((time.monotonic() - self.started) * 1000),
        )

    def make(self, connection: "Connection", questions: list[Question], state: object) -> None:
        provider = connection.provider
        wire = chat if provider.speaks_chat else systemone
        self.key, self.started = provider.key, time.monotonic()
        self._log("decision_asked", model=provider.model, questions=[each.id for each in questions])
        for batch, body in wire.build_requests(provider, questions, state):
            reply = connection.post(body)
            # A gateway routes, so the model that answers need not be the one that was named.
            model = str(reply.get("model") or provider.model)
            for question in batch:
                try:
                    self._accept(wire.read_answer(reply, question), model)
                except DecisionError as error:
                    self.fail([question.id], error)


def ask(
    folder: str,
    catalog: str,
    questions: Sequence[str],
    state: object,
    *,
    fallback: T,
    provider: Provider | None = None,
    timeout_ms: int | None = None,
    deadline: float = math.inf,
) -> Result[T]:
    """Asks questions of a catalog in `folder` about `state`. It never raises and writes nothing.

    `timeout_ms` replaces the provider's own, and turns retries off. `deadline` is a
    `time.monotonic()` value that cuts the call short, whatever the timeout.
    """
    call = _Call(provider.name, "explicit") if provider else _Call(NONE, "none")
    try:
        if provider is None:
            config = load_config(folder)
            call = _Call(*config.choice)
            provider = config.provider()
        picked = _pick(load_catalog(folder, catalog, provider), catalog, questions)
        _require_key(provider)
        masked = _fit_to_send(state, provider)

        from leopold_hooks.decisions.transport import Connection  # requests is slow to load

        limit_ms, attempts = (timeout_ms, 1) if timeout_ms else (provider.timeout_ms, _ATTEMPTS)
        deadline = min(deadline, time.monotonic() + limit_ms / 1000)
        call.make(
            Connection(provider, limit_ms, deadline, attempts, call.log_retry), picked, masked
        )
    except DecisionError as error:
        call.fail(questions, error)
    except Exception as error:  # an optional opinion must not end a run, even through a bug of ours
        call.fail(questions, DecisionError("malformed", f"Unexpected {type(error).__name__}."))
    return Result(call.name, call.source, call.answers, call.events, fallback)
