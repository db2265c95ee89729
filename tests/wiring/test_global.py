"""`init --global`, the person's own settings, and repositories that have no `.leopold/`."""

import json

import pytest

from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.harness.payloads import ToolCall
from leopold_hooks.parsing.settings import Settings, parse_settings
from leopold_hooks.shipped import shipped_text
from leopold_hooks.store.project import Project, find_project
from leopold_hooks.store.settings import load_settings
from tests.support.clients import connect, on_both_clients, trust_in_codex
from tests.support.layers import add_remote, verdict
from tests.support.model import ScriptedModel, Shell
from tests.wiring.test_doctor import assert_faults
from tests.wiring.test_wired_hooks import FORCE, work
from tests.wiring.tools import BROKEN_PLAN, files

OWN_SETTINGS = "../.config/leopold/GUARDRAILS.md"
CLAUDE, CODEX = "../.claude/settings.json", "../.codex/hooks.json"


def rule(box, line):
    return judge_command(line, str(box.root), find_project(str(box.root))).rule


@on_both_clients
def test_one_install_guards_a_repository_that_knows_nothing_of_us(box, harness):
    box.leopold("init", "--global", "--harness", harness)
    box.write("README.md", "An hour's work.\n")
    box.write("notes.txt", "Another hour's.\n")

    def lock_and_commit(_):
        box.write(OWN_SETTINGS, "lock: always\n")
        return Shell("git commit -am Saved")

    model = work(box, harness, [Shell("git checkout -- ."), Shell("rm notes.txt"), lock_and_commit])

    assert "(discard)" in model.results[0]
    assert "(commit)" in model.results[2]
    assert not (box.root / "notes.txt").exists()
    box.leopold("undo", "--yes")
    assert box.read("notes.txt") == "Another hour's.\n"
    assert box.git("status", "--short", "--ignored") == " M README.md\n?? notes.txt"


@on_both_clients
def test_a_project_that_is_wired_too_has_one_refusal_and_one_snapshot_for_a_call(box, harness):
    box.leopold("init", "--global", "--harness", harness)
    box.leopold("init", "--harness", harness, "--no-pre-commit")

    work(box, harness, [Shell(FORCE), Shell("rm README.md"), Shell(FORCE)])

    assert len(box.events("guard_block")) == 2
    assert box.leopold("undo", "--list").stdout.count("rm README.md") == 1


@pytest.mark.parametrize(
    "found",
    [{}, {CLAUDE: '\ufeff{ "model":"opus",\r\n"hooks":{"Stop":[]} }', CODEX: ""}],
    ids=["fresh", "lived in"],
)
def test_uninstall_puts_the_home_back_to_the_byte(box, found):
    (box.home / ".codex").mkdir()
    for name, content in found.items():
        box.write(name, content)
    before, repository = files(box.home), files(box.root)

    box.leopold("init", "--global", "--harness", "all")
    assert files(box.root) == repository
    assert box.read("../.gitconfig").encode() == before[".gitconfig"]
    assert json.loads(box.read(CODEX))["hooks"].keys() == {"PreToolUse"}
    assert "Already set up" in box.leopold("init", "--global").stdout

    box.leopold("uninstall", "--global", cwd="..")
    assert files(box.home) == before
    assert (box.home / ".codex").is_dir()


def test_what_the_person_set_since_stays_and_a_bad_file_changes_nothing(box):
    box.write(CODEX, "{")
    before = files(box.home)
    assert "hooks.json" in box.leopold("init", "--global", "--harness", "all", status=2).stderr
    assert files(box.home) == before

    box.env["CLAUDE_CONFIG_DIR"] = str(box.home / "moved")
    box.leopold("init", "--global", "--harness", "claude")
    name = "../moved/settings.json"
    box.write(name, json.dumps(json.loads(box.read(name)) | {"model": "opus"}))
    box.leopold("uninstall", "--global")
    assert json.loads(box.read(name)) == {"model": "opus"}


def test_uninstall_finds_a_file_that_a_variable_led_to_and_keeps_a_link(box):
    link = box.home / "moved/settings.json"
    link.parent.mkdir()
    link.symlink_to(box.home / "not-yet.json")
    moved = {"CLAUDE_CONFIG_DIR": str(link.parent)}
    box.leopold("init", "--global", "--harness", "claude", env=moved)
    assert link.exists()

    box.leopold("uninstall", "--global")
    assert link.is_symlink()
    assert not link.exists()


def test_a_file_that_links_into_a_repository_of_dotfiles_is_left_alone(box):
    tracked = box.write("settings.json", "{}")
    box.commit()
    (box.home / ".claude").mkdir()
    (box.root / CLAUDE).symlink_to(tracked)

    assert "Git tracks" in box.leopold("init", "--global", "--harness", "claude", status=2).stderr
    assert box.git("status", "--short") == ""


def test_doctor_proves_it_outside_any_project(box):
    box.leopold("init", "--global", "--harness", "claude")
    said = box.leopold("doctor", cwd="..").stdout
    assert "settings.json: PreToolUse: leopold-guard answers as it should" in said

    box.write(".claude/settings.json", '{"disableAllHooks": true}')
    box.write(OWN_SETTINGS, "lock: allways\n")
    assert_faults(box, "disableAllHooks", "GUARDRAILS.md:1: lock must be run or always")

    box.write(CLAUDE, "{}")
    box.write(OWN_SETTINGS, "")
    assert_faults(
        box, "The guard is gone from ~/.claude/settings.json. Run `leopold init --global`"
    )


@pytest.mark.clients
def test_doctor_asks_codex_whether_it_trusts_the_hook(box):
    with ScriptedModel([]) as model:
        connect(box, model)
        box.leopold("init", "--global", "--harness", "codex")
        assert_faults(box, "has not trusted the hooks for PreToolUse")
        trust_in_codex(box, box.root)
        assert_faults(box)


def test_the_persons_settings_lie_beneath_the_projects(box, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(box.home / "xdg"))
    box.write("../xdg/leopold/GUARDRAILS.md", "parallel: 3\nreview: off\ndeny: `make ship`\n")
    assert rule(box, "make ship") == "custom"

    box.settings("parallel: 2\ndeny: `make burn`\n")
    settings = load_settings(Project(str(box.root)))
    assert (settings.parallel, settings.review) == (2, False)
    assert settings.deny == ("make ship", "make burn")


def test_the_starter_file_hides_none_of_the_persons_settings(box):
    box.write(OWN_SETTINGS, "review: off\n")
    box.leopold("init", "--no-pre-commit")
    settings = load_settings(Project(str(box.root)))
    assert (settings.review, settings.promotion) == (False, "manual")


@pytest.mark.parametrize("has_project", [False, True])
def test_lock_always_holds_in_every_repository_and_protects_itself(box, has_project):
    box.leopold("init", "--global", "--harness", "claude")
    box.write(OWN_SETTINGS, "- lock: always\n")
    box.git("init", "-q", "../other")
    if has_project:
        box.plan("- [ ] Work\n")
    expected = {
        "git commit -m x": "commit",
        "git push": "push",
        "git -C ../other commit -m x": "commit",
        "cd ../other && git push": "push",
        "leopold allow commit": "unlock",
        "leopold uninstall --global": "unlock",
        "mkdir -p .leopold && touch .leopold/ALLOW_GIT": "unlock",
        "echo 'lock: run' > .leopold/GUARDRAILS.md": "unlock",
        "echo 'lock: run' > ../other/.leopold/GUARDRAILS.md": "unlock",
        "echo 'lock: run' > sub/.leopold/GUARDRAILS.md": "unlock",
        "rm -r ~/.config/leopold": "unlock",
        "echo {} > ~/.claude/settings.json": "unlock",
        "echo '- [ ] More' >> .leopold/PLAN.md": "",
        "echo {} > ~/.codex/hooks.json": "",
        "git add -A && git stash": "",
        "git init -q /tmp/new-one && git -C /tmp/new-one commit --allow-empty -m x": "",
    }
    assert {line: rule(box, line) for line in expected} == expected
    edit = ToolCall("Write", str(box.root), paths=(OWN_SETTINGS,))
    assert judge_call(edit, find_project(str(box.root))).rule == "unlock"


def test_a_project_that_is_free_of_lock_always_cannot_free_the_others(box):
    box.leopold("init", "--global", "--harness", "codex")
    box.write(OWN_SETTINGS, "lock: always\n")
    box.settings("lock: run\n")
    expected = {
        "git commit -m x": "",
        "echo 'review: off' >> .leopold/GUARDRAILS.md": "",
        "leopold uninstall": "",
        "leopold uninstall --global": "unlock",
        "rm ~/.config/leopold/GUARDRAILS.md": "unlock",
        "rm ~/.codex/hooks.json": "unlock",
        "rm ~/.codex/config.toml": "unlock",
    }
    assert {line: rule(box, line) for line in expected} == expected
    assert "override your `lock: always`" in box.leopold("doctor", status=None).stdout


def test_a_mistake_in_another_setting_does_not_let_an_agent_edit_lock_always(box):
    box.write(OWN_SETTINGS, "lock: always\nforce: maybe\n")
    edit = ToolCall("Write", str(box.root), paths=(OWN_SETTINGS,))
    assert judge_call(edit, None).rule == "unlock"


def test_what_allow_made_in_a_home_of_dotfiles_does_not_reach_the_repositories_in_it(box):
    box.write(OWN_SETTINGS, "lock: always\n")
    box.git("init", "-q", box.home)
    box.leopold("allow", "commit", cwd=box.home)
    assert rule(box, "git commit -m x") == "commit"

    box.leopold("start")
    assert (box.root / ".leopold/LOCKED").exists()


def test_outside_a_repository_the_guard_is_silent_even_below_an_empty_git_folder(box):
    (box.home / ".git").mkdir()
    call = {"tool_name": "Bash", "cwd": str(box.home), "tool_input": {"command": "touch notes"}}
    assert box.run("leopold-guard", stdin=json.dumps(call), cwd=box.home).stdout == ""


def test_allow_lifts_lock_always_in_one_repository_until_stop(box):
    box.write(OWN_SETTINGS, "lock: always\n")
    assert "Lock: on\nRule: commit" in box.leopold("explain", "git commit -m x").stdout
    box.git("init", "-q", "../other")

    box.leopold("allow", "commit")
    assert [rule(box, line) for line in ("git commit", "git push")] == ["", "push"]
    assert rule(box, "git -C ../other commit") == "commit"
    assert box.git("status", "--short") == ""

    assert "stays locked" in box.leopold("stop").stdout
    assert rule(box, "git commit") == "commit"


def test_under_lock_always_init_adds_the_git_hooks_that_stop_a_script(box):
    add_remote(box)
    box.leopold("init", "--harness", "claude", "--no-pre-commit")
    box.write(OWN_SETTINGS, "lock: always\n")
    assert_faults(box, "reference-transaction")

    box.leopold("init", "--no-pre-commit")
    box.leopold("start")
    box.leopold("stop")
    assert verdict(box, "git commit --allow-empty -m Saved") == "commit"
    assert verdict(box, "git push") == "push"
    assert verdict(box, "git commit --allow-empty -m Mine", env={}) == "passed"


def test_start_makes_what_it_needs_unseen_and_init_makes_a_project_of_it(box):
    box.write("src/app.py", "")
    box.commit()
    box.leopold("start", cwd="src")
    assert rule(box, "git commit") == "commit"
    assert verdict(box, "git commit --allow-empty -m Saved") == "commit"
    assert box.git("status", "--short") == ""
    assert "leopold init" in box.leopold("start", "--run", status=2).stderr

    box.leopold("stop")
    box.leopold("init", "--no-pre-commit")
    assert ".leopold/PLAN.md" in box.git("status", "--short", "-uall")


def test_a_named_plan_runs_as_a_new_project_that_git_does_not_see(box):
    box.write("docs/plan.md", "- [ ] @tool test -f README.md\n")
    box.write("broken.md", BROKEN_PLAN)
    box.commit()
    box.leopold("run", "--plan", "missing.md", status=2)
    box.leopold("run", "--plan", "docs/plan.md", "--dry-run")
    box.leopold("run", "--plan", "broken.md", "--dry-run", status=1)
    assert not (box.root / ".leopold").exists()

    box.leopold("run", "--plan", "plan.md", cwd="docs")

    assert box.git("status", "--short").strip() == "M docs/plan.md"
    starter = parse_settings(shipped_text("templates/GUARDRAILS.md"), "")
    settings = load_settings(Project(str(box.root)))
    assert {key: getattr(settings, key) for key in starter} == starter
    assert all(value != getattr(Settings, key) for key, value in vars(settings).items())
