"""A run stops as soon as a session shows that our hooks do not run."""

import time

import pytest

from leopold_hooks.harness.claude_events import ClaudeReader
from leopold_hooks.harness.codex_events import CodexReader
from leopold_hooks.harness.session import Request
from tests.support.clients import connect, on_both_clients
from tests.support.model import ScriptedModel, Write
from tests.support.runs import started, state_file

# Each does what a policy from a server does: the hooks are asked for, and do not run.
WITHOUT_HOOKS = {
    "claude": 'exec "$0.real" --bare "$@"',
    "codex": 'case $1 in exec) shift; exec "$0.real" exec --disable hooks "$@";; esac\n'
    'exec "$0.real" "$@"',
}


@on_both_clients
def test_a_session_without_our_hooks_is_ended_before_it_acts(box, harness):
    box.plan("- [ ] One\n- [ ] Two\n")
    with ScriptedModel(lambda _: time.sleep(2) or Write("made", "x\n")) as model:
        connect(box, model)
        program = box.home / "clients" / harness
        program.rename(f"{program}.real")
        box.write(program, f"#!/bin/sh\n{WITHOUT_HOOKS[harness]}\n").chmod(0o755)
        done = box.leopold("run", "--harness", harness, status=1)

    assert "without running our hooks" in done.stderr
    assert (started(box), state_file(box)["stopped_reason"]) == ([1], "error")
    assert not (box.root / "made").exists()


@pytest.mark.parametrize(
    ("reader_of", "answer", "call"),
    [
        (
            ClaudeReader,
            [
                {"type": "system", "subtype": "init", "claude_code_version": "2.1.195"},
                {"type": "result", "result": "Said."},
            ],
            {"parent_tool_use_id": None, "message": {"content": [{"type": "tool_use"}]}},
        ),
        (
            CodexReader,
            [
                {"type": "item.completed", "item": {"type": "agent_message", "text": "Said."}},
                {"type": "turn.completed", "usage": {}},
            ],
            {"type": "item.started", "item": {"type": "command_execution", "command": "make"}},
        ),
    ],
)
def test_a_bare_answer_needs_no_hooks_and_a_call_does(tmp_path, reader_of, answer, call):
    reader = reader_of(Request("", tmp_path, "write", scratch=tmp_path))
    for event in answer:
        reader.hear(event)
    assert reader.reply("", 0).text == "Said."

    reader.hear(call)
    assert reader.reply("", 0).fault == "unsafe"


@pytest.mark.parametrize(("outcome", "is_over"), [("success", False), ("cancelled", True)])
def test_a_command_that_ran_though_the_guard_timed_out_ends_the_session(tmp_path, outcome, is_over):
    request = Request("", tmp_path, "write", scratch=tmp_path)
    request.sign.touch()
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "", "is_error": False}
    reader = ClaudeReader(request)
    for event in (
        {"type": "system", "subtype": "init", "claude_code_version": "2.1.195"},
        {"type": "assistant", "message": {"content": [call]}, "parent_tool_use_id": None},
        {"subtype": "hook_response", "hook_name": "PreToolUse:Bash", "outcome": outcome},
        {"type": "user", "message": {"content": [result]}, "parent_tool_use_id": None},
    ):
        reader.hear(event)

    assert reader.standing().is_over == is_over
    assert (reader.reply("", 143).fault == "unsafe") == is_over
