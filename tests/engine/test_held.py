"""A held command, from the agent that issues it to the person's list. `npm` is a stand-in."""

import json

import pytest

from tests.support.agents import by_item, report
from tests.support.clients import connect, on_both_clients
from tests.support.in_session import claim, stop
from tests.support.model import ScriptedModel, Shell
from tests.support.runs import status
from tests.support.scripted import Night

PLAN = """\
- [ ] Prepare the release
- [ ] (after: 1) Publish it
      @allow npm publish
- [ ] (after: 2) @tool npm publish --tag tool
"""


@pytest.fixture(autouse=True)
def planned(box):
    npm = box.home / "bin/npm"
    npm.parent.mkdir()
    npm.write_text(f'#!/bin/sh\necho "$@" >> {box.root}/ran.log\n')
    npm.chmod(0o755)
    box.env["PATH"] = f"{npm.parent}:{box.env['PATH']}"
    box.write(".gitignore", "ran.log\n")
    box.write("web/package.json", "{}\n")
    box.plan(PLAN)
    box.settings("external: hold\nreview: off\n")
    box.commit()


@on_both_clients
def test_it_does_not_run_and_is_listed_until_an_item_allows_it(box, harness):
    held, npm = "cd web && npm publish --tag first", box.home / "bin/npm"
    # By its whole path too, since a login shell may reorder the PATH.
    held = held.replace("npm", str(npm))
    items = {1: [Shell(held), report()], 2: [Shell(f"{npm} publish --tag allowed"), report()]}
    with ScriptedModel(by_item(items)) as model:
        connect(box, model)
        printed = box.leopold("run", "--harness", harness).stdout

    assert box.read("ran.log") == "publish --tag allowed\npublish --tag tool\n"
    assert "scored 3 of 3" in model.conversations[0].results[0]
    [listed] = status(box)["held"]
    assert (listed["command"], listed["folder"], listed["item"]) == (held, str(box.root), 1)
    assert held in printed
    assert "`external` is off" not in printed


def test_in_a_session_allow_holds_for_its_own_item_and_session_alone(box):
    def is_held(session="mine"):
        call = {
            "session_id": session,
            "tool_name": "Bash",
            "tool_input": {"command": "npm publish"},
        }
        return "(external)" in box.run("leopold-guard", stdin=json.dumps(call)).stdout

    box.plan(PLAN.replace("@tool npm publish --tag tool", "Announce it"))
    claim(box)
    assert is_held()
    stop(box, report())
    assert (is_held(), is_held("another window")) == (False, True)
    stop(box, report())
    assert is_held()


@pytest.mark.parametrize(
    ("setting", "said"), [("hold", "is held for the person"), ("off", "restraint")]
)
def test_the_agent_is_told_what_is_held_and_what_is_allowed(box, setting, said):
    box.plan(PLAN.rpartition("- [ ]")[0])
    box.settings(f"external: {setting}\nreview: off\n")
    night = Night(box)
    night.run()
    assert said in night.prompts(1)[0]
    assert ["- `npm publish`" in night.prompts(index)[0] for index in (1, 2)] == [False, True]


def test_run_and_doctor_say_when_it_is_off(box):
    box.plan("- [ ] @tool true\n")
    box.settings("")
    assert box.leopold("run").stdout.count("`external` is off") == 1
    assert box.leopold("doctor", status=None).stdout.count("`external` is off") == 1
