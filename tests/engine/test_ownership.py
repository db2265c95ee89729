"""Whose the lock and the run are, and which command goes on with a run."""

import re
import shlex

import pytest

from tests.support.agents import report
from tests.support.in_session import claim, stop
from tests.support.runs import running_driver, started, status, ticks, wait_for
from tests.support.scripted import Night


def hint(text, word="run"):
    return shlex.split(re.findall(rf"`leopold ({word}[^`]*)`", text)[-1])


def test_a_run_leaves_the_persons_lock_on(box):
    box.plan("- [ ] @tool true\n")
    box.leopold("start")
    box.leopold("run")
    assert status(box)["active"]
    assert "refused" in box.leopold("explain", "git commit -m x", status=None).stdout
    box.leopold("stop")
    assert not status(box)["active"]


def test_so_does_an_in_session_run(box):
    box.plan("- [ ] One\n")
    box.leopold("start")
    claim(box)
    stop(box, report())
    assert (ticks(box), status(box)["active"]) == ("x", True)
    assert stop(box, report()) == {}


def test_stop_takes_the_persons_lock_off_through_a_running_driver(box):
    box.plan("- [ ] @tool until [ -e .leopold/STOP ]; do sleep 0.05; done\n- [ ] @tool true\n")
    box.leopold("start")
    with running_driver(box) as driver:
        wait_for(lambda: started(box))
        box.leopold("stop")
        assert driver.wait() == 3
    assert not status(box)["active"]


def test_a_driver_does_not_take_the_item_of_an_open_session(box):
    box.plan("- [ ] One\n- [ ] @tool true\n")
    claim(box)
    assert "leopold stop" in box.leopold("run", status=1).stderr
    stop(box, report())
    assert (started(box), ticks(box)) == ([1, 2], "xx")


@pytest.mark.parametrize(("flags", "env"), [(["--ask"], {}), ([], {"LEOPOLD_AUTONOMY": "ask"})])
def test_the_hint_keeps_a_run_asking(box, flags, env):
    box.plan("- [ ] @human Ship?\n- [ ] (after: 1) @human Really?\n")
    assert hint(box.leopold("run", *flags, env=env, status=3).stderr) == ["run", "--ask"]
    assert hint(status(box)["next"]) == ["run", "--ask"]
    box.leopold(*hint(box.leopold("answer", "1").stdout), status=3)
    assert ticks(box) == "x-"


def test_a_reversal_names_its_own_plan(box, monkeypatch):
    monkeypatch.chdir(box.root)
    box.plan("- [ ] @tool touch wrong\n")
    box.write("other.md", "- [ ] @human Ship?\n- [ ] (after: 1) @human Really?\n")
    box.leopold("run", "--plan", "other.md", "--ask", status=3)
    box.leopold("answer", "1")
    Night(box, plan="other.md").run()
    reversals = re.findall("Reversal:.*", box.read(".leopold/DECISIONS.md"))
    assert [hint(line) for line in reversals] == [
        ["run", "--ask", "--plan", "other.md", "--redo", "1"],
        ["run", "--plan", "other.md", "--redo", "2"],
    ]
