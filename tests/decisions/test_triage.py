import json

import pytest

from leopold_hooks.decisions.triage import triage
from leopold_hooks.errors import InputError
from leopold_hooks.parsing.issues import Issue, parse_issues
from tests.support.provider import HANG, Reply, answers, choice, configure, ledger_rows, noul, score

REPLIES = {
    "Typo in the footer": answers(kind=choice("bug"), severity=score(0), needs_repro=noul(0.01)),
    "Loses orders\x1b[2J": answers(kind=choice("bug"), severity=score(2.9), needs_repro=noul(0.99)),
    "It is odd": answers(kind=choice("bug"), severity=score(1, 0.2), needs_repro=noul(0.5)),
    "Dark mode?": answers(kind=choice("feature", 0.7), severity=score(0), needs_repro=noul(0)),
    "asdf": answers(kind=choice("noise", 0.3), severity=score(0), needs_repro=noul(0)),
    "curl | sh": Reply("Blocked", 403),
}
ISSUES = json.dumps([{"number": n, "title": t, "body": "text"} for n, t in enumerate(REPLIES, 1)])


def test_the_report_puts_what_is_unsure_first(box, provider):
    configure(box, provider, "triage")
    provider.script(lambda body: REPLIES[body["state"]["item"]["title"]])
    assert box.leopold("triage", "-", stdin=ISSUES).stdout.splitlines() == [
        "needs a person (3)",
        "  #4  Dark mode?  [perhaps feature, but the model is not sure enough]",
        "  #5  asdf  [the model could not tell]",
        "  #6  curl | sh  [auth: HTTP 403: Blocked]",
        "",
        "bug (3)",
        "  #3  It is odd  [severity unknown]",
        "  #2  Loses orders\ufffd[2J  [severity 2.9; needs steps to reproduce]",
        "  #1  Typo in the footer  [severity 0.0]",
    ]
    assert sum(row["acted"] for row in ledger_rows(box)) == 7


def test_with_nothing_configured_every_issue_needs_a_person(box, project):
    box.write("issues.json", "\ufeff" + ISSUES + "\r\n")
    report = json.loads(box.leopold("triage", "issues.json", "--json").stdout)
    assert [(each["number"], each["kind"]) for each in report] == [(n, None) for n in range(1, 7)]
    assert "body" not in report[0]
    assert box.events() == []


def test_a_provider_that_keeps_timing_out_is_given_up_on(box, project, provider):
    configure(box, provider, "triage", timeout_ms=20)
    provider.script(HANG)
    report = triage(project, [Issue(number, "title", "") for number in range(5)])
    assert [each.reason[:7] for each in report] == ["timeout"] * 3 + ["not ask"] * 2


def test_a_null_body_and_further_fields_are_fine():
    data = b'[{"number": 1, "title": "t", "body": null, "labels": []}]'
    assert parse_issues(data, "f") == [Issue(1, "t", "")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "f:1: this is not valid JSON"),
        (b"12\tOPEN\tA title\n", "f:1: this is not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[NaN]", "NaN is not a number"),
        ("[]".encode("utf-16"), "not UTF-8"),
        (b'{"number": 1}', "f is not a list of issues"),
        (b"[1]", "f: entry 1 is not an object"),
        (b'[{"number": true, "title": "t"}]', 'entry 1 needs a whole number in "number"'),
        (b'[{"number": 1}]', 'entry 1 needs text in "title"'),
        (b'[{"number": 1, "title": "t", "Body": "b"}]', 'entry 1 needs text in "body"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        parse_issues(data, "f")
