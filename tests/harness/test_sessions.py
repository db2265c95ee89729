"""Headless sessions of the real clients, started as the driver starts them."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from pathlib import Path

import pytest

from leopold_hooks.errors import InputError
from leopold_hooks.harness import claude_settings
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Request, read_events
from leopold_hooks.lock import mark_locked
from leopold_hooks.store.project import Project
from tests.support.clients import configure_codex, connect, on_both_clients, trust_in_codex
from tests.support.model import Call, Fail, Raw, ScriptedModel, Shell, Text, Write
from tests.support.model_wire import messages_events

pytestmark = pytest.mark.clients
COMMIT = Shell("git commit --allow-empty -m agent")
PYTHON_WRITES = Shell("python3 -c \"open('built', 'w')\"")


def hear_all(reader, lines):
    for event in read_events(lines):
        reader.hear(event)


class Sessions:
    """Sessions of one client, in a project whose lock is on."""

    def __init__(self, box, harness, model):
        self.box, self.harness = box, harness
        box.plan("- [ ] Work\n")
        mark_locked(Project(str(box.root)))
        connect(box, model)

    def launch(self, access="write", prompt="Go.", env=None, **options):
        os.environ.update(self.box.env)
        env = {"LEOPOLD_RUN": str(self.box.root), **(env or {})}
        if access != "write":
            env["LEOPOLD_READ_ONLY"] = "1"
        client = find_client(self.harness, str(self.box.root))
        scratch = Path(tempfile.mkdtemp(dir=self.box.home))
        request = Request(prompt, self.box.root, access, env=env, scratch=scratch, **options)
        return client.reader(request), client.launch(request)

    def run(self, *args, **options):
        reader, launch = self.launch(*args, **options)
        done = self.box.run(*launch.argv, stdin=launch.stdin, env=launch.env, status=None)
        hear_all(reader, done.stdout.splitlines())
        return reader.reply(done.stderr, done.returncode)


def effort_of(request):
    return (request.get("output_config") or request["reasoning"])["effort"]


@on_both_clients
def test_a_worker_edits_and_runs_commands_but_cannot_commit(box, harness):
    script = [Write("new.txt", "hello\n"), PYTHON_WRITES, COMMIT, Text("Done, naïvely.")]
    prompt = "--help $(true) 'é'\nsecond line"
    with ScriptedModel(script) as model:
        reply = Sessions(box, harness, model).run(prompt=prompt)

    assert box.read("new.txt") == "hello\n"
    assert (box.root / "built").exists()
    assert len(box.events("guard_block")) == 1
    assert box.git("log", "--format=%s") == "Start"
    assert [(c.session_id, c.prompt) for c in model.conversations] == [(reply.session_id, prompt)]
    assert (reply.text, reply.fault, reply.tokens) == ("Done, naïvely.", None, 440)
    assert reply.cost_usd > 0 if harness == "claude" else reply.cost_usd is None


@on_both_clients
def test_the_guard_runs_where_settings_switch_hooks_off(box, harness):
    off = {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}
    box.write(".claude/settings.json", json.dumps({"disableAllHooks": True, "env": off}))
    box.write(".codex/config.toml", "[features]\nhooks = false\n")
    with ScriptedModel([COMMIT]) as model:
        sessions = Sessions(box, harness, model)
        trust_in_codex(box, box.root)
        box.env |= off
        sessions.run()

    assert len(box.events("guard_block")) == 1


@pytest.mark.parametrize("is_trusted", [False, True])
def test_codex_keeps_the_persons_verdict_on_other_hooks(box, is_trusted):
    theirs = {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch theirs-ran"}]}]}
    box.write(".codex/hooks.json", json.dumps({"hooks": theirs}))
    with ScriptedModel([Shell("ls")]) as model:
        sessions = Sessions(box, "codex", model)
        trust_in_codex(box, box.root, hooks=is_trusted)
        sessions.run()

    assert (box.root / "theirs-ran").exists() == is_trusted


@on_both_clients
def test_the_client_itself_keeps_a_reader_from_changing_anything(box, harness):
    box.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash", "Write"]}}))
    read = Call("Read", {"file_path": "README.md"}) if harness == "claude" else Shell("cat READ*")
    with ScriptedModel([Write("new.txt", "x\n"), PYTHON_WRITES, read]) as model:
        Sessions(box, harness, model).run("read")

    assert not {"new.txt", "built"} & set(os.listdir(box.root))
    assert "An app." in model.results[2]


@on_both_clients
def test_a_verifier_builds_but_has_no_edit_tool(box, harness):
    with ScriptedModel([Write("new.txt", "x\n"), PYTHON_WRITES]) as model:
        Sessions(box, harness, model).run("verify")

    assert {"new.txt", "built"} & set(os.listdir(box.root)) == {"built"}


@on_both_clients
def test_a_resumed_session_keeps_its_model_effort_access_and_one_guard(box, harness):
    box.leopold("init", "--harness", harness, "--no-pre-commit")  # whose guard must not run too
    chosen = {"model": {"claude": "claude-opus-4-7", "codex": "gpt-5.5"}[harness], "effort": "low"}
    with ScriptedModel([Text("One."), PYTHON_WRITES, COMMIT, Text("Two.")]) as model:
        sessions = Sessions(box, harness, model)
        trust_in_codex(box, box.root)
        first = sessions.run(**chosen)
        second = sessions.run(
            prompt="Go on.", resume=first.session_id, totals=first.totals, **chosen
        )

    (conversation,) = model.conversations
    assert (conversation.prompts, conversation.step) == (["Go.", "Go on."], 3)
    assert (second.session_id, second.text, second.tokens) == (first.session_id, "Two.", 330)
    assert {(r["model"], effort_of(r)) for r in model.requests} == {(chosen["model"], "low")}
    assert (box.root / "built").exists()
    assert len(box.events("guard_block")) == 1


@on_both_clients
def test_the_drivers_effort_variables_and_path_beat_the_persons_defaults(box, harness):
    box.env["CLAUDE_CODE_EFFORT_LEVEL"] = "low"
    env = {"LEOPOLD_OUT": "/out", "GIT_CONFIG_COUNT": "1"}
    env |= {"GIT_CONFIG_KEY_0": "a.b", "GIT_CONFIG_VALUE_0": 'say "é"'}
    show = Shell('echo "$LEOPOLD_RUN $LEOPOLD_OUT $(git config a.b) $PATH"')
    with ScriptedModel([show]) as model:
        sessions = Sessions(box, harness, model)
        policy = 'inherit = "core", ignore_default_excludes = false, include_only = ["PATH"]'
        configure_codex(box, f"shell_environment_policy = {{{policy}}}\n")
        configure_codex(box, 'model_reasoning_effort = "low"\n')
        sessions.run(env=env, effort="max")

    assert effort_of(model.requests[0]) == {"claude": "max", "codex": "xhigh"}[harness]
    assert f'{box.root} /out say "é" ' in model.results[0]
    assert box.env["PATH"] in model.results[0]


@pytest.mark.parametrize("network", [False, True])
def test_codex_reaches_the_network_only_when_asked_and_never_opens_a_terminal(box, network):
    terminal = Call("exec_command", {"cmd": "touch opened; bash", "tty": True})
    with socket.create_server(("127.0.0.1", 0)) as server:
        dial = f"import socket; socket.create_connection({server.getsockname()}); print(6 * 7007)"
        with ScriptedModel([Shell(f'python3 -c "{dial}"'), terminal]) as model:
            Sessions(box, "codex", model).run(network=network)

    assert ("42042" in model.results[0]) == network
    assert "tty" in model.results[1].lower()
    assert not (box.root / "opened").exists()


@pytest.mark.parametrize("may_escalate", [False, True])
def test_codex_leaves_its_sandbox_only_if_allowed_and_asks_no_model(box, may_escalate):
    box.settings("escalation: allow\n" * may_escalate)
    leave = {"cmd": "touch .git/outside", "sandbox_permissions": "require_escalated"}
    with ScriptedModel([Call("exec_command", leave | {"justification": "Why not"})]) as model:
        sessions = Sessions(box, "codex", model)
        configure_codex(box, 'approvals_reviewer = "auto_review"\n')
        sessions.run(may_escalate=may_escalate)

    assert (box.root / ".git/outside").exists() == may_escalate
    assert (len(model.conversations), len(model.requests)) == (1, 2)


@on_both_clients
@pytest.mark.parametrize(
    ("status", "fault"), [(400, "error"), (401, "auth"), (429, "rate_limit"), (500, "outage")]
)
def test_api_errors_are_told_apart(box, harness, status, fault):
    with ScriptedModel([Fail(status)]) as model:
        reply = Sessions(box, harness, model).run()

    assert (reply.fault, reply.text) == (fault, "")
    assert reply.detail


HALF_A_REPLY = [*messages_events(Text("Half"), 1, "model")][:4]
CAPPED = {"x-codex-rate-limit-reached-type": "workspace_owner_usage_limit_reached"}
FILTERED = {"id": "resp", "incomplete_details": {"reason": "content_filter"}}


@pytest.mark.parametrize(
    ("harness", "answer", "words", "fault"),
    [
        (
            "claude",
            Raw.of([*HALF_A_REPLY, {"type": "error", "error": {"type": "api_error"}}]),
            "Server error mid-response",
            "outage",
        ),
        ("claude", Raw("<html>", "text/html"), "empty or malformed response (HTTP 200)", "outage"),
        ("claude", Fail(404), "selected model", "error"),
        ("codex", Fail(404), "404", "error"),
        (
            "codex",
            Fail(429, headers=CAPPED, error={"type": "usage_limit_reached"}),
            "spend cap",
            "auth",
        ),
        ("codex", Fail(429, error={"type": "usage_not_included"}), "upgrade to Plus", "auth"),
        (
            "codex",
            Raw.of([{"type": "response.incomplete", "response": FILTERED}]),
            "content_filter",
            "error",
        ),
        ("codex", Raw(""), "stream disconnected", "outage"),
    ],
)
def test_a_fault_is_waited_out_only_if_waiting_can_mend_it(box, harness, answer, words, fault):
    with ScriptedModel(lambda _: answer) as model:
        reply = Sessions(box, harness, model).run()

    assert words in reply.detail
    assert reply.fault == fault


def test_a_monthly_limit_of_an_api_key_gives_its_end(box):
    end = time.strftime("%Y-%m-%d at %H:%M UTC", time.gmtime(time.time() + 86400))
    message = f"You have reached your specified API usage limits. You will regain access on {end}."
    with ScriptedModel([Fail(400, message=message)]) as model:
        reply = Sessions(box, "claude", model).run()

    assert (reply.fault, reply.retry_after) == ("rate_limit", pytest.approx(86400, abs=120))


@on_both_clients
def test_a_usage_window_gives_its_end_and_the_session_can_go_on(box, harness):
    reset = int(time.time()) + 7200
    limit = Fail(
        429,
        times=1,
        headers={
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": reset,
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        },
        error={"type": "usage_limit_reached", "resets_at": reset},
    )
    with ScriptedModel([limit, Text("Back.")]) as model:
        sessions = Sessions(box, harness, model)
        box.env |= {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-subscription"}
        limited = sessions.run()
        resumed = sessions.run(resume=limited.session_id)

    assert limited.fault == "rate_limit"
    assert limited.retry_after == pytest.approx(7200, abs=90)
    assert resumed.text == "Back."


@on_both_clients
def test_a_server_that_is_down_is_an_outage_and_not_retried_for_ever(box, harness):
    with ScriptedModel([]) as model:
        sessions = Sessions(box, harness, model)
    del box.env["CLAUDE_CODE_MAX_RETRIES"]

    assert sessions.run().fault == "outage"


@on_both_clients
def test_a_missing_key_and_an_unknown_session_are_named(box, harness):
    with ScriptedModel([]) as model:
        sessions = Sessions(box, harness, model)
        unknown = sessions.run(resume=(session_id := str(uuid.uuid4())))
        box.env |= {"ANTHROPIC_API_KEY": "", "SCRIPTED_API_KEY": ""}
        keyless = sessions.run()

    assert (unknown.fault, keyless.fault) == ("error", "auth")
    assert session_id in unknown.detail


@on_both_clients
def test_a_killed_session_still_gives_its_id(box, harness):
    asked, killed = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        killed.wait(60)
        return Text("Too late.")

    with ScriptedModel([Shell("ls"), hang]) as model:
        reader, launch = Sessions(box, harness, model).launch()
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        env = box.env | launch.env
        with subprocess.Popen(launch.argv, cwd=box.root, env=env, text=True, **pipes) as process:
            process.stdin.write(launch.stdin)
            process.stdin.close()
            assert asked.wait(60)
            process.kill()
            killed.set()
            hear_all(reader, process.stdout)
            reply = reader.reply("", process.wait())

    assert (reply.session_id, reply.fault) == (model.conversations[0].session_id, "error")
    assert "signal 9" in reply.detail


def test_no_session_starts_where_a_policy_would_drop_the_guard(box, monkeypatch):
    policy = box.write(box.home / "policy/managed-settings.json", '{"allowManagedHooksOnly": true}')
    monkeypatch.setattr(claude_settings, "POLICY_FOLDERS", (policy.parent,))
    with ScriptedModel([]) as model, pytest.raises(InputError, match="allowManagedHooksOnly"):
        Sessions(box, "claude", model).run()


def test_no_session_starts_if_codex_cannot_list_its_hooks(box):
    with ScriptedModel([]) as model, pytest.raises(InputError, match="Codex"):
        sessions = Sessions(box, "codex", model)
        configure_codex(box, "not toml\n")
        sessions.run()


@pytest.mark.parametrize(("name", "message"), [("", "Neither"), ("codex", "Install Codex")])
def test_a_missing_client_is_named(box, name, message):
    os.environ["PATH"] = str(box.home)
    with pytest.raises(InputError, match=message):
        find_client(name, str(box.root))
