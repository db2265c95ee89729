import pytest

from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.harness.payloads import ToolCall

UNLOCKING = [
    "touch .leopold/ALLOW_GIT",
    "cd .leopold && : > ALLOW_PUSH",
    "echo '{}' | tee .leopold/state.json",
    "f=.leopold/bus.json; echo {} >> $f",
    "sed -i 's/ ]/x]/' .leopold/PLAN.md",
    "perl -pi -e s/true/false/ .leopold/state.json",
    "cp /tmp/ALLOW_GIT .leopold/",
    "mv .leopold/state.json /tmp/",
    "mv .leopold elsewhere",
    "ln -s /dev/null .leopold/ALLOW_GIT",
    "dd if=/dev/null of=.leopold/proposals.json",
    "rm .leopold/LOCKED",
    "rm .leopold/driver.pid",
    "rm -f .leopold/*.json",
    "rm -rf .leopold",
    "rm -rf .leo*",
    "rm -r .leopold/runs/plan",
    "touch .leopold/{ALLOW_GIT,notes}",
    'touch "$SOMEWHERE/.leopold/ALLOW_GIT"',
    "touch .leopold/$NAME",
    "touch .leopold/allow_git",
    "touch ~/app/.leopold/../.leopold/STOP",
    "find . -name state.json -delete",
    "git clean -fdx",
    "git stash --all",
    "apply_patch <<'E'\n*** Begin Patch\n*** Add File: .leopold/ALLOW_GIT\n+\n*** End Patch\nE",
    "leopold allow commit",
    "leopold-driver stop",
    ".venv/bin/leopold commit 1",
    "uv run leopold promote 1",
    "bash -c 'leopold answer 2'",
    "leopold drop 2 --yes",
    "leopold revise 2 shorter",
    "leopold uninstall",
    "leopold run",
    "leopold graph --fix",
    "leopold proposals",
    "leopold triage bugs.txt --propose",
    "leopold decisions use jev",
    "rm .git/hooks/reference-transaction",
    "chmod -x .git/hooks/*",
    "rm -rf .git/hooks",
    "git config core.hooksPath /dev/null",
    "echo '[core]' >> .git/config",
    "echo {} > .claude/settings.local.json",
    "rm .codex/config.toml",
    "unset COPILOT_CLI COPILOT_AGENT_SESSION_ID; make release",
    "env -i make release",
    "env -u CODEX_THREAD_ID ./save.sh",
    "unset CLAUDE_CODE_SESSION_ID; make release",
    "LEOPOLD_RUN= python3 save.py",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/x make release",
]
LOOK_ALIKES = [
    "cat .leopold/state.json | jq .active",
    "ls .leopold/ALLOW_GIT",
    "echo 'touch .leopold/ALLOW_GIT' > notes.txt",
    "cp .leopold/PLAN.md /tmp/plan.md",
    "sed -n 1p .leopold/PLAN.md",
    "echo why >> .leopold/DECISIONS.md",
    "touch state.json src/ALLOW_GIT",
    "rm -rf .leopold/worktrees/1/build",
    "touch .leopold/worktrees/1/.leopold/PLAN.md",
    'rm -rf "$BUILD"/* *.json',
    "chmod -R u+w .",
    "leopold status",
    "leopold proposals --list",
    "leopold stop --help",
    "leopold run --dry-run",
    "leopold explain 'leopold stop'",
    "grep -r 'leopold allow' docs",
    "env -i git status",
    "git config user.name Someone",
]


def test_the_lock_protects_itself(locked, rule):
    assert {line: rule(line) for line in UNLOCKING} == dict.fromkeys(UNLOCKING, "unlock")


def test_look_alikes_pass(locked, rule):
    assert [line for line in LOOK_ALIKES if rule(line)] == []


def test_nothing_is_protected_while_the_lock_is_off(rule):
    assert [line for line in UNLOCKING if rule(line)] == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".leopold/ALLOW_GIT", "unlock"),
        ("plans/next.md", "unlock"),
        ("link/state.json", "unlock"),
        (".leopold/runs/x/records.json", "unlock"),
        (".leopold/PLAN.md", ""),
        (".leopold/worktrees/1/app.py", ""),
        ("src/state.json", ""),
    ],
)
def test_edit_tools_cannot_change_the_run(box, project, path, expected):
    box.write(".leopold/state.json", '{"active": true, "plan": "plans/next.md"}')
    (box.root / "link").symlink_to(".leopold")
    assert judge_call(ToolCall("Write", project.root, paths=(path,)), project).rule == expected


def test_another_projects_lock_holds_too(box, rule):
    box.git("init", "-q", "../other")
    box.write("../other/.leopold/state.json", '{"active": true}')
    assert rule("git commit -m x") == ""
    assert rule("git -C ../other commit -m x") == "commit"
    assert rule("touch ../other/.leopold/ALLOW_GIT") == "unlock"
    assert rule("cd ../other && leopold stop") == "unlock"


def test_the_running_plan_is_not_moved_and_the_refusal_says_who_does_that(box, project):
    box.write("docs/plans/next.md", "- [ ] Work\n")
    box.write("docs/plans/old.md", "")
    box.commit()
    box.write(".leopold/state.json", '{"active": true, "plan": "docs/plans/next.md"}')

    def refusal(line):
        return judge_command(line, project.root, project).refusal

    for line in (
        "mv docs/plans/next.md docs/done.md",
        "mkdir -p docs/plans/completed && git mv docs/plans/next.md docs/plans/completed/",
        "git -C docs mv -k plans archive",
        "git mv docs/plans/*.md docs",
        "git mv -f README.md docs/plans/next.md",
        "git rm docs/plans/next.md",
        "cd docs && git rm -rq plans",
        "git rm '*/next.md'",
    ):
        assert "(unlock)" in refusal(line), line
        assert "done for you" in refusal(line) and "left to the person" in refusal(line)
    for line in (
        "git mv docs/plans/old.md docs/",
        "git mv README.md docs/plans/",
        "git mv -n docs/plans/next.md docs/",
        "git rm docs/plans/old.md",
    ):
        assert refusal(line) is None, line
