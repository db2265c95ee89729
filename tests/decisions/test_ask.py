import math
import os
import time
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leopold_hooks.decisions import chat, systemone
from leopold_hooks.decisions.ask import ask
from leopold_hooks.decisions.contract import DecisionError, Question, Thresholds
from leopold_hooks.decisions.providers import parse_provider
from tests.support.provider import (
    MISBEHAVIOURS,
    MODEL,
    TRICKLE_BODY,
    Reply,
    answers,
    choice,
    configure,
    noul,
    score,
    write_document,
)

ALL = ("kind", "severity", "needs_repro")
GOOD = answers(kind=choice("bug"), severity=score(2), needs_repro=noul(0.02))
KEY = "canary/0123456789"


@pytest.fixture(autouse=True)
def configured(box, project, provider):
    configure(box, provider, "triage")


def retry_delays(result):
    return [event["delay_ms"] for event in result.events if event["event"] == "decision_retry"]


def test_all_questions_go_in_one_request(provider, ask_triage):
    provider.script(GOOD)
    result = ask_triage(*ALL)
    assert result.usable
    assert result.choice("kind") == "bug"
    assert result.score("severity") == 2
    assert result.noul("needs_repro") is False
    assert [event["event"] for event in result.events] == [
        "decision_asked",
        *["decision_answered"] * 3,
    ]
    (request,) = provider.requests
    assert "authorization" not in request.headers


def test_the_fallback_is_required(project):
    with pytest.raises(TypeError, match="fallback"):
        ask(project.path("decisions"), "triage", ALL, {})


def test_one_weak_answer_makes_the_result_unusable(provider, ask_triage):
    provider.script(answers(kind=choice("bug", 0.7), severity=score(2)))
    result = ask_triage(*ALL)
    assert result.bands == {"kind": "escalate", "severity": "act", "needs_repro": "floor"}
    assert (result.usable, result.choice("kind"), result.fallback) == (False, None, "by hand")


@pytest.mark.parametrize(
    ("fields", "confidence"),
    [
        ({"probabilities": {"bug": 0.9, "docs": 0.11}}, 0.875),
        ({"probabilities": {"bug": 0.9, "docs": 0.1}, "confidence": 0.6}, 0.6),
        ({"probabilities": {"bug": 0.1, "docs": 0.9}}, 0),
        ({}, None),
    ],
)
def test_confidence_is_the_providers_or_else_derived(provider, ask_triage, fields, confidence):
    provider.script(answers(kind={"type": "choice", "choice": "bug", **fields}))
    assert ask_triage("kind").answers["kind"].confidence == confidence


@pytest.mark.parametrize(
    ("question", "answer", "reason"),
    [
        ("kind", choice("chore"), "off_schema"),
        ("kind", choice("bug") | {"probabilities": {"chore": 1}}, "off_schema"),
        ("kind", choice("bug") | {"probabilities": {"bug": 1, "docs": 1}}, "malformed"),
        ("kind", choice("bug") | {"choice": None}, "malformed"),
        ("kind", choice("bug", 7), "off_schema"),
        ("kind", choice("bug", math.nan), "malformed"),
        ("kind", noul(1), "malformed"),
        ("severity", score(3) | {"score": 3.5}, "off_schema"),
        ("severity", score(3) | {"score": math.nan}, "malformed"),
        ("severity", score(3) | {"score": "3"}, "malformed"),
        ("needs_repro", noul(-0.1), "off_schema"),
        ("needs_repro", noul(math.inf), "off_schema"),
        ("needs_repro", noul(True), "malformed"),
        ("needs_repro", None, "malformed"),
    ],
)
def test_an_impossible_answer_is_a_failure(provider, ask_triage, question, answer, reason):
    provider.script(answers(**{question: answer}))
    result = ask_triage(question)
    assert (result.failure.reason, result.bands) == (reason, {question: "floor"})


@pytest.mark.parametrize(("turn", "reason"), MISBEHAVIOURS.values(), ids=MISBEHAVIOURS)
def test_a_misbehaving_provider_is_a_failure(provider, ask_triage, turn, reason):
    provider.script(turn)
    result = ask_triage(*ALL, timeout_ms=200 if reason == "timeout" else 30_000)
    failed = [event for event in result.events if event["event"] == "decision_failed"]
    assert [(event["question"], event["reason"]) for event in failed] == [(q, reason) for q in ALL]
    assert result.failure.detail.isprintable()


def test_a_late_reply_is_hung_up_on(provider, ask_triage):
    provider.script(TRICKLE_BODY)
    assert ask_triage("kind", timeout_ms=500).failure.detail == "No answer within 500 ms."
    assert provider.was_hung_up_on.wait(30)


@pytest.mark.parametrize(
    ("reply", "reason", "detail"),
    [
        (Reply({"message": "too long"}, 400), "validation", "HTTP 400: too long"),
        (
            Reply({"detail": [{"loc": ["state"], "msg": "required", "input": "private"}]}, 422),
            "validation",
            "HTTP 422: state, required",
        ),
        (Reply("<h1>Blocked</h1> by a rule", 403), "auth", "HTTP 403: Blocked by a rule"),
        (Reply({"error": {"message": "no credit"}}, 402), "transport", "HTTP 402: no credit"),
        (Reply("", 503), "overloaded", "HTTP 503: no message"),
        (Reply({"detail": "busy"}, 529), "overloaded", "HTTP 529: busy"),
        (Reply("", 307, {"Location": "/elsewhere"}), "transport", "HTTP 307: no message"),
        (
            Reply({"error": {"type": "upstream", "message": "down"}}),
            "transport",
            "HTTP 200 with an error: upstream, down",
        ),
        (Reply([]), "malformed", "The reply is not a JSON object."),
        (Reply("[" * 100_000), "malformed", "The reply is not a JSON object."),
        (Reply(" " * 5_000_000), "malformed", "The reply is larger than 4 MiB."),
    ],
)
def test_a_refusal_reports_what_the_server_said(provider, ask_triage, reply, reason, detail):
    provider.script(reply)
    failure = ask_triage("kind", timeout_ms=30_000).failure
    assert (failure.reason, failure.detail, len(provider.requests)) == (reason, detail, 1)


def test_a_server_that_is_down(provider, ask_triage):
    provider.__exit__()
    failure = ask_triage("kind").failure
    assert failure.reason == "transport"
    assert "Connection refused" in failure.detail


@pytest.mark.parametrize(
    ("headers", "delay"),
    [
        ({}, 250),
        ({"retry-after": "0.02"}, 20),
        ({"retry-after": "60", "retry-after-ms": "10"}, 10),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "nan"}, 250),
    ],
)
def test_a_busy_provider_is_tried_again_when_it_says(provider, ask_triage, headers, delay):
    provider.script(Reply("", 429, headers), GOOD)
    result = ask_triage(*ALL)
    assert (result.usable, retry_delays(result)) == (True, [delay])


def test_three_attempts_with_a_doubling_delay(provider, ask_triage):
    provider.script(Reply("", 529))
    result = ask_triage("kind")
    assert (result.failure.reason, retry_delays(result)) == ("overloaded", [250, 500])
    assert len(provider.requests) == 3


def test_a_delay_past_the_deadline_is_not_waited_for(provider, ask_triage):
    provider.script(Reply("", 429, {"retry-after": formatdate(time.time() + 600, usegmt=True)}))
    result = ask_triage("kind")
    assert (result.failure.reason, retry_delays(result)) == ("rate_limit", [])


@pytest.mark.parametrize(
    ("name", "text", "reason", "detail"),
    [
        ("config", None, "no_provider", "No provider is chosen"),
        ("config", '{"provider": "none"}', "no_provider", "No provider is chosen"),
        ("config", '{"provider": "jev"}', "no_provider", 'no descriptor for "jev"'),
        ("config", '{\n\n"provider": jev\n}', "no_provider", "config.json:3: this is not valid"),
        ("config", '{"Provider": "jev"}', "no_provider", "Did you mean provider?"),
        ("config", '{"provider": "a", "providers": {"a": 1}}', "validation", "providers.a must be"),
        ("triage", None, "no_catalog", "There is no triage.json"),
        ("triage", '{"version": 1, "version": 2}', "no_catalog", '"version" is given twice'),
        ("triage", "{}", "validation", "triage.json: version is missing."),
    ],
)
def test_a_setup_fault_engages_no_provider(box, provider, ask_triage, name, text, reason, detail):
    path = box.write(f".leopold/decisions/{name}.json", text or "")
    if text is None:
        path.unlink()
    result = ask_triage("kind", "severity")
    assert result.failure.reason == reason
    assert detail in result.failure.detail
    assert [event["event"] for event in result.events] == ["decision_failed"] * 2
    assert provider.requests == []


@pytest.mark.parametrize(
    ("question", "state", "detail"),
    [
        ("colour", "", "triage.json has no question colour."),
        ("kind", {1, 2}, "The state cannot be written as JSON."),
        ("kind", "x" * 2**20, "The state is longer than 1048576 characters."),
    ],
    ids=["question", "type", "size"],
)
def test_a_wrong_call_is_a_failure_too(ask_triage, question, state, detail):
    failure = ask_triage(question, state=state).failure
    assert (failure.reason, failure.detail) == ("validation", detail)


def test_explicit_outranks_config_which_outranks_the_environment(box, provider, ask_triage):
    def chosen(**options):
        result = ask_triage("kind", **options)
        return result.provider, result.source, result.usable

    provider.script(GOOD)
    descriptor = {"endpoint": provider.url, "model": MODEL, "calibrated": True}
    os.environ["LEOPOLD_DECISIONS_PROVIDER"] = "generic"
    assert chosen(provider=parse_provider("mine", descriptor)) == ("mine", "explicit", True)
    assert chosen() == ("jev", "config", True)
    write_document(box, "config", {"providers": {"generic": descriptor}})
    assert chosen() == ("generic", "env", True)
    del os.environ["LEOPOLD_DECISIONS_PROVIDER"]
    assert chosen() == ("none", "none", False)


def test_the_key_goes_in_its_header_and_nowhere_else(box, provider, ask_triage):
    configure(box, provider, auth_env="ODD_NAME")
    assert ask_triage("kind").failure.detail == "ODD_NAME is not set."
    os.environ["ODD_NAME"] = f"{KEY}\nmore"
    assert ask_triage("kind").failure.detail == "ODD_NAME holds characters that no key has."

    os.environ |= {"ODD_NAME": f"{KEY}\n", "HTTP_PROXY": provider.url}
    (box.home / ".netrc").write_text("default login other password other\n")
    echoes = [Reply({"error": f"{KEY} is wrong"}, 401), answers(kind=choice(KEY))]
    provider.script(*echoes, Reply(GOOD.body | {"model": KEY}))
    results = [ask_triage("kind", state=f"it prints {KEY}") for _ in range(3)]
    assert results[0].failure.detail == "HTTP 401 for ODD_NAME: *** is wrong"
    assert KEY not in repr(results)
    for request in provider.requests:
        assert request.headers["authorization"] == f"Bearer {KEY}"
        assert (request.path, request.body["state"]) == ("/v1/systemone", "it prints ***")


def test_criteria_are_flattened_for_a_server_that_wants_strings(box, provider, ask_triage):
    configure(box, provider, string_criteria=True)
    criteria = {"a": {"what": "first", "not": ["b", "c"]}, "b": None}
    questions = {"q": {"type": "choice", "instructions": "Which?", "criteria": criteria}}
    bars = {"q": {"floor": 0, "escalate": 0, "act": 0}}
    catalog = {"version": "decisions/1.0", "questions": questions, "thresholds": bars}
    write_document(box, "triage", catalog)
    ask_triage("q")
    sent = provider.requests[0].body["questions"]["q"]["criteria"]
    assert sent == {"a": "what: first; not: b, c", "b": "b"}


WORDS = st.sampled_from(["0", "1", "A", "choice", "score", "noul", "probabilities", "confidence"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.sampled_from(["choice", "score", "noul"]), st.dictionaries(WORDS, JUNK), JUNK, JUNK)
def test_any_reply_gives_a_sound_answer_or_a_failure(kind, fields, token, logprob):
    criteria = {"choice": {"0": None, "1": None}, "score": ["a", "b"], "noul": None}[kind]
    question = Question("q", kind, "?", criteria, Thresholds(0, 0, 0))
    tokens = [{"token": "A", "top_logprobs": [{"token": token, "logprob": logprob}]}]
    completion = {"message": {"content": '{"answer": "A"}'}, "logprobs": {"content": tokens}}
    reply = {"answers": {"q": fields | {"type": kind}}, "choices": [completion]}
    for wire in (systemone, chat):
        try:
            answer = wire.read_answer(reply, question)
        except DecisionError:
            continue
        assert 0 <= float(answer.value) <= 1
        assert 0 <= (answer.certainty or 0) <= 1
