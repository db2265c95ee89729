import pytest
from jsonschema import Draft202012Validator

from leopold_hooks.decisions import schema
from leopold_hooks.decisions.catalog import catalog_problems
from leopold_hooks.decisions.contract import (
    Answer,
    DecisionError,
    Question,
    Thresholds,
    confidence_of,
)
from leopold_hooks.decisions.providers import SHIPPED, parse_provider
from leopold_hooks.decisions.setup import CATALOGS
from tests.support.provider import shipped_catalog

BARS = {"floor": 0.5, "escalate": 0.65, "act": 0.85}
JEV = parse_provider("jev", SHIPPED["jev"])
GATEWAY = parse_provider("openrouter", SHIPPED["openrouter"] | {"model": "a/b"})


def catalog(bars=BARS, **question):
    questions = {"risk": {"type": "noul", "instructions": "Risky?", **question}}
    return {"version": "decisions/1.0", "questions": questions, "thresholds": {"risk": bars}}


def options(count):
    return dict.fromkeys(map(str, range(count)))


@pytest.mark.parametrize(
    ("certainty", "direction", "band"),
    [
        (None, None, "floor"),
        (0.49, "raise", "floor"),
        (0.5, None, "escalate"),
        (0.84, None, "escalate"),
        (0.85, None, "act"),
        (0.64, "raise", "escalate"),
        (0.65, "raise", "act"),
        (0.9, "lower", "escalate"),
        (0.95, "lower", "act"),
    ],
)
def test_bands(certainty, direction, band):
    assert Thresholds(**BARS, act_raise=0.65, act_lower=0.95).band(certainty, direction) == band


def test_without_the_pair_both_directions_use_act():
    bands = [Thresholds(**BARS).band(c, way) for way in ("raise", "lower") for c in (0.84, 0.85)]
    assert bands == ["escalate", "act", "escalate", "act"]


@pytest.mark.parametrize(
    ("noul", "certainty", "band"),
    [(0.5, 0, "floor"), (0.925, 0.85, "act"), (0.075, 0.85, "act"), (0.2, 0.6, "escalate")],
)
def test_a_nouls_certainty_is_its_distance_from_a_coin_toss(noul, certainty, band):
    answer = Answer(Question("q", "noul", "?", None, Thresholds(**BARS)), noul)
    assert (answer.certainty, answer.band(), answer.confidence) == (certainty, band, None)


def test_an_estimated_answer_clears_no_floor():
    answer = Answer(Question("q", "noul", "?", None, Thresholds(0, 0, 0)), 1, estimated=True)
    assert (answer.certainty, answer.band()) == (None, "floor")


def test_derived_confidence():
    assert [confidence_of(peak, 4) for peak in (1, 0.625, 0.25, 0.1)] == [1, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        (catalog(type="box"), 'questions.risk.type must be "choice" or "score" or "noul".'),
        (catalog(instructions=" "), "questions.risk.instructions must be text or structure"),
        (catalog(type="choice"), "questions.risk.criteria is missing."),
        (catalog(type="choice", criteria=options(1)), "questions.risk.criteria must be an object"),
        (catalog(type="choice", criteria=options(256)), "of 2 to 255 options"),
        (catalog(type="score", criteria=["a"]), "questions.risk.criteria must be a list of 2 to"),
        (catalog(type="score", criteria=["a"] * 11), "2 to 10 levels"),
        (catalog(type="score", criteria=["a", 1]), "questions.risk.criteria.1 must be text"),
        (catalog(criteria={"yes": "a"}), 'no keys but "true" and "false"'),
        (catalog(critera={}), "questions.risk.critera is not a field. Did you mean criteria?"),
        (catalog({"floor": 0.5, "act": 1}), "thresholds.risk.escalate is missing."),
        (catalog(BARS | {"act": 85}), "thresholds.risk.act must be a number from 0 to 1."),
        (catalog(BARS | {"act": True}), "thresholds.risk.act must be a number"),
        (catalog(BARS | {"act_lower": "0.9"}), "thresholds.risk.act_lower must be a number"),
        (catalog(BARS | {"act_rise": 0.6}), "Did you mean act_raise?"),
        (catalog(BARS | {"floor": 0.7}), "thresholds.risk must keep floor <= escalate <= act."),
        (catalog() | {"thresholds": {}}, "thresholds.risk is missing."),
        (catalog() | {"questions": {}}, "thresholds.risk is an orphan"),
        (catalog() | {"version": "decisions/2.0"}, 'version must be "decisions/1.0".'),
        (catalog() | {"questions": {"risk": None}}, "questions.risk must be an object"),
        (catalog() | {"thresholds_for": "vercel"}, "names vercel, but the provider is jev"),
        ([], "the file must be an object"),
    ],
)
def test_each_fault_is_named_once_with_its_question(document, problem):
    (found,) = catalog_problems(document, JEV)
    assert problem in found


@pytest.mark.parametrize(
    "document",
    [
        catalog(type="choice", criteria=options(255)),
        catalog(type="score", criteria=[{"what": "a"}] * 10, instructions={"question": "?"}),
        catalog(criteria={"true": {"what": "a"}}),
        catalog() | {"thresholds_for": "jev", "_thresholds_for": "x", "owner": "platform team"},
        *map(shipped_catalog, CATALOGS),
    ],
)
def test_valid_catalogs(document):
    assert catalog_problems(document, JEV) == []


def test_an_uncalibrated_provider_needs_thresholds_of_its_own():
    (problem,) = catalog_problems(catalog(), GATEWAY)
    assert '"thresholds_for": "openrouter"' in problem
    assert catalog_problems(catalog() | {"thresholds_for": "openrouter"}, GATEWAY) == []


def test_a_provider_may_take_fewer_options():
    document = catalog(type="choice", criteria=options(65)) | {"thresholds_for": "openrouter"}
    assert catalog_problems(document, GATEWAY) == [
        "questions.risk has 65 options, and openrouter takes at most 64."
    ]


@pytest.mark.parametrize("derived", [schema.CATALOG, schema.CONFIG, schema.DESCRIPTOR])
def test_the_schemas_are_valid_json_schema(derived):
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(derived)


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({}, "calibrated"),
        ({"calibration_source": "operator-declared"}, "calibrated (operator-declared, unverified)"),
        ({"calibrated": False}, "UNCALIBRATED — thresholds not portable"),
    ],
)
def test_calibration_labels(fields, label):
    assert parse_provider("jev", SHIPPED["jev"] | fields).label == label


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        *(
            ({"model": alias}, "moving alias")
            for alias in ("jev-latest", "jev-2-preview", "jev-Stable", "nimble:latest", "a/jev")
        ),
        ({"model": ""}, "providers.jev.model must be the name of a pinned model"),
        ({"endpoint": "http://example.invalid/v1/systemone"}, "must be an https URL"),
        ({"endpoint": "http://localhost.example.invalid/v1/systemone"}, "must be an https URL"),
        ({"endpoint": "localhost:11434/v1/systemone"}, "must be an https URL"),
        ({"endpoint": "https://a:hunter2@example.invalid/"}, "must hold no credentials"),
        ({"auth_env": None}, "Only a loopback endpoint may go without a key"),
        ({"auth_env": "sk-hunter2"}, "never the key itself"),
        ({"max_state_tokens": 0}, "max_state_tokens must be a whole number above 0"),
        ({"calibrated": "false"}, "calibrated must be true or false"),
    ],
)
def test_descriptor_faults(fields, problem):
    with pytest.raises(DecisionError, match=problem) as raised:
        parse_provider("jev", SHIPPED["jev"] | fields)
    assert raised.value.reason == "validation"
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "endpoint", "model", "speaks_chat"),
    [
        ("ollama", "http://localhost:11434/v1/systemone", "nimble", False),
        ("llama", "http://[::1]:8080/v1/chat/completions", "smol-preview", True),
        ("openrouter", "http://127.0.0.1/api/v1/systemone", "typesafe/jev-1.13", False),
        ("vercel", "http://127.0.0.1", "a/b-latest", True),
    ],
)
def test_the_endpoint_picks_the_wire(name, endpoint, model, speaks_chat):
    assert parse_provider(name, {"endpoint": endpoint, "model": model}).speaks_chat is speaks_chat
