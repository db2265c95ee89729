import math

import pytest

from tests.support.provider import HANG, Reply, completion, configure

ROUTE = "/v1/chat/completions"


def cut_off(content):
    return Reply({"choices": [{"finish_reason": "length", "message": {"content": content}}]})


@pytest.fixture(autouse=True)
def configured(box, project, provider):
    configure(box, provider, "triage", name="vercel", route=ROUTE)


def test_each_question_is_a_request_with_one_character_labels(provider, ask_triage):
    provider.script(
        completion("B", {"B": 0.6, " B": 0.12, "A": 0.08, "The": 0.2}),
        completion("3", {"3": 0.8, "2": 0.2}),
        completion("B", {"B": 0.99, "A": 0.01}),
    )
    result = ask_triage("kind", "severity", "needs_repro", state={"title": "Olá"})
    kind, severity, needs_repro = result.answers.values()
    assert (kind.value, kind.confidence, kind.model) == ("feature", 0.875, "served-model")
    assert kind.probabilities == {"bug": 0.1, "feature": 0.9, "question": 0, "docs": 0, "noise": 0}
    assert (severity.value, severity.confidence) == (2.8, pytest.approx(0.7333333))
    assert (needs_repro.value, needs_repro.confidence) == (0.01, None)

    bodies = [request.body for request in provider.requests]
    shapes = [body["response_format"]["json_schema"]["schema"] for body in bodies]
    labels = ["".join(shape["properties"]["answer"]["enum"]) for shape in shapes]
    assert labels == ["ABCDE", "0123", "AB"]
    system, user = bodies[0]["messages"]
    assert "B: feature - It asks for something new." in system["content"]
    assert user["content"] == '{"title": "Olá"}'
    assert (bodies[0]["temperature"], bodies[0]["top_logprobs"]) == (0, 20)


@pytest.mark.parametrize(
    ("tokens", "candidates"),
    [
        (('{"answer":', '"§', '"}'), {'"A': 0.9, '"B': 0.1}),
        (("{\n", ' "', "a", 'nswer": "', '§"}'), {'A"}': 0.9, "B": 0.1}),
    ],
)
def test_the_label_is_found_however_the_reply_is_split(provider, ask_triage, tokens, candidates):
    provider.script(completion("A", candidates, tokens))
    assert ask_triage("needs_repro").answers["needs_repro"].value == 0.9


@pytest.mark.parametrize("candidates", [None, {"A": 0.0007, "The": 0.9}, {"A": 0.49}])
def test_an_unmeasured_answer_is_kept_but_never_acted_on(provider, ask_triage, candidates):
    provider.script(completion("A", candidates))
    printed = ask_triage("kind", "needs_repro").as_json()
    assert printed["bands"] == {"kind": "floor", "needs_repro": "floor"}
    kind, needs_repro = printed["answers"].values()
    assert (kind["choice"], kind["estimated"], kind["confidence"]) == ("bug", True, None)
    assert (needs_repro["noul"], needs_repro["estimated"]) == (1, True)


@pytest.mark.parametrize(
    ("reply", "reason", "detail"),
    [
        (completion("Z"), "off_schema", 'The labels are A (true), B (false), and not "Z".'),
        (completion("A", tokens=["Sure! §"]), "malformed", "no chat completion"),
        (completion("A", {"A": math.nan}), "malformed", "A logprob is not a number."),
        (Reply({"choices": []}), "malformed", "no chat completion"),
        (Reply({"choices": [{"finish_reason": "error"}]}), "transport", "failed part-way"),
        (cut_off(None), "malformed", "used up max_tokens (24)"),
        (cut_off('{"answer": "'), "malformed", "used up max_tokens (24)"),
    ],
)
def test_failures(provider, ask_triage, reply, reason, detail):
    provider.script(reply)
    failure = ask_triage("needs_repro").failure
    assert failure.reason == reason
    assert detail in failure.detail


def test_one_deadline_covers_all_the_requests(provider, ask_triage):
    provider.script(HANG)
    result = ask_triage("kind", "severity", "needs_repro", timeout_ms=300)
    assert [failure.reason for failure in result.answers.values()] == ["timeout"] * 3
    assert len(provider.requests) <= 1


def test_the_gateways_differ_only_in_asking_openrouter_for_logprobs(box, provider, ask_triage):
    provider.script(completion("A", {"A": 0.9, "B": 0.1}))
    from_vercel = ask_triage("kind").answers
    configure(box, provider, name="openrouter", route=ROUTE)
    assert ask_triage("kind").answers == from_vercel
    to_vercel, to_openrouter = (request.body for request in provider.requests)
    assert to_openrouter == to_vercel | {"provider": {"require_parameters": True}}
