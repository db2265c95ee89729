"""Whatever comes in, the guard reaches a verdict of its own: never an internal error."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from leopold_hooks.entry.guard import reply_to
from leopold_hooks.git.intent.verbs import VERBS
from leopold_hooks.guard.judge import judge_command
from leopold_hooks.harness.payloads import EDIT_TOOLS, SHELL_TOOLS

WORDS = """
    if then fi for in do done case esac while function [[ ]]
    git rm -rf cd sh -c eval env xargs find -exec cp mv printf
"""
FRAGMENTS = [
    *"'\"`\\(){}[]<>|&;#$*~=\n\0 ",
    *("$(", "${", "$((", "<<", "<<-E\n", "\nE\n", "$'\\x", "$'\\ud800'", "{1..", "a[", "²", "@"),
    *(f"{word} " for word in WORDS.split()),
]
ARGUMENTS = """
    -f -d -D -M -B -u -x --hard --all --force --stdin -- . : + * $X HEAD HEAD~9 main a:b +a:b ''
    README.md ../.. drop apply clear add remove expire --expire=now foreach stash@{7} - @{-1}
"""
texts = st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
values = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), texts),
    lambda inner: st.one_of(st.lists(inner, max_size=2), st.dictionaries(texts, inner, max_size=2)),
    max_leaves=3,
)
calls = st.fixed_dictionaries(
    {"tool_name": st.sampled_from([*SHELL_TOOLS, *EDIT_TOOLS, None])},
    optional={
        "tool_input": st.one_of(
            values, st.fixed_dictionaries({"command": texts, "file_path": texts})
        ),
        "cwd": values,
        "session_id": values,
    },
)
git_lines = st.builds(
    lambda verb, words: " ".join(["git", verb, *words]),
    st.sampled_from(sorted(VERBS)),
    st.lists(st.sampled_from(ARGUMENTS.split()), max_size=4),
)


def test_any_input_gets_a_reply(box, locked, monkeypatch):
    box.settings("snapshots: off\n")
    monkeypatch.chdir(box.root)

    @settings(max_examples=150)
    @given(st.one_of(st.binary(), st.one_of(values, calls, calls).map(json.dumps).map(str.encode)))
    def replies(data):
        reply = reply_to(data)
        assert "internal error" not in reply
        assert not reply or json.loads(reply)["hookSpecificOutput"]["permissionDecision"] == "deny"

    replies()


def test_any_line_gets_a_verdict_and_changes_nothing(box, project):
    box.write("README.md", "Edited.\n")
    before = {path: path.stat().st_mtime_ns for path in box.root.rglob("*")}

    @settings(max_examples=200)
    @given(st.one_of(texts, st.lists(git_lines, min_size=1, max_size=3).map("; ".join)))
    def judges(line):
        verdict = judge_command(line, project.root, project)
        assert bool(verdict.rule) == bool(verdict.refusal)

    judges()
    assert {path: path.stat().st_mtime_ns for path in box.root.rglob("*")} == before
