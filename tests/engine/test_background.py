"""An item ends when its agent is done. A subagent is waited for, and a server is not."""

import os
import subprocess
import time

import pytest

from leopold_hooks.engine.reaper import marked_processes
from tests.support.agents import report
from tests.support.clients import run_with
from tests.support.in_session import claim, stop
from tests.support.model import Call, Shell, Text
from tests.support.model_wire import is_codex_subagent
from tests.support.runs import is_alive, staged, started, ticks, wait_for

SERVER = "echo $$ > ~/server; exec sleep 300"
SUBAGENT = {"id": "a1", "type": "subagent", "status": "running"}
SHELL = {"id": "b1", "type": "shell", "status": "running"}


def in_background(command):
    return Call("Bash", {"command": command, "run_in_background": True})


def once_there(path, turn):
    return lambda _: wait_for(lambda: path.exists() and path.read_text()) or turn


@pytest.fixture(autouse=True)
def one_item(box):
    box.settings("review: off\nmax_failures: 1\nsession_timeout: 100s")
    box.plan("- [ ] Work\n")


@pytest.mark.clients
def test_a_report_ends_the_item_and_its_server_and_the_session_can_go_on(box):
    box.settings("review: off\nmax_failures: 1\ncheck: test ! -e broken")
    watch = {"command": "sleep 300", "description": "watch", "timeout_ms": 300_000}
    script = [
        in_background(f"touch broken; {SERVER}"),
        Call("Monitor", watch),
        once_there(box.home / "server", report()),
        Shell("rm broken"),
        report(),
    ]
    model = run_with(box, "claude", script)

    assert ticks(box) == "x"
    assert not is_alive(int(box.read(box.home / "server")))
    assert [conversation.step for conversation in model.conversations] == [4]
    assert [event["tokens"] for event in box.events("cost")] == [330, 220]


@pytest.mark.clients
def test_an_agent_may_wait_for_its_command_before_it_reports(box):
    script = [in_background("sleep 1; touch built"), Text("I wait for the build."), report()]
    run_with(box, "claude", script)

    assert (staged(box), box.events("reminder")) == (["built"], [])


@pytest.mark.clients
def test_a_subagent_is_waited_for_and_the_report_outlasts_a_later_reply(box):
    delegate = Call("Agent", {"description": "help", "prompt": "Help.", "run_in_background": True})
    main = [in_background(SERVER), delegate, report(summary="all of it"), Text("It has ended too.")]
    helper = [Shell("sleep 1; touch helped"), Text("Helped.")]
    run_with(box, "claude", lambda c: (helper if c.prompt == "Help." else main).pop(0))

    assert (staged(box), box.events("reminder")) == (["helped"], [])
    assert box.events("item_done")[0]["summary"] == "all of it"


@pytest.mark.clients
def test_a_subagent_of_codex_is_waited_for_and_counted_once(box):
    box.settings("review: off\nmax_failures: 1\ncheck: test ! -e helped -o -e mended")
    answered = box.home / "answered"
    main = [
        Call("spawn_agent", {"task_name": "help", "message": "Help."}),
        lambda _: box.write(answered, "yes") and report(),
        Shell("touch mended"),
        report(),
    ]
    helper = [once_there(answered, Shell("sleep 0.5; touch helped")), Text("Helped.")]

    def respond(conversation):
        turn = (helper if is_codex_subagent(conversation.body) else main).pop(0)
        return turn(conversation) if callable(turn) else turn

    run_with(box, "codex", respond)

    assert staged(box) == ["helped", "mended"]
    assert [event["tokens"] for event in box.events("cost")] == [440, 220]


@pytest.mark.clients
def test_what_left_its_process_group_and_its_environment_ends_too(box):
    stubborn = (
        "setsid env -i sh -c 'trap \"\" TERM; echo $$ > pid; exec sleep 300' >/dev/null 2>&1 &"
    )
    script = [Shell(stubborn), once_there(box.root / "pid", report())]
    run_with(box, "claude", script)

    assert not is_alive(int(box.read("pid")))


def test_where_orphans_cannot_be_adopted_they_are_found_by_their_mark():
    mark = str(time.time_ns())
    with subprocess.Popen(["sleep", "60"], env=os.environ | {"LEOPOLD_REAPER": mark}) as stray:
        found = marked_processes(mark), marked_processes(mark[:-1])
        stray.kill()

    assert found == ([stray.pid], [])


def test_in_session_a_subagent_uses_no_attempt_and_a_server_holds_nothing_up(box):
    claim(box)
    for message in ("It is at work.", report(summary="all of it"), "Still at work."):
        assert stop(box, message, background_tasks=[SHELL, SUBAGENT]) == {}
    assert ticks(box) == "-"

    stop(box, "It has ended too.", background_tasks=[SHELL])
    assert (ticks(box), started(box), box.events("reminder")) == ("x", [1], [])
    assert box.events("item_done")[0]["summary"] == "all of it"
