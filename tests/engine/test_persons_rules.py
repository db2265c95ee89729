"""A run is never laxer than the person's own client settings."""

import json
import sys

import pytest

from tests.support import mcp_server
from tests.support.agents import by_item, report
from tests.support.clients import configure_codex, connect, on_both_clients, run_with
from tests.support.model import Call, ScriptedModel, Shell, Write
from tests.support.runs import status, ticks

pytestmark = pytest.mark.clients
SECRET = "what-no-model-may-read"
PROFILE = """\
default_permissions = "mine"
[permissions.mine]
extends = ":workspace"
filesystem = { ":workspace_roots" = { "prod.env" = "deny" } }
"""


@pytest.fixture(autouse=True)
def ignored_secret(box):
    box.write("prod.env", SECRET)
    box.write(".gitignore", "prod.env\n")
    box.commit()
    box.plan("- [ ] Work\n")


def configure_claude(box, settings):
    box.write(box.home / ".claude/settings.json", json.dumps(settings))


def test_what_an_ask_rule_covers_is_held(box):
    box.write("tool.sh", "touch ran\n").chmod(0o755)
    configure_claude(box, {"permissions": {"ask": ["Bash(./tool.sh:*)", "Read(./prod.env)"]}})
    script = [
        Shell("python3 -c pass && ./tool.sh now"),
        Call("Read", {"file_path": "prod.env"}),
        Shell("python3 -c \"open('other', 'w')\""),
        report(),
    ]
    model = run_with(box, "claude", script, "--no-review")

    assert "`ask` rule `Bash(./tool.sh:*)`" in model.results[0]
    assert SECRET not in json.dumps(model.requests)
    assert [(box.root / name).exists() for name in ("ran", "other")] == [False, True]
    assert [(each["tool"], each["command"]) for each in status(box)["held"]] == [
        ("Bash", "python3 -c pass && ./tool.sh now"),
        ("Read", f"{box.root}/prod.env"),
    ]


@pytest.mark.parametrize("escalation", ["refuse", "allow"])
def test_claude_leaves_the_persons_sandbox_only_if_allowed(box, escalation):
    box.settings(f"escalation: {escalation}")
    configure_claude(box, {"sandbox": {"enabled": True, "failIfUnavailable": True}})
    leave = Call("Bash", {"command": "touch ~/outside", "dangerouslyDisableSandbox": True})
    model = run_with(box, "claude", [leave, Shell("git config --list"), report()], "--no-review")

    assert (box.home / "outside").exists() == (escalation == "allow")
    assert "leopold-refused-this-push" in model.results[1]


@pytest.mark.parametrize("parallel", ["1", "2"])
def test_a_codex_profile_holds_for_the_worker_and_the_reviewer(box, parallel):
    worker = [Shell(f"cat {box.root}/prod.env; touch made"), report()]
    reviewer = [Shell(f"cat {box.root}/prod.env; python3 -c \"open('by-reviewer', 'w')\"")]
    with ScriptedModel(by_item({1: worker}, reviewer)) as model:
        connect(box, model)
        configure_codex(box, PROFILE)
        box.leopold("run", "--harness", "codex", "--parallel", parallel)

    assert ["Permission denied" in result for result in model.results] == [True, True]
    assert "Read-only file system" in model.results[1]
    assert SECRET not in json.dumps(model.requests)
    assert (ticks(box), (box.root / "made").exists()) == ("x", True)


@on_both_clients
@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_verifier_calls_no_destructive_mcp_tool(box, harness, is_allowed):
    box.plan("- [ ] @verify Look at the data\n")
    (called := box.home / "called").mkdir()
    server = {"command": sys.executable, "args": [mcp_server.__file__, str(called)]}
    calls = [Call(f"mcp__db__{tool}", {}) for tool in mcp_server.TOOLS]
    with ScriptedModel([*calls, report()]) as model:
        connect(box, model)
        box.write(box.home / ".claude/.claude.json", json.dumps({"mcpServers": {"db": server}}))
        configure_claude(box, {"permissions": {"allow": ["mcp__db"] if is_allowed else []}})
        mode = {"default_tools_approval_mode": "approve" if is_allowed else "prompt"}
        lines = (f"{key} = {json.dumps(value)}" for key, value in (server | mode).items())
        configure_codex(box, "\n".join(["", "[mcp_servers.db]", "required = true", *lines]))
        box.leopold("run", "--harness", harness)

    names = {path.name for path in called.iterdir()}
    assert names == ({"list_rows", "update_row"} if is_allowed else {"list_rows"})
    assert "may only read" in model.results[2]


def test_a_mention_in_a_diff_attaches_no_file(box):
    model = run_with(box, "claude", by_item({1: [Write("notes.md", "See @prod.env here\n")]}))

    assert "See @prod.env here" in model.conversations[1].prompt
    assert SECRET not in json.dumps(model.requests)
