"""Turns a catalog file into questions, or says all that is wrong with it."""

import os
from collections.abc import Iterator
from typing import cast

from leopold_hooks.decisions import schema
from leopold_hooks.decisions.contract import DecisionError, Json, Question, Thresholds
from leopold_hooks.decisions.providers import MOST_CHAT_OPTIONS, Provider
from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import document_path, read_document


def _threshold_problems(catalog: Json) -> Iterator[str]:
    for name in catalog["questions"]:
        if name not in catalog["thresholds"]:
            yield f"thresholds.{name} is missing. Every question needs floor, escalate and act."
    for name, bars in catalog["thresholds"].items():
        if name not in catalog["questions"]:
            yield f"thresholds.{name} is an orphan: no question has that id."
        if not bars["floor"] <= bars["escalate"] <= bars["act"]:
            yield f"thresholds.{name} must keep floor <= escalate <= act."


def _provider_problems(catalog: Json, provider: Provider) -> Iterator[str]:
    """A threshold is a claim about one model's probabilities, so it never carries to another."""
    chosen_for = catalog.get("thresholds_for")
    remedy = f'Choose thresholds for it, then set "thresholds_for": "{provider.name}".'
    if chosen_for and chosen_for != provider.name:
        yield f"thresholds_for names {chosen_for}, but the provider is {provider.name}. {remedy}"
    elif not chosen_for and not provider.calibrated:
        yield f"thresholds_for is missing, and {provider.name} is uncalibrated. {remedy}"
    most = provider.max_options
    if provider.speaks_chat:
        most = min(most, MOST_CHAT_OPTIONS)
    for name, question in catalog["questions"].items():
        if question["type"] == "choice" and (count := len(question["criteria"])) > most:
            yield f"questions.{name} has {count} options, and {provider.name} takes at most {most}."


def catalog_problems(document: object, provider: Provider | None) -> list[str]:
    if problems := schema.schema_problems(schema.CATALOG, document):
        return problems
    catalog = cast(Json, document)
    problems += _threshold_problems(catalog)
    if provider:
        problems += _provider_problems(catalog, provider)
    return [one_line(problem) for problem in problems]


def _question(catalog: Json, name: str) -> Question:
    question, bars = catalog["questions"][name], catalog["thresholds"][name]
    thresholds = Thresholds(**{bar: bars.get(bar) for bar in schema.THRESHOLDS["properties"]})
    criteria = question.get("criteria")
    return Question(name, question["type"], question["instructions"], criteria, thresholds)


def load_catalog(folder: str, name: str, provider: Provider | None) -> dict[str, Question]:
    path = document_path(folder, name)
    try:
        document = read_document(path)
    except InputError as error:
        raise DecisionError("no_catalog", str(error)) from None
    if problems := catalog_problems(document, provider):
        raise DecisionError("validation", f"{os.path.basename(path)}: {' '.join(problems)}")
    catalog = cast(Json, document)
    return {question: _question(catalog, question) for question in catalog["questions"]}
