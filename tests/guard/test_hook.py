"""The installed `leopold-guard` and `leopold explain`."""

import json
import sys

import pytest

from leopold_hooks.entry.guard import reply_to
from leopold_hooks.guard import enforce

# Each of these costs about as much as all the guard's work on a read-only line.
HEAVY = {
    *("click", "dataclasses", "datetime", "inspect", "jsonschema", "logging", "pathlib"),
    *("requests", "rich", "shlex", "shutil", "subprocess", "tempfile", "typing", "yaml"),
}
LIST_LOADED = """
import os, sys
before = set(sys.modules)
from leopold_hooks.entry.guard import reply_to
assert reply_to(sys.stdin.buffer.read()) == ""
print(*(name for name in set(sys.modules) - before))
"""


def test_a_read_only_command_loads_nothing_heavy(box, locked):
    call = {"tool_name": "Bash", "tool_input": {"command": "cd . && git status -s | head -5"}}
    loaded = box.run(sys.executable, "-c", LIST_LOADED, stdin=json.dumps(call)).stdout.split()
    assert "leopold_hooks.entry.guard" in loaded
    assert not {*HEAVY, "json", "re"} & set(loaded)


@pytest.mark.parametrize("tool", ["Bash", "Monitor", "PowerShell"])
def test_refuses_and_logs_for_every_shell_tool(box, locked, hook, tool):
    refusal = hook(tool, command="git push https://me:hunter2secret@example.invalid/x")
    assert "(push)" in refusal
    assert "allow" not in refusal.lower()
    [event] = box.events("guard_block")
    assert (event["tool"], event["rule"]) == (tool, "push")
    assert "hunter2secret" not in json.dumps(event)


def test_reads_the_paths_of_every_edit_tool(locked, hook):
    state = f"{locked.root}/.leopold/state.json"
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: ../.leopold/STOP\n*** End Patch"
    assert "(unlock)" in hook("Edit", file_path=state)
    assert "(unlock)" in hook("NotebookEdit", notebook_path=state)
    assert "(unlock)" in hook("apply_patch", cwd="src", command=patch)
    assert hook("Read", file_path=state) == hook("Write", file_path="app.py") == ""


def test_a_read_only_session_runs_commands_but_cannot_edit(project, hook):
    env = {"LEOPOLD_RUN": project.root, "LEOPOLD_READ_ONLY": "1"}
    assert "(read-only)" in hook("Write", env=env, file_path="app.py")
    assert hook(env=env, command="make test") == ""


def test_the_lock_follows_an_agent_out_of_the_project(locked, hook):
    assert "(commit)" in hook(cwd="..", command="git -C app commit -m x")


def test_takes_a_snapshot_unless_the_command_only_reads(box, project, hook):
    box.write("notes.txt", "An hour's work.\n")
    assert hook(command="cat notes.txt") == ""
    assert not (box.root / ".git/leopold").exists()
    assert hook(command="rm notes.txt") == ""
    (box.root / "notes.txt").unlink()
    box.leopold("undo", "--yes")
    assert box.read("notes.txt") == "An hour's work.\n"


def test_a_failed_snapshot_stops_only_a_discard_that_needs_it(box, project, hook):
    box.settings("discard: snapshot\n")
    box.write("README.md", "Edited.\n")
    blocker = box.write(".git/leopold", "not a folder")
    assert hook(command="make") == ""
    assert len(box.events("snapshot_failed")) == 1
    assert "snapshot, which failed" in hook(command="git reset --hard")
    blocker.unlink()
    assert hook(command="git reset --hard") == ""
    assert "(discard)" in hook(command="rm -rf .git")
    box.settings("discard: snapshot\nsnapshots: off\n")
    assert "README.md" in hook(command="git reset --hard")


@pytest.mark.parametrize("stdin", ["", "{nope", '{"tool_name": "Bash", "tool_input": []}'])
def test_unreadable_input_is_refused_under_the_lock_and_reported_without(box, project, stdin):
    done = box.run("leopold-guard", stdin=stdin)
    assert not done.stdout
    assert "was not checked" in done.stderr
    box.write(".leopold/state.json", "torn")
    assert '"deny"' in box.run("leopold-guard", stdin=stdin).stdout


def test_an_internal_error_refuses_and_names_itself(monkeypatch):
    monkeypatch.delattr(enforce, "judge_call")
    assert "internal error, NameError" in reply_to(b'{"tool_name": "Read"}')


def test_explain_shows_commands_rule_and_verdict_and_changes_nothing(box, project):
    line = "cd src && env A=1 git commit -m $X > log"
    assert box.leopold("explain", line).stdout.splitlines() == [
        "Commands found:",
        "  cd src",
        "  > src/log",
        "  env A=1 git commit -m '<unknown>' (in src)",
        "  git commit -m '<unknown>' (in src)",
        "Lock: off",
        "Rule: none",
        "Verdict: passes, after a snapshot",
        "While the lock is on, the rule `commit` stops it.",
    ]
    assert "Rule: force\nVerdict: refused\n" in box.leopold("explain", "git push -f").stdout
    assert not box.events()
    assert not (box.root / ".git/leopold").exists()
