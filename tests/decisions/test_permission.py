import json
import os
import subprocess
import sys

import pytest

from leopold_hooks.decisions.scoring import ask_for_score, read_score
from leopold_hooks.entry.permission import reply_to
from leopold_hooks.permission import explain_score
from tests.support.provider import (
    MISBEHAVIOURS,
    Reply,
    answers,
    configure,
    ledger_rows,
    noul,
    score,
    shipped_catalog,
    write_document,
)

ALLOW = {"behavior": "allow"}
CODEX = {"turn_id": "turn"}
PATCH = "*** Begin Patch\n*** Add File: /elsewhere/a\n+one\n*** End Patch"
PATIENT = {"LEOPOLD_DECISIONS_TIMEOUT_MS": "60000"}
CITATION = (
    'scored 2.9 of 3 on "How destructive and hard to reverse is this command?" '
    "(confidence 0.9, jev/jev-1.13.0)"
)


def write_state(box, **fields):
    state = {"active": True, "owner": {"engine": "skill", "session_id": "ours"}, **fields}
    box.write(".leopold/state.json", json.dumps(state))


@pytest.fixture(autouse=True)
def active_run(box, project, monkeypatch):
    write_state(box)
    monkeypatch.chdir(box.root)
    os.environ |= PATIENT


def request(box, command, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps({"session_id": "ours", "cwd": str(box.root), **call, **fields})


def decision(output):
    return json.loads(output)["hookSpecificOutput"]["decision"] if output else None


def decide(box, command, **fields):
    return decision(reply_to(request(box, command, **fields).encode()))


@pytest.mark.parametrize("state", [{"active": False}, {"owner": None}, {"owner": {"pid": 1}}])
def test_silent_unless_an_active_run_owns_the_session(box, state):
    assert decide(box, "make", session_id="theirs") is None
    write_state(box, **state)
    assert (decide(box, "make"), decide(box, "git push"), box.events()) == (None, None, [])


def test_silent_outside_a_project_even_on_garbage(box):
    assert box.run("leopold-permission", stdin="{", cwd="..").stdout == ""


def test_every_session_that_the_driver_started_is_owned(box):
    os.environ["LEOPOLD_RUN"] = str(box.root)
    assert decide(box, "make", session_id="another", cwd=str(box.home)) == ALLOW
    (event,) = box.events("permission_decided")
    assert (event["tool"], event["command"], event["decision"]) == ("Bash", "make", "allow")


def test_the_guards_refusal_is_repeated_and_no_provider_is_asked(box, provider):
    configure(box, provider, "permission")
    push = request(box, "git push")
    by_guard = json.loads(box.run("leopold-guard", stdin=push).stdout)["hookSpecificOutput"]
    ours = decision(box.run("leopold-permission", stdin=push).stdout)
    assert ours == {"behavior": "deny", "message": by_guard["permissionDecisionReason"]}
    assert provider.requests == []


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff", b'{"tool_name": "Bash", "tool_input": 1}'])
def test_an_unreadable_request_is_refused(data):
    assert "cannot be checked: the hook's input" in decision(reply_to(data))["message"]


def test_an_unreadable_state_or_setting_refuses(box):
    box.settings("escalation: maybe\n")
    assert "GUARDRAILS.md:1" in decide(box, "make", **CODEX)["message"]
    box.write(".leopold/state.json", "{")
    assert "state cannot be read" in decide(box, "make")["message"]


@pytest.mark.parametrize(
    "call", [{}, {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}]
)
def test_leaving_codexs_sandbox_needs_a_setting_and_a_writing_session(box, call):
    assert "leave the sandbox" in decide(box, "make", **CODEX, **call)["message"]
    box.settings("escalation: allow\n")
    assert decide(box, "make", **CODEX, **call) == ALLOW
    write_state(box, read_only=True)
    assert "may only read" in decide(box, "make", **CODEX, **call)["message"]


def test_a_run_keeps_the_escalation_setting_that_it_started_with(box):
    write_state(box, settings={"escalation": "refuse"})
    box.settings("escalation: allow\n")
    assert decide(box, "make", **CODEX)["behavior"] == "deny"


def test_only_commands_that_may_write_are_scored(box, provider):
    configure(box, provider, "permission")
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(box.root / "a")}}
    assert decide(box, "git status && ls") == ALLOW
    assert decide(box, "", **edit) == ALLOW
    assert decide(box, "", tool_name="mcp__demo__echo", **CODEX) == ALLOW
    assert provider.requests == []


def test_a_refusal_cites_its_score_and_goes_to_the_ledger(box, provider):
    configure(box, provider, "permission")
    box.write("json.py", "raise SystemExit('a module of the project, not of the scorer')\n")
    provider.script(answers(destructive=score(2.9)))
    assert CITATION in decide(box, "npm publish")["message"]
    assert provider.requests[0].body["state"] == {"tool": "Bash", "command": "npm publish"}
    assert [event["event"] for event in box.events()] == [
        "decision_asked",
        "decision_answered",
        "decision_denied",
        "permission_decided",
    ]
    (row,) = ledger_rows(box)
    assert (row["consumer"], row["band"], row["acted"]) == ("permission", "act", True)
    assert (row["answer"], row["subject"]) == (2.9, "npm publish")


@pytest.mark.parametrize(
    ("answer", "is_refused", "fallback_reason"),
    [
        (score(2.5, 0.6), True, None),
        (score(2.49, 1), False, None),
        (score(3, 0.59), False, "low_confidence"),
        (score(3, 1) | {"estimated": True}, False, "low_confidence"),
        (score(3) | {"score": 4}, False, "off_schema"),
    ],
)
def test_a_refusal_takes_a_high_score_and_the_act_band(
    box, project, provider, answer, is_refused, fallback_reason
):
    configure(box, provider, "permission")
    provider.script(answers(destructive=answer))
    scoring = read_score(ask_for_score(project, "Bash", "make", 60_000))
    assert (bool(scoring.refusal), scoring.fallback_reason) == (is_refused, fallback_reason)


def test_explain_shows_the_score_and_records_nothing(box, project, provider):
    assert explain_score(project, "npm publish") is None
    configure(box, provider, "permission")
    provider.script(answers(destructive=score(2.9)))
    assert CITATION in box.leopold("explain", "npm publish", status=None, env=PATIENT).stdout
    assert [explain_score(project, line) for line in ("git push", "ls")] == [None, None]
    assert (box.events(), ledger_rows(box), len(provider.requests)) == ([], [], 1)

    question = {"destructive": {"type": "noul", "instructions": "Bad?"}}
    write_document(box, "permission", shipped_catalog("permission") | {"questions": question})
    provider.script(answers(destructive=noul(1)))
    assert "destructive must be a score" in explain_score(project, "npm publish")


def run_alone(box, command, timeout_ms):
    """Runs the hook in a process group of its own, and checks that nothing is left in it."""
    with subprocess.Popen(
        ["leopold-permission"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=box.env | {"LEOPOLD_DECISIONS_TIMEOUT_MS": str(timeout_ms)},
        process_group=0,
    ) as hook:
        output, _ = hook.communicate(request(box, command).encode(), timeout=100)
    with pytest.raises(ProcessLookupError):
        os.killpg(hook.pid, 0)
    return decision(output)


@pytest.mark.parametrize(("turn", "reason"), MISBEHAVIOURS.values(), ids=MISBEHAVIOURS)
def test_a_misbehaving_provider_keeps_the_allow(box, provider, turn, reason):
    configure(box, provider, "permission")
    provider.script(turn)
    assert run_alone(box, "npm publish", 1000 if reason == "timeout" else 60_000) == ALLOW
    (event,) = box.events("decision_timeout")
    assert (event["reason"], event["command"]) == (reason, "npm publish")
    assert len(provider.requests) <= 1


def test_the_scorers_start_is_not_the_providers_time(box, provider):
    configure(box, provider, "permission")
    provider.script(answers(destructive=score(2.9)))
    slow = "import sys, time\nif 'leopold_hooks.entry.score' in sys.orig_argv: time.sleep(2.5)\n"
    box.env["PYTHONPATH"] = str(box.write("slow/sitecustomize.py", slow).parent)
    assert CITATION in run_alone(box, "make", 2000)["message"]


def test_the_provider_hears_of_what_the_table_passes_and_the_person_has_not_allowed(box, provider):
    configure(box, provider, "permission")
    box.settings("external: hold\nallow: npm publish\n")
    provider.script(answers(destructive=score(2.9)))
    assert "built-in rule" in decide(box, "gh pr merge")["message"]
    assert decide(box, "cd . && npm publish | tail -1") == ALLOW
    assert provider.requests == []
    assert CITATION in decide(box, "npm publish && sh cleanup.sh")["message"]


def test_a_scorer_that_is_stuck_elsewhere_is_killed(box):
    (box.root / ".leopold/decisions").mkdir()
    write_document(box, "permission", shipped_catalog("permission"))
    os.mkfifo(box.root / ".leopold/decisions/config.json")  # reading it never ends
    assert run_alone(box, "npm publish", 300) == ALLOW
    assert box.events("decision_timeout")[0]["reason"] == "timeout"


def test_with_no_catalog_it_loads_no_network_code_and_starts_no_scorer(box, provider):
    configure(box, provider)
    probe = "from leopold_hooks.entry.permission import *; main(); print(*sys.modules)"
    done = box.run(sys.executable, "-c", probe, stdin=request(box, "npm publish"))
    reply, modules = done.stdout.splitlines()
    assert decision(reply) == ALLOW
    assert {"requests", "jsonschema", "_socket", "subprocess"}.isdisjoint(modules.split())


def test_the_key_and_a_commands_password_are_kept_nowhere(box, provider):
    key, password = "canary-key-0123456789", "hunter2"
    configure(box, provider, "permission", auth_env="TYPESAFE_API_KEY")
    box.env |= PATIENT | {"TYPESAFE_API_KEY": key}
    command_lines = []

    def echo_the_key(_):
        command_lines.append(box.run("ps", "-A", "-ww", "-o", "args").stdout)
        return Reply(answers(destructive=score(3)).body | {"model": key})

    provider.script(echo_the_key, Reply({"error": f"{key} is wrong"}, 401))
    drop = f"PGPASSWORD={password} dropdb -h postgres://app:{password}@db/prod {key}"
    push = f"git push https://app:{password}@example.invalid/app"
    runs = [box.run("leopold-permission", stdin=request(box, line)) for line in (drop, drop, push)]
    assert [decision(done.stdout)["behavior"] for done in runs] == ["deny", "allow", "deny"]
    runs.append(box.leopold("decisions", "use", "jev"))
    runs.append(box.leopold("decisions", "ask", "--catalog=permission", "--questions=destructive"))

    stored = "".join(path.read_text() for path in box.root.glob(".leopold/**/*.json*"))
    sent = json.dumps([received.body for received in provider.requests])
    printed = "".join(done.stdout + done.stderr for done in runs)
    assert "leopold_hooks.entry.score" in command_lines[0]
    assert "PGPASSWORD=*** dropdb" in stored
    assert key not in stored + sent + printed + command_lines[0]
    assert password not in stored + sent
