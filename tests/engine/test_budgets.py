"""A budget holds under --parallel, through a timeout, and on either client."""

import threading
from pathlib import Path

import pytest

from leopold_hooks.errors import InputError
from leopold_hooks.harness.claude_events import ClaudeReader
from leopold_hooks.harness.session import Reply, Request
from leopold_hooks.parsing.settings import convert_setting
from tests.support.agents import report
from tests.support.clients import on_both_clients, run_with
from tests.support.model import Shell
from tests.support.runs import state_file, ticks
from tests.support.scripted import Night

TOKENS_A_REPLY = 110


def never_done(_):
    return Shell("sleep 1")


def test_parallel_sessions_are_never_promised_the_same_dollar(box):
    def spend_it_all(request):
        return Reply(fault="budget", cost_usd=request.budget_usd + 0.1)

    box.plan("".join(f"- [ ] Work {n}\n" for n in range(4)))
    night = Night(box, {n: [spend_it_all] * 9 for n in range(1, 5)})

    assert night.run(parallel=4, budget_usd=10).reason == "budget_exceeded"
    assert 10 <= state_file(box)["spent_usd"] <= 10.4


def test_a_session_goes_on_with_a_larger_share_while_the_run_has_money(box):
    box.plan("- [ ] Work\n")
    used_up = Reply(fault="budget", cost_usd=2.5)
    night = Night(box, {1: [used_up] * 3})

    assert night.run(parallel=4, budget_usd=9, review=False).reason == "plan_complete"
    (session,) = night.sessions()
    assert [request.budget_usd for request in session.requests] == [2.25, 5, 4, 1.5]


@pytest.mark.clients
def test_claude_passes_its_dollars_by_no_more_than_a_reply_for_each_session(box):
    box.plan("- [ ] One\n- [ ] Two\n- [ ] Three\n")
    words = ("--parallel", "3", "--budget-usd", "0.004")
    model = run_with(box, "claude", lambda _: Shell("true"), *words, status=3)

    state = state_file(box)
    assert state["spent_tokens"] == TOKENS_A_REPLY * len(model.requests)
    assert 0.004 <= state["spent_usd"] <= 0.004 + 3 * state["spent_usd"] / len(model.requests)


@on_both_clients
def test_a_token_budget_stops_sessions_while_they_work(box, harness):
    box.plan("- [ ] One\n- [ ] Two\n")
    model = run_with(
        box, harness, never_done, "--parallel", "2", "--budget-tokens", "400", status=3
    )

    assert 400 <= TOKENS_A_REPLY * len(model.requests) <= 400 + 2 * TOKENS_A_REPLY
    assert state_file(box)["spent_tokens"] == TOKENS_A_REPLY * len(model.requests)
    assert (ticks(box), box.events("item_incomplete")) == ("--", [])
    assert "The budget of 400 tokens is spent" in model.done.stderr
    assert "--budget-tokens 400" in model.done.stderr


@pytest.mark.clients
def test_a_session_that_times_out_is_not_free(box):
    box.settings("max_failures: 1\nsession_timeout: 5s")
    box.plan("- [ ] Work\n")
    hang = threading.Event()
    run_with(box, "claude", [Shell("true"), lambda _: hang.wait(60) and report()], status=1)
    hang.set()

    (cost,) = box.events("cost")
    assert (cost["tokens"], cost["estimated"]) == (TOKENS_A_REPLY, False)
    assert cost["usd"] > 0


def test_a_client_that_neither_gave_nor_saved_its_cost_is_priced_by_its_tokens():
    reader = ClaudeReader(Request("", Path(), "write"))
    usage = {"input_tokens": 100_000, "output_tokens": 20_000}
    reader.hear(
        {"type": "assistant", "session_id": "id", "message": {"content": [], "usage": usage}}
    )

    reply = reader.reply("", 137)
    assert (reply.cost_usd, reply.tokens, reply.is_cost_estimated) == (
        pytest.approx(1),
        120_000,
        True,
    )


@pytest.mark.parametrize(
    ("usd", "input_tokens", "replies", "is_error", "spent"),
    [
        (0.5, 500, 3, False, (0.3, 300)),  # the totals are carried on
        (0.2, 200, 0, True, (0, 0)),  # likewise, and the launch failed at once
        (0.3, 300, 3, False, (0.3, 300)),  # each launch is counted by itself, as in 2.1.195
        (0.2, 200, 2, False, (0.2, 200)),
        (0.1, 100, 1, False, (0.1, 100)),
    ],
)
def test_a_resumed_launch_is_counted_once_by_either_kind_of_total(
    usd, input_tokens, replies, is_error, spent
):
    reader = ClaudeReader(Request("", Path(), "write", resume="id", totals=(0.2, 200)))
    for n in range(replies):
        message = {"id": f"msg_{n}", "content": [], "usage": {"input_tokens": 100}}
        reader.hear({"type": "assistant", "message": message})
    totals = {"total_cost_usd": usd, "modelUsage": {"model": {"inputTokens": input_tokens}}}
    reader.hear({"type": "result", "result": "Said.", "is_error": is_error, **totals})

    reply = reader.reply("", 0)
    assert (reply.cost_usd, reply.tokens) == pytest.approx(spent)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("500000", 500_000),
        ("500K", 500_000),
        ("2.5m", 2_500_000),
        ("1,000,000 tokens", 10**6),
        ("none", None),
    ],
)
def test_a_number_of_tokens_as_people_write_it(text, tokens):
    assert convert_setting("budget_tokens", text, "here") == tokens


@pytest.mark.parametrize("text", ["", "lots", "-5", "2,5m", "1.000", "9" * 400])
def test_what_is_no_number_of_tokens_is_refused(text):
    with pytest.raises(InputError, match="a number of tokens"):
        convert_setting("budget_tokens", text, "here")
