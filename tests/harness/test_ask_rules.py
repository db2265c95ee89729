"""Which permission requests the person's `ask` rules hold."""

import json
import os

import pytest

from leopold_hooks.entry.permission import reply_to


def bash(command):
    return "Bash", {"command": command}


def on(tool, path):
    return tool, {"file_path": path, "content": ""}


def is_held(box, call, **more):
    os.environ |= {"LEOPOLD_RUN": str(box.root), "CLAUDE_PROJECT_DIR": str(box.root)}
    payload = {"cwd": str(box.root), "tool_name": call[0], "tool_input": call[1], **more}
    decision = json.loads(reply_to(json.dumps(payload).encode()))["hookSpecificOutput"]["decision"]
    assert decision["behavior"] == "allow" or "`ask` rule" in decision["message"]
    return decision["behavior"] == "deny"


def ask(box, *rules, path=".claude/settings.json"):
    box.plan("- [ ] Work\n")
    box.write(path, json.dumps({"permissions": {"ask": rules}}))


@pytest.mark.parametrize(
    ("rule", "held", "allowed"),
    [
        ("Bash(make db:*)", bash("make db"), bash("make dbx")),
        (
            "Bash(make db *)",
            bash("cd . && A=1 timeout 9 make db reset"),
            bash("echo make db | tee x"),
        ),
        ("Bash(make * prod)", bash("for t in a; do make $t prod; done"), bash("make a test")),
        ("Bash(make [a])", bash("make '[a]'"), bash("make a")),
        ("Bash(make)", ("Monitor", {"command": "make"}), bash("make all")),
        ("Bash(make  db:*)", bash("make db"), bash("make")),
        (r'Bash(python3 -c "f\(1\)")', bash('python3 -c "f(1)"'), bash("python3 -c f")),
        (r"Read(a\(1\).pem)", on("Read", "A(1).PEM"), on("Read", "a1.pem")),
        ("Read(~/.gitconfig)", bash("cd .. && cat ~/.gitconfig"), bash("cat .gitconfig")),
        ("Edit(*.lock)", bash("make | tee -a uv.lock"), bash("make uv.lock")),
        ("Bash", bash("make"), on("Write", "a")),
        ("Read(./prod.env)", on("Read", "prod.env"), on("Read", "dev.env")),
        ("Read(*.env)", ("Grep", {"pattern": "x", "path": "a/b.env"}), on("Read", "a/env")),
        ("Read(~/.aws/**)", on("Read", "../.aws/a/b"), on("Read", ".aws/a")),
        ("Read(//etc/*.conf)", on("Read", "/etc/a.conf"), on("Read", "/etc/a/b.conf")),
        ("Edit(/db/)", on("Write", "db/a/b.sql"), on("Write", "src/db/b.sql")),
        ("Edit(*.lock)", bash("make > uv.lock"), bash("make > out")),
        (
            "WebFetch(domain:*.test)",
            ("WebFetch", {"url": "http://A.test/x"}),
            ("WebFetch", {"url": "http://b.invalid/a.test"}),
        ),
        ("mcp__db", ("mcp__db__get", {}), ("mcp__db2__get", {})),
        ("mcp__db__up*", ("mcp__db__update", {}), ("mcp__db__get", {})),
        ("Agent(Plan)", ("Agent", {"subagent_type": "Plan"}), ("Agent", {"subagent_type": "x"})),
        ("Agent(model:opus)", ("Agent", {"model": "opus"}), ("Agent", {"model": "haiku"})),
    ],
)
def test_a_rule_holds_what_it_covers_and_no_more(box, rule, held, allowed):
    ask(box, 7, "", rule)
    assert (is_held(box, held), is_held(box, allowed)) == (True, False)


@pytest.mark.parametrize("path", [".claude/settings.local.json", "../.claude/settings.json"])
def test_each_file_of_settings_counts_but_not_for_codex(box, path):
    ask(box, "mcp__db", path=path)
    assert is_held(box, ("mcp__db__get", {}))
    assert not is_held(box, ("mcp__db__get", {}), turn_id="1")
