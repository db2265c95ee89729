"""`leopold decisions use`, `check` and `ask`, and what `doctor` is told."""

import json
import os
import re

import pexpect
import pytest
import yaml

from leopold_hooks.decisions.catalog import catalog_problems, load_catalog
from leopold_hooks.decisions.health import check_files, decisions_health
from leopold_hooks.decisions.providers import load_config, parse_provider
from leopold_hooks.decisions.setup import choose_provider
from leopold_hooks.errors import InputError
from leopold_hooks.store.ledger import read_ledger
from leopold_hooks.store.project import Project
from tests.support.box import CHECKOUT
from tests.support.provider import (
    Reply,
    answers,
    configure,
    score,
    shipped_catalog,
    write_document,
)

ASK = ("decisions", "ask", "--catalog", "permission", "--questions", "destructive")


def config(box):
    return json.loads(box.read(".leopold/decisions/config.json"))


def files(box):
    return sorted(path.stem for path in (box.root / ".leopold/decisions").iterdir())


def test_use_writes_the_descriptor_and_copies_no_catalog_unasked(box, project):
    said = box.leopold("decisions", "use", "jev").stdout
    assert config(box) == json.loads(
        (CHECKOUT / "tests/stored/v1/leopold/decisions/config.json").read_text()
    )
    assert files(box) == ["config"]
    assert "TYPESAFE_API_KEY is not set" in said
    assert "--catalog NAME" in said


def test_use_names_the_flags_that_a_descriptor_still_lacks(box, project):
    said = box.leopold("decisions", "use", "generic", "--model", "mine").stdout
    assert "To finish, run `leopold decisions use generic --endpoint URL`." in said


def test_use_offers_each_catalog_at_a_terminal(box, project):
    terminal = pexpect.spawn("leopold decisions use jev", cwd=box.root, env=box.env, timeout=60)
    for name, reply in {"permission": "y", "routing": "n", "review": "", "triage": "y"}.items():
        terminal.expect_exact(f"Add {name}.json?")
        terminal.sendline(reply)
    terminal.expect(pexpect.EOF)
    assert files(box) == ["config", "permission", "triage"]


def test_switching_keeps_all_that_was_edited(box, project, provider):
    configure(box, provider, timeout_ms=77, region="eu")
    write_document(box, "config", before := config(box) | {"owner": "platform team"})
    edited = write_document(
        box, "review", shipped_catalog("review") | {"_note": "ours"}
    ).read_text()

    said = box.leopold("decisions", "use", "openrouter", "--model", "a/b", "--yes").stdout
    assert "UNCALIBRATED" in said
    assert '"thresholds_for": "openrouter"' in said
    assert files(box) == ["config", "permission", "review", "routing", "triage"]
    assert box.read(".leopold/decisions/review.json") == edited

    choose_provider(project, "none", {})
    choose_provider(project, "jev", {})
    after = config(box)
    assert after["providers"].pop("openrouter")["model"] == "a/b"
    assert after == before


def test_a_local_server_needs_no_key_and_its_claim_is_labelled(project):
    given = {"endpoint": "http://localhost:11434/v1/systemone", "model": "m", "calibrated": True}
    choose_provider(project, "ollama", given)
    assert decisions_health(project) == [
        (True, "provider ollama, model m: calibrated (operator-declared, unverified)"),
        (True, "no key is needed"),
    ]


@pytest.mark.parametrize(
    ("text", "name", "given", "message"),
    [
        ('{"provider": ', "jev", {}, "config.json:1: this is not valid JSON"),
        ("{}", "jeff", {}, "'jeff' is not a provider"),
        ("{}", "jev", {"model": "jev-latest"}, "moving alias"),
    ],
)
def test_use_changes_nothing_when_it_refuses(box, project, text, name, given, message):
    path = box.write(".leopold/decisions/config.json", text)
    with pytest.raises(InputError, match=message):
        choose_provider(project, name, given)
    assert path.read_text() == text


def test_with_nothing_configured_check_passes_and_doctor_is_silent(box):
    assert box.leopold("decisions", "check").stdout == "No decisions are configured.\n"
    box.plan("")
    assert decisions_health(Project(str(box.root))) == []


def test_doctor_is_told_of_the_provider_the_key_and_each_catalog(box, project, provider):
    configure(box, provider, "permission", auth_env="MY_KEY")
    write_document(box, "review", shipped_catalog("review") | {"thresholds_for": "vercel"})
    assert [is_well for is_well, _ in decisions_health(project)] == [True, False, True, False]
    os.environ["MY_KEY"] = "canary-0123456789"
    assert [line for _, line in decisions_health(project)][:3] == [
        "provider jev, model jev-1.13.0: calibrated",
        "MY_KEY is set",
        "permission.json is valid",
    ]


def test_check_takes_file_names_and_needs_no_key(box, project, provider):
    configure(box, provider, "permission", auth_env="UNSET_KEY")
    broken = shipped_catalog("review")
    del broken["thresholds"]["is_defect"]
    write_document(box, "review", broken)
    box.leopold("decisions", "check", ".leopold/decisions/permission.json")
    complaint = box.leopold("decisions", "check", ".leopold/decisions/config.json", status=1).stderr
    assert complaint.startswith(".leopold/decisions: review.json: thresholds.is_defect is missing.")
    assert [is_well for is_well, _ in check_files([], project)] == [True, True, False]
    with pytest.raises(InputError, match=r"absent\.json is not"):
        check_files(["absent.json"], project)


def test_the_pre_commit_hook_stops_a_broken_catalog(box, provider):
    manifest = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    hooks = [hook | {"language": "system"} for hook in manifest if hook["id"] == "leopold-catalogs"]
    box.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
    box.run("pre-commit", "install")
    configure(box, provider, "review")
    box.commit()
    write_document(box, "review", shipped_catalog("review") | {"thresholds_for": "vercel"})
    refused = box.run("git", "commit", "-am", "Borrow the bars", status=1)
    assert "review.json: thresholds_for names vercel, but the provider is jev" in refused.stderr


def test_ask_prints_one_line_and_writes_nothing(box, provider):
    configure(box, provider, "permission")
    box.commit()
    provider.script(answers(destructive=score(2.9)))
    state = box.write("../state.json", '{"command": "TOKEN=abc npm publish"}')
    flags = ("--leo-dir", "app/.leopold", "--state-file", state, "--schema", "any.json")
    (line,) = box.leopold(*ASK, *flags, cwd="..").stdout.splitlines()
    printed = json.loads(line)
    levels = shipped_catalog("permission")["questions"]["destructive"]["criteria"]
    assert [event["event"] for event in printed.pop("events")] == [
        "decision_asked",
        "decision_answered",
    ]
    assert printed == {
        "provider": "jev",
        "source": "config",
        "usable": True,
        "bands": {"destructive": "act"},
        "answers": {
            "destructive": score(2.9)
            | {"ok": True, "provider": "jev", "model": "jev-1.13.0"}
            | {"legend": dict(zip("0123", levels, strict=True))}
        },
    }
    assert provider.requests[0].body["state"] == {"command": "TOKEN=*** npm publish"}
    assert box.git("status", "--porcelain") == ""


def test_ask_with_a_timeout_makes_one_request_and_a_failure_exits_0(box, provider):
    configure(box, provider, "permission")
    provider.script(Reply("busy", 429))
    printed = json.loads(box.leopold(*ASK, "--timeout-ms", 30_000).stdout)
    assert printed["answers"]["destructive"] == {
        "ok": False,
        "reason": "rate_limit",
        "provider": "jev",
        "detail": "HTTP 429: busy",
    }
    assert [request.body["state"] for request in provider.requests] == [{}]


@pytest.mark.parametrize(
    "words", [ASK[:4], (*ASK, "--state-file", "absent"), (*ASK, "--state-file", "README.md")]
)
def test_wrong_usage_of_ask_exits_64(box, project, words):
    done = box.leopold(*words, status=64)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_the_manuals_examples_are_valid():
    manual = (CHECKOUT / "docs/decisions.md").read_text()
    config, catalog = map(json.loads, re.findall(r"```json\n(.*?)```", manual, re.DOTALL))
    providers = [parse_provider(*entry) for entry in config["providers"].items()]
    assert [provider.speaks_chat for provider in providers] == [False, True, False]
    assert catalog_problems(catalog, providers[-1]) == []


def test_the_files_of_version_1_still_open(box):
    (box.root / ".leopold").symlink_to(CHECKOUT / "tests/stored/v1/leopold")
    project = Project(str(box.root))
    provider = load_config(project.path("decisions")).provider()
    assert (provider.name, provider.model, provider.timeout_ms) == ("jev", "jev-1.13.0", 5000)
    (question,) = load_catalog(project.path("decisions"), "permission", provider).values()
    assert (question.id, question.thresholds.act, len(question.options)) == ("destructive", 0.6, 4)
    (entry,) = read_ledger(project)
    assert (entry.decision["certainty"], entry.outcome["correct"]) == (0.9, True)
