import json
import re

import pytest

from tests.support.agents import by_item, item_of, report
from tests.support.clients import connect, on_both_clients
from tests.support.in_session import claim, stop, token_in
from tests.support.model import ScriptedModel, Shell, Text, Write
from tests.support.runs import MIGRATION, staged, started, state_file, ticks

OPEN_CLIENT = {
    "claude": ["claude", "-p", "--output-format", "json"],
    "codex": [
        "codex",
        "exec",
        "--trust",
        "--dangerously-bypass-hook-trust",
        "-s",
        "workspace-write",
    ],
}


@on_both_clients
def test_a_persons_own_session_runs_the_items_in_the_drivers_order(box, harness):
    box.plan(MIGRATION)
    items = by_item(
        {
            1: [Shell("echo 'exit 0' > migrate.sh"), report()],
            3: [report(signals="migrated=true")],
            4: [Write(str(box.root / "edited.txt"), "x\n"), report()],
        }
    )

    def respond(conversation):
        return items(conversation) if conversation.step else Text(token_in(conversation.prompt))

    with ScriptedModel(respond) as model:
        connect(box, model)
        box.leopold("init", "--yes", "--no-pre-commit", "--harness", harness)
        box.run(*OPEN_CLIENT[harness], stdin=box.leopold("start", "--run").stdout)

    assert (started(box), ticks(box)) == ([1, 2, 3, 4, 6, 7], "xxxx-xx")
    assert (staged(box), state_file(box)["active"]) == (["migrate.sh"], False)
    assert len(model.conversations) == 1
    assert not (box.root / "edited.txt").exists()


@pytest.mark.clients
def test_a_gate_on_codex_gets_all_of_a_diff_that_a_stop_hook_cannot_carry(box):
    box.plan("- [ ] @tool seq -f 'line %g of the change' 600 > big\n- [ ] (after: 1) @gate Look\n")
    script = [
        lambda conversation: Text(token_in(conversation.prompt)),
        lambda conversation: Shell("cat " + re.search(r"^/.*md$", conversation.latest, re.M)[0]),
        report(),
    ]
    with ScriptedModel(script) as model:
        connect(box, model)
        box.leopold("init", "--yes", "--no-pre-commit", "--harness", "codex")
        box.run(*OPEN_CLIENT["codex"], stdin=box.leopold("start", "--run").stdout)

    assert "truncated" not in model.conversations[0].latest
    assert (model.results[0].count("of the change\n"), ticks(box)) == (600, "xx")


def test_another_window_is_never_continued(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    token = token_in(box.leopold("start", "--run").stdout)
    assert stop(box, report(), session="other") == {}
    assert item_of(stop(box, token)["reason"]) == 1
    assert stop(box, f"{token}\n{report().text}", session="other") == {}
    assert ticks(box) == "--"


def test_a_plain_start_continues_nobody(box):
    box.plan("- [ ] One\n")
    box.leopold("start")
    assert (stop(box, report()), state_file(box)["active"]) == ({}, True)
    box.leopold("stop")
    assert not state_file(box)["active"]


def test_a_red_check_goes_back_and_a_human_item_waits(box):
    box.settings("check: test ! -e broken\nautonomy: ask")
    box.plan("- [ ] One\n- [ ] @human Approve\n")
    claim(box)
    box.write("broken", "")
    assert "a check fails" in stop(box, report())["reason"]
    (box.root / "broken").rename(box.root / "mended")
    last = stop(box, report())
    assert "decision" not in last and "Item 2 waits for you" in last["systemMessage"]
    assert (ticks(box), staged(box)) == ("x-", ["mended"])


def test_turns_that_change_nothing_end_the_run(box):
    box.settings("max_no_progress: 3")
    box.plan("- [ ] One\n")
    claim(box)
    assert ["decision" in stop(box, "Hm.") for _ in range(4)] == [True, True, False, False]
    assert state_file(box)["stopped_reason"] == "no_progress"


def test_what_the_person_edits_after_stop_is_not_the_items(box):
    box.plan("- [ ] One\n")
    claim(box)
    box.write("theirs", "")
    box.leopold("stop")
    box.write("mine", "")
    claim(box)
    stop(box, report())
    assert staged(box) == ["theirs"]


@pytest.mark.parametrize("payload", ["", "[]", '{"cwd": 3}'])
def test_a_bad_payload_never_blocks(box, payload):
    box.plan("- [ ] One\n")
    claim(box)
    reply = json.loads(box.run("leopold-continue", stdin=payload).stdout or "{}")
    assert "decision" not in reply
    assert stop(box, "Hm.")["decision"] == "block"  # as a good one from the owner does
