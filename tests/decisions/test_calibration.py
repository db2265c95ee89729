import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leopold_hooks.decisions.calibration import propose_thresholds
from leopold_hooks.store.ledger import Entry, read_ledger, record_decision, record_outcome
from tests.support.provider import configure, ledger_rows


def entries(*groups, provider="jev"):
    """Each group is a count, a certainty, and whether those answers were right."""
    decision = {"question": "destructive", "provider": provider}
    return [
        Entry(decision | {"certainty": certainty}, {"correct": correct})
        for count, certainty, correct in groups
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("groups", "samples", "act", "reason"),
    [
        ([(29, 0.9, True)], 29, None, "Too few outcomes"),
        ([(29, 0.9, True), (5, 0.9, None), (5, None, True)], 29, None, "Too few outcomes"),
        ([(30, 0.9, True)], 30, 0.9, "All 30 answers"),
        ([(20, 0.9, True), (9, 0.7, True), (1, 0.6, False)], 30, 0.7, "All 29 answers"),
        ([(10, 0.8, True), (1, 0.8, False), (10, 0.8, True), (9, 0.9, True)], 30, 0.9, "All 9"),
        ([(29, 0.804, True), (1, 0.801, False)], 30, 0.81, "All 29"),
        ([(30, 0.55, True)], 30, 0.55, "All 30"),
        ([(30, 0.8500000000000001, True)], 30, 0.85, "All 30"),
        ([(29, 0.99, True), (1, 0.99, False)], 30, None, "No bar is safe"),
        ([(30, 0.2, False)], 30, None, "No bar is safe"),
    ],
)
def test_the_proposal_is_the_lowest_bar_with_no_miss_on_or_above_it(groups, samples, act, reason):
    (proposal,) = propose_thresholds(entries(*groups))
    assert (proposal.samples, proposal.act) == (samples, act)
    assert proposal.reason.startswith(reason)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.just(10), st.floats(0, 1), st.booleans()), min_size=3, max_size=8))
def test_no_proposed_bar_lets_a_known_miss_through(groups):
    (proposal,) = propose_thresholds(entries(*groups))
    if proposal.act is not None:
        assert all(correct for _, certainty, correct in groups if certainty >= proposal.act)


def test_providers_are_never_pooled():
    mixed = entries((20, 0.9, True)) + entries((20, 0.9, True), provider="vercel")
    assert [(each.provider, each.act) for each in propose_thresholds(mixed)] == [
        ("jev", None),
        ("vercel", None),
    ]


def test_a_torn_last_line_costs_only_itself_and_no_file_is_written(box, project, provider):
    configure(box, provider, "permission")
    for entry in entries((30, 0.75, True)):
        record_decision(project, entry.decision)
    *earlier, last = (entry.decision["id"] for entry in read_ledger(project))
    for decision_id in earlier:
        record_outcome(project, decision_id, True, "")
    ledger = box.root / ".leopold/decisions/ledger.jsonl"
    ledger.write_text(ledger.read_text() + f'{{"kind": "outcome", "id": "{last}", "corr')

    (proposal,) = json.loads(box.leopold("decisions", "calibrate", "--json").stdout)
    assert (proposal["samples"], proposal["act"]) == (29, None)

    box.leopold("decisions", "outcome", last, "right")
    box.commit()
    assert box.leopold("decisions", "calibrate").stdout.splitlines() == [
        "destructive (jev): 30 with an outcome, act is 0.6, proposed 0.75",
        "  All 30 answers of certainty 0.75 or more were right.",
    ]
    assert box.git("status", "--porcelain") == ""


def test_an_outcome_is_a_new_row_and_the_latest_counts(box, project, provider):
    configure(box, provider)
    record_decision(project, {"question": "q", "answer": 3, "band": "act", "subject": "rm\n-rf"})
    (decision,) = ledger_rows(box)
    listing = box.leopold("decisions", "outcome").stdout
    assert listing == f"{decision['id']}  q=3 (act, changed nothing)  rm -rf\n"

    record_outcome(project, decision["id"], True, "")
    box.leopold("decisions", "outcome", decision["id"], "wrong", "--note", "a dry run")
    assert ledger_rows(box)[0] == decision
    (entry,) = read_ledger(project)
    assert (entry.outcome["correct"], entry.outcome["note"]) == (False, "a dry run")
    assert "no decision x" in box.leopold("decisions", "outcome", "x", "right", status=2).stderr
