"""Keeps what was asked and answered: events for the run, ledger rows for calibration."""

import os
from collections.abc import Collection

from leopold_hooks.decisions.contract import Answer
from leopold_hooks.decisions.result import Result, T
from leopold_hooks.parsing.secrets import masked_excerpt, secret_values
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.ledger import record_decision
from leopold_hooks.store.project import Project


def record(
    project: Project, consumer: str, result: Result[T], subject: str, acted: Collection[str]
) -> None:
    """`acted` names the questions whose answers changed what happened."""
    for event in result.events:
        log_event(project, **event)
    for name, answer in result.answers.items():
        if isinstance(answer, Answer):
            row = {
                "consumer": consumer,
                "question": name,
                "provider": result.provider,
                "model": answer.model,
                "confidence": answer.confidence,
                "certainty": answer.certainty,
                "band": answer.band(),
                "acted": name in acted,
                "answer": answer.value,
                "subject": masked_excerpt(subject, secret_values(os.environ)),
            }
            record_decision(project, row)
