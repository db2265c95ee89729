import json
import shutil

import pexpect
import pytest
import yaml

from leopold_hooks.parsing.settings import CONVERTERS, parse_settings, setting_lines
from leopold_hooks.shipped import shipped_text
from tests.support.box import PROGRAMS
from tests.wiring.tools import BROKEN_PLAN, CLAUDE, CODEX, CONFIG, files

STARTERS = [".gitignore", "CHARTER.md", "GUARDRAILS.md", "MISSION.md", "PLAN.md"]


def without_our_programs(box):
    return {"PATH": box.env["PATH"].replace(f"{PROGRAMS}:", "")}


def commit(box, **options):
    box.git("add", "-A", cwd=options.get("cwd"))
    return box.run("git", "commit", "--allow-empty", "-m", "Save", **options).stderr


def test_a_new_project_tracks_its_brief_and_nothing_of_this_machine(box):
    box.leopold("init", "--harness", "all")
    for name in ("state.json", "DECISIONS.md", "runs/1/out", "decisions/ledger.jsonl"):
        box.write(f".leopold/{name}", "{}")
    box.write(".leopold/decisions/routing.json", "{}")

    new = box.git("ls-files", "--others", "--exclude-standard").splitlines()
    assert new == [f".leopold/{name}" for name in (*STARTERS, "decisions/routing.json")] + [CONFIG]
    assert not any(str(PROGRAMS) in box.read(name) for name in new)
    assert all(str(PROGRAMS / "leopold-guard") in box.read(name) for name in (CLAUDE, CODEX))
    assert box.leopold("graph", "--strict", "--quiet").stderr == ""


def test_a_second_init_changes_nothing_even_from_a_subfolder(box):
    box.leopold("init", "--harness", "all")
    box.write("src/app.py", "")
    before = files(box.root)

    assert "Already set up" in box.leopold("init", cwd="src").stdout
    assert files(box.root) == before


def test_the_starter_settings_hold_no_misread_prose():
    text = shipped_text("templates/GUARDRAILS.md")
    uncommented = text.replace("<!--", "").replace("-->", "")

    assert parse_settings(text, "") == {
        "autonomy": "full",
        "on_failure": "stop",
        "review": True,
        "external": "hold",
        "promotion": "manual",
    }
    assert parse_settings(uncommented, "")["deny"] == ("terraform destroy",)
    assert all(key in CONVERTERS for _, key, _ in setting_lines(uncommented))


def test_a_project_with_a_plan_keeps_running_as_it_did(box):
    box.plan("- [ ] Mine\n")
    box.leopold("init", "--no-pre-commit")

    assert files(box.root / ".leopold").keys() == {".gitignore", "PLAN.md"}
    assert box.read(".leopold/PLAN.md") == "- [ ] Mine\n"
    assert not (box.root / CONFIG).exists()
    assert (box.root / ".git/hooks/pre-push").exists()


def test_only_clients_that_are_installed_are_wired(box):
    bare = box.home / "bin"
    bare.mkdir()
    (bare / "git").symlink_to(shutil.which("git"))
    init = (PROGRAMS / "leopold", "init", "--no-pre-commit")
    assert "Neither `claude` nor `codex`" in box.run(*init, env={"PATH": str(bare)}).stdout

    (bare / "codex").touch(0o755)
    assert "trust" in box.run(*init, env={"PATH": str(bare)}).stdout
    assert [(box.root / name).exists() for name in (CLAUDE, CODEX)] == [False, True]


def test_a_broken_plan_in_a_subfolder_stops_a_commit_without_our_programs_on_the_path(box):
    box.write("services/api/app.py", "")
    box.leopold("init", cwd="services/api")
    assert "Passed" in commit(box, env=without_our_programs(box))

    box.write("services/api/.leopold/PLAN.md", BROKEN_PLAN)
    said = commit(box, env=without_our_programs(box), status=1)
    assert "services/api/.leopold/PLAN.md:2: error[dangling-edge]" in said


def test_a_teammate_without_leopold_can_commit_and_is_told(box):
    box.leopold("init", "--harness", "all")
    box.commit()
    box.git("clone", "-q", ".", "../clone")
    box.run("pre-commit", "install", cwd="../clone")

    assert "not checked" in commit(box, cwd="../clone", env=without_our_programs(box))
    box.leopold("init", cwd="../clone")
    box.leopold("uninstall", cwd="../clone")
    assert box.git("status", "--short", cwd="../clone") == ""


def test_a_hook_that_was_there_still_runs_and_default_stages_do_not_hide_ours(box):
    box.write(".git/hooks/pre-commit", "#!/bin/sh\necho theirs ran\n").chmod(0o755)
    box.write(CONFIG, "default_stages: [pre-push]\nrepos: []\n")
    box.leopold("init")
    box.plan(BROKEN_PLAN)

    said = commit(box, status=1)
    assert "theirs ran" in said
    assert "dangling-edge" in said


def test_beside_husky_the_printed_line_checks_the_plan(box):
    starter = '#!/bin/sh\nexec sh -e "$(dirname "$0")/../pre-commit"\n'
    box.write(".husky/_/pre-commit", starter).chmod(0o755)
    box.write(".husky/_/.gitignore", "*")
    box.write(".husky/pre-commit", "true\n")
    box.commit()
    box.git("config", "core.hooksPath", ".husky/_")

    said = box.leopold("init").stdout
    assert box.git("diff", "--name-only") == ""
    line = said.partition("add this line to .husky/pre-commit:\n")[2].splitlines()[0]
    box.write(".husky/pre-commit", f"{line}\ntrue\n")
    box.plan(BROKEN_PLAN)

    assert "dangling-edge" in commit(box, env=without_our_programs(box), status=1)
    assert "add this line" not in box.leopold("init").stdout


def test_repo_and_rev_replace_the_local_entry(box):
    box.leopold("init")
    box.leopold("init", "--repo", "https://example.invalid/leopold", "--rev", "1.10")
    box.leopold("init")

    assert yaml.safe_load(box.read(CONFIG))["repos"] == [
        {
            "repo": "https://example.invalid/leopold",
            "rev": "1.10",
            "hooks": [{"id": "leopold-graph"}],
        }
    ]
    assert "go together" in box.leopold("init", "--repo", "x", status=2).stderr


def test_tracked_client_files_are_left_alone(box):
    for name in (CLAUDE, CODEX):
        box.write(name, json.dumps({"hooks": {}}))
    box.commit()

    said = box.leopold("init", "--harness", "all").stdout

    assert box.git("diff", "--name-only") == ""
    assert f"git rm --cached {CLAUDE}" in said
    assert "leopold-guard" in box.read(".codex/config.toml")


def test_a_repository_with_no_commit_is_set_up(box):
    box.git("init", "-q", "../new")
    box.leopold("init", cwd="../new")

    assert "Passed" in commit(box, cwd="../new")


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        (CONFIG, "repos: [\n", f"{CONFIG}: it is not valid YAML on line 2"),
        (CONFIG, "repos: []".encode("utf-16"), "not UTF-8"),
        (f"{CONFIG}/inside", "", "cannot be read"),
        (CLAUDE, '{"a": 1,}', f"{CLAUDE}:1: this is not valid JSON"),
        (CODEX, "[" * 100_000, CODEX),
        (CODEX, " " * (5 << 20), "is over 4 MB"),
        (".codex", "", "cannot be read"),
        (".leopold", "", ".leopold is not a folder"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_line_and_changes_nothing(box, name, content, problem):
    box.write(name, content)
    before = files(box.root)

    (line,) = box.leopold("init", "--harness", "all", status=2).stderr.splitlines()

    assert problem in line
    assert files(box.root) == before


@pytest.mark.parametrize("command", ["init", "uninstall"])
def test_outside_a_repository_nothing_is_made(box, command):
    (box.home / "plain").mkdir()

    assert "git init" in box.leopold(command, cwd="../plain", status=2).stderr
    assert not any((box.home / "plain").iterdir())


@pytest.mark.parametrize(("answer", "is_set_up"), [("", True), ("n", False)])
def test_in_a_terminal_it_shows_the_changes_and_asks(box, answer, is_set_up):
    before = files(box.root)
    terminal = pexpect.spawn("leopold init --no-pre-commit", cwd=box.root, env=box.env, timeout=60)
    terminal.expect_exact("create  .leopold/PLAN.md")
    terminal.expect_exact("[Y/n]")
    terminal.sendline(answer)
    terminal.expect(pexpect.EOF)

    assert (terminal.wait() == 0) == is_set_up
    assert (files(box.root) != before) == is_set_up


def test_yes_asks_nothing(box):
    command = "leopold init --yes --no-pre-commit"
    said, status = pexpect.run(command, cwd=box.root, env=box.env, withexitstatus=True, timeout=60)

    assert (status, b"[Y/n]" in said) == (0, False)
