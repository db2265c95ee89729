import json
import re

import pytest

from leopold_hooks.lock import turn_on
from leopold_hooks.store.project import Project
from tests.support.clients import connect, trust_in_codex
from tests.support.model import ScriptedModel
from tests.wiring.tools import CLAUDE, CODEX, CONFIG, files, init_from_an_install_that_moves


def faults(box, **options):
    """Each fault with its fix."""
    done = box.leopold("doctor", status=None, **options)
    lines = done.stdout.replace("\n       ", " ").splitlines()
    found = [line for line in lines if line.startswith("fault")]
    assert done.returncode == bool(found), done.stdout + done.stderr
    return found


def assert_faults(box, *expected):
    found = faults(box)
    assert len(found) == len(expected), found
    assert all(words in line for words, line in zip(expected, found, strict=True)), found


def test_a_sound_project_has_no_fault_and_is_left_as_it_was(box):
    box.leopold("init", "--harness", "claude")
    turn_on(Project(str(box.root)))
    before = files(box.root)

    said = box.leopold("doctor", env={"LEOPOLD_RUN": str(box.root)}).stdout

    assert said.count("answers as it should") == 3
    assert "The lock is on" in said
    assert files(box.root) == before


def test_a_moved_install_is_found_and_init_repairs_it(box):
    move = init_from_an_install_that_moves(box, "--harness", "claude")
    assert_faults(box)

    move()
    assert_faults(box, *["stale"] * 4)

    box.leopold("init")
    assert_faults(box)


def test_hooks_that_start_but_do_not_work_are_found(box):
    init_from_an_install_that_moves(box, "--harness", "claude", "--no-pre-commit")
    scripts = {"guard": "true", "permission": "echo No module >&2; exit 1", "continue": "exit 2"}
    for name, script in scripts.items():
        next(box.home.glob(f"*/leopold-{name}")).write_text(f"#!/bin/sh\n{script}\n")

    assert_faults(
        box,
        "did not refuse a commit",
        "did not allow a harmless command (No module)",
        "did not let another window stop",
    )


def test_every_fault_is_listed_in_one_pass_with_its_fix(box):
    box.leopold("init", "--harness", "claude")
    settings = json.loads(box.read(CLAUDE))
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash|PowerShell|.*Edit|Write"
    del settings["hooks"]["Stop"]
    box.write(CLAUDE, json.dumps(settings))
    box.write(".claude/settings.json", '{"disableAllHooks": true}')
    box.env["CLAUDE_CODE_SIMPLE"] = "1"
    turn_on(Project(str(box.root)), owner={"engine": "driver", "pid": 1})
    for name in ("pre-push", "pre-commit"):
        (box.root / ".git/hooks" / name).unlink()
    box.settings("max_iteration: 5\nautonomy: sometimes\nparallel: many\n")
    box.write(".leopold/decisions/routing.json", "{")

    assert_faults(
        box,
        "does not match Monitor. Run `leopold init`.",
        "Stop has no hook of ours. Run `leopold init`.",
        "disableAllHooks in .claude/settings.json. Remove",
        "CLAUDE_CODE_SIMPLE in the environment. Unset",
        "pre-push",
        "does not start the plan check. Run `leopold init`.",
        "dead run. Resume it",
        "Did you mean `max_iterations`?",
        "GUARDRAILS.md:2: autonomy must be",
        "GUARDRAILS.md:3: parallel must be",
        "routing.json",
    )


def test_files_that_are_gone_or_broken_are_faults(box):
    box.leopold("init", "--harness", "claude")
    box.write(CLAUDE, box.read(CLAUDE)[:-5])
    box.write(CONFIG, "repos: [")
    assert_faults(box, "not valid JSON", "not valid YAML")

    for name in (CLAUDE, CONFIG):
        (box.root / name).unlink()
    box.write(".leopold/state.json", "{")
    assert_faults(box, "not wired", "reference-transaction", "not checked", "leopold stop")


def test_a_tracked_hooks_folder_gets_the_lines_to_add(box):
    box.write("hooks/pre-commit", "#!/bin/sh\n")
    box.commit()
    box.git("config", "core.hooksPath", "hooks")
    box.leopold("init", "--harness", "claude")

    assert_faults(box, "hooks/pre-push", "add this line to hooks/pre-commit")


@pytest.mark.clients
def test_codex_is_asked_whether_it_would_run_the_hooks(box):
    with ScriptedModel([]) as model:
        connect(box, model)
        box.leopold("init", "--harness", "codex", "--no-pre-commit")
        assert_faults(box, "has not trusted this project")

        trust_in_codex(box, box.root, hooks=False)
        assert_faults(box, "has not trusted the hooks for PermissionRequest, PreToolUse, Stop")

        connect(box, model)
        trust_in_codex(box, box.root)
        assert_faults(box)

        with (box.home / ".codex/config.toml").open("a") as config:
            config.write("enabled = false\n")
        assert_faults(box, "hooks for Stop are switched off")

        box.write(CODEX, json.dumps(json.loads(box.read(CODEX)) | {"comment": "Ours"}))
        assert_faults(box, "comment")

        box.write(".codex/config.toml", "[features]\nhooks = false\n")
        assert_faults(box, "hooks are switched off")
    assert model.requests == []


def stand_in(box, name, printed):
    box.write(f"../bin/{name}", f"#!/bin/sh\necho '{printed}'\n").chmod(0o755)
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"


@pytest.mark.parametrize(
    ("printed", "line"),
    [
        ("2.1.1000 (Claude Code)", "ok     Claude Code 2.1.1000 is installed."),
        ("2.1.283 (Claude Code)", "note   Claude Code 2.1.283 may lack `onFailure: block`"),
        ("2.1.195 (Claude Code)", "may lack the permission hook in headless sessions"),
        ("no such option", "note   Claude Code does not say its version."),
    ],
)
def test_it_names_a_clients_version_and_what_an_old_one_lacks(box, printed, line):
    stand_in(box, "claude", printed)
    box.leopold("init", "--no-pre-commit")
    assert line in box.leopold("doctor").stdout


@pytest.mark.clients
def test_a_codex_that_is_merely_on_the_path_is_a_note_until_it_is_chosen(box):
    with ScriptedModel([]) as model:
        connect(box, model)
        box.leopold("init", "--no-pre-commit")
        box.leopold("init", "--global")
        said = box.leopold("doctor").stdout
        assert "note   Codex has not trusted this project" in said
        assert re.search(r"Codex \d+\.\d+", said)

        box.env["LEOPOLD_HARNESS"] = "codex"
        assert_faults(box, "has not trusted this project")


def test_hooks_from_before_mcp_tools_were_judged_are_a_note(box):
    box.leopold("init", "--harness", "claude", "--no-pre-commit")
    box.write(CLAUDE, box.read(CLAUDE).replace("|mcp__.*", ""))
    assert "does not match the tools of MCP servers" in box.leopold("doctor").stdout


def test_without_a_project_it_points_to_init(box):
    assert "leopold init" in box.leopold("doctor", status=2).stderr
