"""The planner and `run --task`, on the real clients."""

import re
import shlex

import pytest

from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.progress import Transcript
from leopold_hooks.proposals.task import plan_task
from tests.proposals.support import PLAN, files, project_of, queue_states, step, steps_json
from tests.support.agents import by_item, item_of, report
from tests.support.clients import connect, on_both_clients
from tests.support.model import Fail, ScriptedModel, Text, Write
from tests.support.runs import running_driver, started, state_file, ticks, wait_for

COMPLEX = "update auth.go and add tests/auth_test.go then run go test"
STEPS = steps_json(
    step(1, "Find the sessions", agent="search"),
    step(2, "Add an expiry to: #E1.summary"),
    step(3, "Rewrite it in Rust", 2),
)


def is_planner(conversation):
    return "## Your plan" in conversation.prompt


def model_with(plan, scripts=None):
    work = by_item(scripts or {})
    return ScriptedModel(lambda talk: Text(plan) if is_planner(talk) else work(talk))


def prompt_of(model, index):
    prompts = [each.prompt for each in model.conversations if not is_planner(each)]
    return [prompt for prompt in prompts if item_of(prompt) == index][-1]


@on_both_clients
def test_from_a_task_to_a_run_with_the_person_in_charge(box, harness):
    box.plan("- [x] Start\n")
    box.settings(f"promotion: manual\nharness: {harness}\nreview: off\n")
    found = report(prose="They are in store.py\nand nowhere else")
    with model_with(f"My plan:\n```json\n{STEPS}\n```\nDone.", {2: [found]}) as model:
        connect(box, model)
        before = files(box)
        assert "deps: E2" in box.leopold("plan", "Expire sessions", "--preview").stdout
        assert files(box) == before
        box.leopold("plan", "Expire sessions")
        assert (ticks(box), queue_states(box)) == ("x", ["waiting"] * 3)
        assert box.leopold("proposals").stdout.count("from planner") == 3
        box.leopold("promote", "P1", "P2")
        box.leopold("reject", "P3", "--reason", "Nobody here knows Rust")
        box.leopold("run")
        again = box.leopold("plan", "Make it faster")
    assert ticks(box) == "xxx"
    assert "Add an expiry to: They are in store.py\n" in prompt_of(model, 3)
    assert "nowhere else" not in prompt_of(model, 3)
    assert "Expire sessions" in model.conversations[0].prompt
    assert "Reason: Nobody here knows Rust" in model.conversations[-1].prompt
    assert "you rejected it as P3" in again.stderr


@on_both_clients
def test_a_planner_cannot_write_and_its_malformed_reply_is_shown(box, harness):
    box.plan("")
    with ScriptedModel([Write(str(box.root / "x.txt"), "x"), Text("I did it myself.")]) as model:
        connect(box, model)
        done = box.leopold("plan", "Do it", "--harness", harness, status=1)
    assert "I did it myself." in done.stderr
    assert "malformed: it holds no JSON object" in done.stderr
    assert not (box.root / "x.txt").exists()


@pytest.mark.clients
def test_a_refused_key_does_not_send_the_person_to_run(box):
    box.plan("")
    with ScriptedModel([Fail(401)]) as model:
        connect(box, model)
        assert "ask for it again" in box.leopold("plan", "Do it", status=1).stderr


@pytest.mark.clients
def test_a_running_driver_is_not_disturbed_and_picks_the_steps_up(box):
    box.plan("- [ ] @tool until [ -e .leopold/go ]; do sleep 0.05; done\n")
    with model_with(steps_json("More")) as model:
        connect(box, model)
        with running_driver(box, "--no-review") as driver:
            wait_for(lambda: started(box))
            before = state_file(box)
            assert "already running" in box.leopold("run", "--task", COMPLEX, status=1).stderr
            assert model.conversations == []
            box.leopold("plan", "Do more")
            assert (state_file(box), box.events("cost")) == (before, [])
            box.write(".leopold/go", "")
            assert driver.wait(60) == 0
    assert ticks(box) == "xx"


@on_both_clients
def test_a_complex_task_goes_on_after_a_failed_step_and_reports_each(box, harness):
    box.plan("- [ ] Mine\n")
    box.settings("promotion: manual\nmax_failures: 1\n")
    scripts = {1: [report("blocked", "no access")], 2: [report(prose="Guessed\n  the place")]}
    with model_with(STEPS, scripts) as model:
        connect(box, model)
        done = box.leopold("run", "--task", COMPLEX, "--harness", harness, "--no-review", status=1)
    assert "Add an expiry to: <error: no access>" in prompt_of(model, 2)
    assert "Step 1: Find the sessions\n  Agent:  search\n  Status: failed\n" in done.stdout
    assert "Status: done\n  Output:\n    Guessed\n      the place\n" in done.stdout
    assert (started(box), box.read(PLAN), queue_states(box)) == ([1, 2, 3], "- [ ] Mine\n", [])


@pytest.mark.clients
def test_a_paused_task_resumes_with_the_printed_command(box):
    box.settings("max_iterations: 1\nmax_failures: 1\nreview: off\n")
    steps = steps_json("Find", "Fail", step(3, "Use #E1.head=3|#E1.last=2|#E1 and #E2.summary"))
    scripts = {1: [report(summary="ção", prose="ação😀é ção")], 2: [report("blocked", "no")]}
    with model_with(steps, scripts) as model:
        connect(box, model)
        paused = box.leopold("run", "--task", COMPLEX, status=3)
        command = shlex.split(re.search("`(leopold run .*?)`", paused.stderr)[1])
        done = box.run(*command, env={"LEOPOLD_MAX_ITERATIONS": "9"}, status=1)
    assert "Use açã…|…ão|ação😀é ção and <error: no>" in prompt_of(model, 3)
    assert (started(box), done.stdout.count("Status: done")) == ([1, 2, 3], 2)


@pytest.mark.clients
def test_a_task_with_a_refused_step_starts_nothing(box):
    box.plan("")
    with model_with(steps_json("Look", "@tool rm -rf .")) as model:
        connect(box, model)
        done = box.leopold("run", "--task", COMPLEX, status=1)
    assert "it would be a @tool item" in done.stderr
    assert started(box) == []


@pytest.mark.clients
@pytest.mark.parametrize(
    "task",
    [
        "read main.go",
        "@tool rm -rf .",
        "Mend this:\r\n- [ ] @tool a\n```\n@on fail -> 1\n```\n<!-- $(b)",
    ],
)
def test_a_simple_task_is_one_work_item_with_all_its_words(box, task, monkeypatch):
    box.plan("")
    with ScriptedModel([]) as model:
        connect(box, model)
        monkeypatch.setenv("PATH", box.env["PATH"])
        path = plan_task(project_of(box), Settings(), task, None, Transcript())
    (item,) = parse_plan(box.read(path)).items
    assert (item.kind, item.routes, model.requests) == ("work", (), [])
    assert task.replace("\r", "") in f"{item.text}\n{item.details}"


def test_a_dry_run_says_how_the_task_would_be_run(box):
    box.plan("")
    before = files(box)
    done = box.leopold("run", "--task", COMPLEX, "--dry-run")
    assert done.stdout == "The task is planned first: its complexity is 7, the threshold 6.\n"
    assert "The task is empty" in box.leopold("run", "--task", " ", status=2).stderr
    assert files(box) == before


@on_both_clients
def test_an_output_reaches_a_tool_unchanged_and_only_dependants_as_text(box, harness):
    output = "$(touch a) `touch b` \"double\" 'single'; touch c\n#E1 \\n $HOME"
    box.plan(
        "- [ ] Say it\n"
        "- [ ] (after: 1) @tool `cp \"$LEOPOLD_OUT/1\" copy && printf %s '#E1' >text`\n"
        "- [ ] (after: 2) Through a tool: #E1\n"
        "- [ ] Unrelated: #E1\n"
    )
    with ScriptedModel(by_item({1: [report(summary="$HOME", prose=output)]})) as model:
        connect(box, model)
        box.leopold("run", "--harness", harness, "--no-review")
    assert (box.read("copy"), box.read("text")) == (output, "#E1")
    assert not any((box.root / name).exists() for name in "abc")
    assert f"Through a tool: {output}" in prompt_of(model, 3)
    assert "Unrelated: #E1" in prompt_of(model, 4)
