"""The hooks that `init` wires, in the real clients and after the install has moved."""

import json

import pytest

from leopold_hooks.lock import mark_locked
from leopold_hooks.store.project import Project
from tests.support.clients import connect, on_both_clients, open_client, trust_in_codex
from tests.support.model import Call, ScriptedModel, Shell, Text, Write
from tests.wiring.tools import CODEX, init_from_an_install_that_moves, wired_command

FORCE = "git push --force origin main"


def work(box, harness, script, cwd="", *, trust=True):
    with ScriptedModel(script) as model:
        connect(box, model)
        if harness == "codex":
            trust_in_codex(box, (box.root / cwd).resolve(), hooks=trust)
        open_client(box, harness, cwd=cwd)
    return model


@on_both_clients
@pytest.mark.parametrize(
    ("project", "started_in"),
    [("", ""), ("api", "api/src"), ("../linked", "../linked/api")],
)
def test_the_guard_loads_wherever_the_client_starts(box, harness, project, started_in):
    box.write("api/src/app.py", "")
    box.commit()
    box.git("worktree", "add", "-q", "../linked")
    box.leopold("init", "--harness", harness, "--no-pre-commit", cwd=project)

    work(box, harness, [Shell(FORCE)], started_in)

    assert (box.root / project / ".leopold/events.jsonl").read_text().count("guard_block") == 1


@on_both_clients
def test_edit_tools_and_monitor_reach_the_guard(box, harness):
    box.leopold("init", "--harness", harness, "--no-pre-commit")
    mark_locked(Project(str(box.root)))
    script = [Write(".leopold/ALLOW_GIT", "x\n")]
    if harness == "claude":
        script.append(Call("Monitor", {"command": FORCE, "description": "x", "timeout_ms": 1000}))

    work(box, harness, script)

    assert len(box.events("guard_block")) == len(script)


@pytest.mark.clients
def test_codex_loads_config_toml_beside_a_tracked_hooks_file_once_it_is_trusted(box):
    box.write(CODEX, json.dumps({"hooks": {}}))
    box.commit()
    box.leopold("init", "--harness", "codex", "--no-pre-commit")

    work(box, "codex", [Shell(FORCE)], trust=False)
    assert box.events("guard_block") == []

    work(box, "codex", [Shell(FORCE)])
    assert len(box.events("guard_block")) == 1


@on_both_clients
def test_the_stop_hook_may_hand_over_more_items_than_claudes_usual_cap(box, harness):
    init_from_an_install_that_moves(box, "--harness", harness, "--no-pre-commit")
    block = json.dumps({"decision": "block", "reason": "Next <item>."})
    script = f"#!/bin/sh\necho >> stops\n[ $(wc -l < stops) -gt 10 ] || echo '{block}'\n"
    next(box.home.glob("*/leopold-continue")).write_text(script)

    (conversation,) = work(box, harness, []).conversations

    assert conversation.step == 10
    assert "Next <item>." in conversation.latest


@on_both_clients
def test_after_a_move_hooks_pass_unlocked_refuse_locked_and_never_loop(box, harness):
    move = init_from_an_install_that_moves(box, "--harness", harness, "--no-pre-commit")
    move()

    unlocked = work(box, harness, [Shell("touch unlocked"), Text("Done.")])
    mark_locked(Project(str(box.root)))
    locked = work(box, harness, [Shell("touch locked"), Text("Done.")])

    assert [path.name for path in box.root.glob("*locked")] == ["unlocked"]
    assert "leopold init" in locked.results[0]
    assert len(unlocked.requests) == len(locked.requests) == 2


@pytest.mark.parametrize(
    ("state", "options", "is_refused"),
    [
        ({}, {}, False),
        ({"state.json": '{"active": false}'}, {}, False),
        ({"state.json": '{"active":true}'}, {"cwd": ".git/hooks"}, True),
        ({"LOCKED": ""}, {"cwd": "/"}, True),
        ({}, {"env": {"LEOPOLD_RUN": "/somewhere"}}, True),
    ],
)
def test_a_hook_with_no_install_reads_the_lock_itself(box, state, options, is_refused):
    move = init_from_an_install_that_moves(box, "--harness", "claude", "--no-pre-commit")
    move()
    box.env["CLAUDE_PROJECT_DIR"] = str(box.root)
    for name, content in state.items():
        box.write(f".leopold/{name}", content)

    guard, permission, stop = (
        json.loads(box.run("/bin/sh", "-c", wired_command(box, event), **options).stdout)
        for event in ("PreToolUse", "PermissionRequest", "Stop")
    )

    assert stop.keys() == {"systemMessage"}
    if is_refused:
        assert guard["hookSpecificOutput"]["permissionDecision"] == "deny"
        assert permission["hookSpecificOutput"]["decision"]["behavior"] == "deny"
    else:
        assert guard.keys() == permission.keys() == {"systemMessage"}
