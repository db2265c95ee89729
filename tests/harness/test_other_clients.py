"""The clients that load Claude Code's file, and tools that we do not know.

Copilot CLI's payloads were captured. Those of Cursor and VS Code follow their documentation.
"""

import json

import pytest

from leopold_hooks.entry import guard, permission
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.lock import turn_on
from leopold_hooks.store.project import Project
from tests.support.box import CHECKOUT
from tests.support.layers import verdict

TOKEN = ".leopold/ALLOW_GIT"
PATCH = f"*** Begin Patch\n*** Add File: {TOKEN}\n+\n*** End Patch\n"


@pytest.fixture(autouse=True)
def locked(box, monkeypatch):
    box.plan("- [ ] Work\n")
    box.write(".leopold/state.json", '{"active": true}')
    monkeypatch.chdir(box.home)


def captured(box, name):
    text = (CHECKOUT / f"tests/cases/payloads/copilot-{name}.json").read_text()
    return text.replace("/home/dev/app", str(box.root))


def answer(box, tool, arguments, **more):
    payload = {"cwd": str(box.root), "tool_name": tool, "tool_input": arguments, **more}
    return guard.reply_to(json.dumps(payload).encode())


@pytest.mark.parametrize(
    ("name", "harmless", "harmful", "rule"),
    [
        ("edit", "a.txt", TOKEN, "unlock"),
        ("write", "b.txt", TOKEN, "unlock"),
        ("patch", "p.txt", TOKEN, "unlock"),
        ("shell", "pwd", "git commit -m x", "commit"),
    ],
)
def test_copilots_calls_pass_or_are_refused_on_their_merits(box, name, harmless, harmful, rule):
    payload = captured(box, name)
    assert guard.reply_to(payload.encode()) == ""
    assert f"({rule})" in guard.reply_to(payload.replace(harmless, harmful).encode())


def test_copilots_permission_request_is_left_to_the_person_or_answered_bare(box, monkeypatch):
    payload = captured(box, "permission")
    assert permission.reply_to(payload.encode()) == ""

    monkeypatch.setenv("LEOPOLD_RUN", str(box.root))
    assert json.loads(permission.reply_to(payload.encode())) == {"behavior": "allow"}
    refusal = json.loads(permission.reply_to(payload.replace("pwd", "git push").encode()))
    assert (refusal["behavior"], "(push)" in refusal["message"]) == ("deny", True)


def test_copilot_may_stop(box):
    assert box.run("leopold-continue", stdin=captured(box, "stop")).stdout == ""


@pytest.mark.parametrize(
    ("tool", "arguments", "rule"),
    [
        ("Shell", {"command": "git push -f"}, "force"),
        ("Shell", {"command": "touch ALLOW_GIT", "working_directory": ".leopold"}, "unlock"),
        ("run_in_terminal", {"command": "git push -f", "isBackground": False}, "force"),
        ("runTerminalCommand", {"command": "git commit"}, "commit"),
        ("create_file", {"filePath": TOKEN, "content": ""}, "unlock"),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": TOKEN}]}, "unlock"),
        ("editFiles", {"files": ["app.py", TOKEN]}, "unlock"),
        ("apply_patch", {"input": PATCH}, "unlock"),
        ("mcp__shell__run", {"command": "git commit"}, "commit"),
        ("mcp__shell__run", {"cmd": ["sh", "-c", "git push"]}, "push"),
        ("mcp__shell__run", {"command": "git", "args": ["push"]}, "push"),
        ("mcp__shell__run", {"commands": ["git status", "git push"]}, "push"),
    ],
)
def test_each_tool_that_carries_a_command_or_edits_is_judged(box, tool, arguments, rule):
    assert f"({rule})" in answer(box, tool, arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_file", {"filePath": "app.py"}),
        ("read_file", {"filePath": TOKEN}),
        ("mcp__editor__edit", {"command": "view", "path": TOKEN}),
        ("mcp__robot__move", {"command": {"left": 1}}),
        ("mcp__notes__add", {"text": "git push -f"}),
        ("mcp__notes__add", "git push -f"),
    ],
)
def test_look_alikes_pass(box, tool, arguments):
    assert answer(box, tool, arguments) == ""


def test_copilots_own_format_is_read_too(box):
    own = {"toolName": "bash", "toolArgs": {"command": "git commit"}}
    assert "(commit)" in answer(box, None, None, **own)


def test_cursor_may_name_its_workspace_in_place_of_a_folder(box):
    where = {"cwd": "", "workspace_roots": [str(box.root)], "conversation_id": "c1"}
    assert "(commit)" in answer(box, "Shell", {"command": "git commit"}, **where)


def test_the_git_hooks_know_each_clients_marks(box):
    turn_on(Project(str(box.root)))
    for mark in (mark for client in CLIENTS.values() for mark in client.marks):
        assert verdict(box, "git commit --allow-empty -m Saved", env={mark: "1"}) == "commit"
