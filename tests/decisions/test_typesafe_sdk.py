"""The System One wire, checked against its maker's client."""

import os

import pytest
from typesafe_sdk import Choice, Noul, Score, TypeSafeClient

from leopold_hooks.decisions.ask import ask
from leopold_hooks.decisions.setup import CATALOGS
from tests.support.provider import MODEL, answers, choice, configure, noul, score, shipped_catalog

TYPES = {"choice": Choice, "score": Score, "noul": Noul}
STATE = {"command": "npm publish", "notes": ["ação", 1, None]}


def answer_each_question(body):
    def answer(question):
        if question["type"] == "choice":
            return choice(next(iter(question["criteria"])))
        return score(2.8) if question["type"] == "score" else noul(0.98)

    return answers(**{name: answer(question) for name, question in body["questions"].items()})


@pytest.mark.parametrize("catalog", CATALOGS)
def test_we_send_what_the_sdk_sends_and_read_what_it_reads(box, project, provider, catalog):
    os.environ["TYPESAFE_API_KEY"] = "test-key"
    configure(box, provider, catalog, auth_env="TYPESAFE_API_KEY")
    provider.script(answer_each_question)
    written = shipped_catalog(catalog)["questions"]
    typed = {name: TYPES[fields.pop("type")](**fields) for name, fields in written.items()}

    ours = ask(project.path("decisions"), catalog, list(written), STATE, fallback=None)
    with TypeSafeClient(base_url=provider.url, model=MODEL, compression=False) as client:
        theirs = client.system_one(STATE, typed)

    our_request, their_request = provider.requests
    assert (our_request.path, our_request.body) == (their_request.path, their_request.body)
    for header in ("authorization", "content-type", "accept"):
        assert our_request.headers[header] == their_request.headers[header]
    for name, answer in ours.answers.items():
        assert answer.value == getattr(theirs.answers[name], answer.question.type)
        assert answer.confidence == getattr(theirs.answers[name], "confidence", None)
