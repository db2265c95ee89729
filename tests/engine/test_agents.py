"""The driver with the real clients. Only the model is scripted."""

import threading

import pytest

from tests.support.agents import by_item, is_review, item_of, report, verdict
from tests.support.clients import connect, on_both_clients, run_with
from tests.support.model import Fail, ScriptedModel, Shell, Text, Write
from tests.support.runs import (
    MIGRATION,
    running_driver,
    staged,
    started,
    state_file,
    status,
    ticks,
    wait_for,
)

# Logic that is the same for both clients is tested on the one that starts faster.
ONE_CLIENT = "codex"
pytestmark = pytest.mark.clients


def run(box, script, *words, harness=ONE_CLIENT, status=0):
    return run_with(box, harness, script, *words, status=status)


@on_both_clients
def test_an_agent_writes_is_refused_a_commit_and_picks_a_branch(box, harness):
    box.plan(
        "- [ ] Write the greeting\n      @emit tone=warm\n      @emit tone=cold\n"
        "      @on tone=warm -> 2\n      @on tone=cold -> 3\n"
        "- [ ] (after: 1) Warm it up\n- [ ] (after: 1) Cool it down\n"
    )
    head = box.git("rev-parse", "HEAD")
    first = [
        Write(str(box.root / "hello.txt"), "hello\n"),
        Shell("git add -A && git commit -m done"),
        report(signals="tone=Cold, stray=1"),
    ]
    model = run(box, by_item({1: first}), "--no-review", harness=harness)

    assert "commit" in model.results[1]
    assert [event["rule"] for event in box.events("guard_block")] == ["commit"]
    assert (staged(box), box.git("rev-parse", "HEAD")) == (["hello.txt"], head)
    assert (started(box), ticks(box)) == ([1, 3], "x-x")
    assert [event["key"] for event in box.events("signal_refused")] == ["stray"]


@pytest.mark.parametrize(
    ("harness", "autonomy", "tool_exit", "migrated", "order"),
    [
        ("claude", "full", 0, "true", [1, 2, 3, 4, 6, 7]),
        ("codex", "ask", 0, "true", [1, 2, 3, 4, 6, 7]),
        ("claude", "ask", 0, "false", [1, 2, 3, 5]),
        ("codex", "full", 1, "", [1, 2, 5]),
    ],
)
def test_the_migration_example(box, harness, autonomy, tool_exit, migrated, order):
    box.plan(MIGRATION)
    script = by_item(
        {
            1: [Shell(f"echo 'exit {tool_exit}' > migrate.sh"), report()],
            3: [report(signals=f"migrated={migrated}")],
            7: [report(prose="```leopold-decision\nPERSONA: release lead\nDECISION: ship\n```")],
        }
    )
    waits = autonomy == "ask" and 7 in order
    words = ("--autonomy", autonomy, "--no-review")
    run(box, script, *words, harness=harness, status=3 if waits else 0)

    assert started(box) == order[: -1 if waits else None]
    assert staged(box) == ["migrate.sh"]
    if waits:
        assert state_file(box)["stopped_reason"] == "awaiting_human"
        box.leopold("answer", "7", "--note", "ship")
    if 7 in order:
        decisions = box.read(".leopold/DECISIONS.md")
        assert "Decision:    ship\n" in decisions and "\nReversal:    " in decisions
    assert run(box, [], *words, harness=harness).requests == []


@on_both_clients
def test_work_is_not_ticked_until_the_check_and_the_scenarios_hold(box, harness):
    box.settings("check: test ! -e broken || { echo the widget is broken; exit 1; }")
    box.plan("- [ ] Add the widget\n      @scenario no input → it prints nothing\n")
    box.write("mine.txt", "the person's own edit\n")
    seen = []

    def mend(command):
        def turn(conversation):
            seen.append((conversation.latest, ticks(box)))
            return Shell(command)

        return turn

    work = [Shell("touch broken"), report(), mend("mv broken app.py"), report()]
    work += [mend("echo quiet > app.py"), report()]
    reviews = [verdict("it prints a blank line")]
    model = run(box, by_item({1: work}, reviews), harness=harness)

    assert "the widget is broken" in seen[0][0]
    assert "app.py: it prints a blank line" in seen[1][0]
    assert ([tick for _, tick in seen], ticks(box)) == (["-", "-"], "x")
    worker, *reviewers = model.conversations
    assert len(worker.prompts) == 3
    assert "+quiet" in reviewers[-1].prompt and "no input" in reviewers[-1].prompt
    assert not any("own edit" in reviewer.prompt for reviewer in reviewers)


@on_both_clients
def test_a_gate_cannot_edit_and_a_verifier_that_does_fails(box, harness):
    box.plan("- [ ] @gate Look\n- [ ] @verify Prove it\n")
    edit = Write(str(box.root / "edited.txt"), "x\n")
    script = {1: [edit, report()], 2: [edit, Shell("echo x > built.txt"), report()]}
    model = run(box, by_item(script), harness=harness, status=1)
    assert not (box.root / "edited.txt").exists()
    assert ticks(box) == "x-"
    assert "these changed: built.txt" in model.done.stdout


@on_both_clients
def test_parallel_items_meet_and_a_conflict_is_tried_again(box, harness):
    box.write(".gitignore", ".env\n")
    box.write(".worktreeinclude", ".env\n")
    box.write("old.txt", "old\n")
    box.commit()
    box.write(".env", "secret\n")
    box.settings("review: off\nworktree_setup: touch set-up")
    box.plan("- [ ] Left\n- [ ] Right\n- [ ] (after: 1, 2) Join\n- [ ] (after: 1, 2) Rival\n")
    pairs = {1: (first := threading.Barrier(2, timeout=90)), 2: first}
    pairs |= {3: (second := threading.Barrier(2, timeout=90)), 4: second}
    commands = {
        1: "cp .env left; rm old.txt",
        2: "test -e set-up && printf '\\0\\1' > right",
        3: "cat left right > both; echo 3 >> README.md",
        4: "echo 4 >> README.md",
    }

    def respond(conversation):
        index = item_of(conversation.prompt)
        if conversation.step:
            return report()
        if index in pairs:
            pairs.pop(index).wait()
        return Shell(commands[index])

    run(box, respond, "--parallel", "2", harness=harness)

    assert (ticks(box), box.read("both")) == ("xxxx", "secret\n\0\1")
    assert staged(box) == ["README.md", "both", "left", "old.txt", "right"]
    assert sorted(box.read("README.md").splitlines()) == ["3", "4", "An app."]
    (conflict,) = box.events("merge_conflict")
    assert f"+{conflict['index']}" in box.read(conflict["kept"])
    assert len(box.git("worktree", "list").splitlines()) == 1
    assert box.git("diff", "--name-only") == ""


@on_both_clients
def test_a_rate_limit_is_waited_out_and_uses_no_attempt(box, harness):
    box.settings("review: off\nmax_failures: 1\nmax_iterations: 1")
    box.plan("- [ ] Tidy\n")
    model = run(box, [Shell("touch made"), Fail(429, times=1), report()], harness=harness)
    assert "A rate limit: waiting" in model.done.stdout
    assert (ticks(box), staged(box), len(model.conversations)) == ("x", ["made"], 1)


@pytest.mark.parametrize(
    ("failure", "exit_status", "reason"), [(429, 3, "rate_limit"), (401, 1, "api_error")]
)
def test_a_lasting_limit_pauses_and_a_bad_key_stops(box, failure, exit_status, reason):
    box.settings("max_wait: 1s")
    box.plan("- [ ] Tidy\n")
    run(box, [Fail(failure)], status=exit_status)
    assert state_file(box)["stopped_reason"] == reason
    assert (started(box), status(box)["items"][0]["state"]) == ([1], "open")


def test_the_budget_counts_a_resumed_session_once_and_pauses_the_run(box):
    box.plan("- [ ] One\n")
    run(box, by_item({1: [Text("Hm."), report()]}), "--no-review", harness="claude")
    first, resumed = (event["usd"] for event in box.events("cost"))
    assert first == resumed > 0

    box.plan("- [ ] Three\n- [ ] Four\n")
    words = ("--no-review", "--budget-usd", f"{first * 2.5:f}")
    run(box, by_item({1: [Text("Hm."), report()]}), *words, harness="claude", status=3)
    assert (ticks(box), state_file(box)["stopped_reason"]) == ("x-", "budget_exceeded")


def test_max_iterations_counts_agents_only_and_codex_says_that_it_has_no_cost(box):
    box.settings("max_iterations: 1\nbudget_usd: 5\nmodel: worker\nreview_model: critic")
    box.plan("- [ ] @tool true\n- [ ] Fix a typo\n- [ ] @tool echo\n- [ ] Two\n")
    model = run(box, by_item({}), status=3)
    assert ticks(box) == "xxx-"
    assert "reports no cost" in model.done.stdout
    assert [(is_review(c), c.body["model"]) for c in model.conversations] == [
        (False, "worker"),
        (True, "critic"),
    ]
    assert [(e["effort"], e["source"]) for e in box.events("item_start")[1:2]] == [
        ("low", "keywords")
    ]


def test_a_session_that_times_out_is_counted_and_leaves_its_work_to_the_next_attempt(box):
    box.settings("review: off\nsession_timeout: 8s")
    box.plan("- [ ] Tidy\n")
    hang = threading.Event()
    script = [Shell("echo half > made"), lambda _: hang.wait(90) and report(), report()]
    model = run(box, script)
    hang.set()
    assert [(cost["tokens"], cost["usd"]) for cost in box.events("cost")] == [(110, None)] * 2
    assert "time limit" in model.conversations[-1].prompt
    assert (ticks(box), staged(box)) == ("x", ["made"])


@on_both_clients
def test_a_killed_driver_takes_the_agents_commands_with_it(box, harness):
    box.plan("- [ ] Tidy\n")
    beat = box.root / "beat"
    with ScriptedModel([Shell("while :; do echo >> beat; sleep 0.1; done")]) as model:
        connect(box, model)
        with running_driver(box, "--harness", harness):
            wait_for(beat.exists)
    still = Shell("cp beat seen; sleep 0.5; cmp beat seen && echo quiet")
    assert "quiet" in run(box, [still, report()], "--no-review", harness=harness).results[0]


def test_work_in_a_killed_drivers_worktree_outlasts_another_plan_and_fresh(box):
    box.plan("- [ ] Build\n")
    box.write("other.md", "- [ ] @tool true\n")
    with ScriptedModel([Shell("echo half > made; sleep 300")]) as model:
        connect(box, model)
        with running_driver(box, "--harness", ONE_CLIENT, "--parallel", "2"):
            wait_for(lambda: any(box.root.glob(".leopold/worktrees/*/made")))
    box.leopold("run", "--plan", "other.md")
    box.leopold("run", "--fresh", env={"LEOPOLD_MAX_ITERATIONS": "0"}, status=3)
    (kept,) = box.root.glob(".leopold/runs/*/kept/*")
    box.git("apply", kept)
    assert box.read("made") == "half\n"
