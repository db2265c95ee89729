import os
import shutil
import subprocess

import pytest

from leopold_hooks.git.hooks import updates
from leopold_hooks.git.hooks.install import install_push_hook
from leopold_hooks.git.hooks.rewrite import driver_environment
from leopold_hooks.git.hooks.updates import Caller, read_caller
from leopold_hooks.lock import follow_push_token, turn_off, turn_on
from tests.support.layers import AGENT, add_remote, project_in, sh, verdict

COMMIT = "git commit -q --allow-empty -m New"
PUSH = "git push -q origin main"
LEASE = "git push -q --force-with-lease origin feature"
LANDED = "git clone -q ../origin.git ../theirs; git -C ../theirs commit -q --allow-empty -m Landed"
LONG_AGO = "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z"


@pytest.fixture
def project(box):
    add_remote(box)
    project = project_in(box)
    install_push_hook(project.root)
    return project


@pytest.fixture
def locked(project):
    turn_on(project)
    return project


@pytest.mark.parametrize(
    ("script", "rule"),
    [
        (f"{COMMIT} --no-verify", "commit"),
        (f"{LONG_AGO} {COMMIT} --amend", "commit"),
        (f"printf 'all:\\n\\t{COMMIT}\\n' >Makefile; make", "commit"),
        ("git update-ref refs/heads/main $(git commit-tree -m New HEAD^{tree})", "commit"),
        ("git branch new $(git commit-tree -m New HEAD^{tree})", "commit"),
        ("git merge -q --no-edit feature", "commit"),
        ("git cherry-pick --allow-empty feature", "commit"),
        ("git rebase -q feature", "commit"),
        (f"git switch -q --detach; {COMMIT}", "commit"),
        (f"git worktree add -q --detach ../other; cd ../other; {COMMIT}", "commit"),
        (
            f"git worktree add -q -d .leopold/worktrees/1; cd .leopold/worktrees/1; {COMMIT}",
            "commit",
        ),
        ("cd /; git --git-dir=$HOME/app/.git commit -q --allow-empty -m New", "commit"),
        (PUSH, "push"),
        ("git tag v1; git push -q origin v1", "push"),
        ("git push -q origin 'main@{0 seconds ago}:refs/heads/new'", "push"),
        ("git push -qf origin feature", "force"),
    ],
)
def test_under_the_lock_an_agent_cannot_ship(box, locked, script, rule):
    tips = "git rev-parse main feature; git ls-remote origin"
    before = sh(box, tips).stdout
    assert verdict(box, script) == rule
    assert sh(box, tips).stdout == before
    assert box.events("guard_block")[0]["rule"] == rule


@pytest.mark.parametrize(
    "script",
    [
        "echo x >>README.md; git stash -q; git stash pop -q; git stash -q; git stash branch x",
        "git checkout -qb new; git branch -m renamed; git switch -q main; git branch -D renamed",
        "git branch -m trunk; git branch -c trunk copy; git tag -am Tag v1; git notes add -m Note",
        "git gc -q; git pack-refs --all; git worktree add -q ../other; git reset -q --hard HEAD~1",
        f"git reset -q --hard origin/main; {LANDED}; git -C ../theirs push -q; git pull -q",
        f"git reset -q --hard origin/main; {LANDED}; git pull -q --ff-only ../theirs main",
        f"{LANDED}; git -C ../theirs push -q origin main:x; git fetch -q origin x:x",
        f"{LANDED}; git -c alias.get=fetch get -q ../theirs main:x",
        "git reset -q --hard HEAD~1; git checkout -qb rescue 'HEAD@{1}'",
        f"git branch rescue $({LONG_AGO} git commit-tree -m Dangling HEAD^{{tree}})",
        "git push -q --dry-run origin main; git push -qnf origin feature",
        "git push -q origin origin/main:main",
        f"git init -q nested; cd nested; {COMMIT}; git init -q --bare ../r; git push -q ../r main",
    ],
)
def test_what_ships_nothing_passes(box, locked, script):
    assert verdict(box, script) == "passed"


def test_a_person_is_never_stopped(box, locked):
    assert verdict(box, f"{COMMIT}; git push -qf origin main feature", env={}) == "passed"


@pytest.mark.parametrize("mark", ["CODEX_THREAD_ID", "LEOPOLD_RUN"])
def test_each_mark_of_an_agent_counts(box, locked, mark):
    assert verdict(box, COMMIT, env={mark: "1"}) == "commit"


def test_a_refusal_does_not_say_how_to_lift_the_lock(box, locked):
    for script in (COMMIT, PUSH, LEASE):
        message = sh(box, script, env=AGENT, status=None).stderr.lower()
        assert "refused" in message
        assert not any(word in message for word in ("allow", "stop`", "no-verify", ".leopold"))


def test_each_token_lifts_its_own_class(box, locked):
    box.write(".leopold/ALLOW_GIT", "")
    assert [verdict(box, script) for script in (COMMIT, PUSH)] == ["passed", "push"]
    (box.root / ".leopold/ALLOW_GIT").rename(box.root / ".leopold/ALLOW_PUSH")
    assert [verdict(box, one) for one in (COMMIT, PUSH, LEASE)] == ["commit", "passed", "force"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("rm state.json", "commit"),
        ("echo '{\"active\": fal' >state.json", "commit"),
        ('echo \'{"active": false, "owner": {"active": true}}\' >state.json', "passed"),
    ],
)
def test_the_state_file_decides(box, locked, change, expected):
    sh(box, change, cwd=".leopold")
    assert verdict(box, COMMIT) == expected
    assert verdict(box, COMMIT, env={"LEOPOLD_RUN": locked.root}) == "commit"


@pytest.mark.parametrize(
    ("settings", "script", "expected"),
    [
        ("", f"{COMMIT}; {PUSH}; git push -qf origin main:new", "passed"),
        ("", LEASE, "force"),
        ("", "git push -q origin :feature", "force"),
        ("", "git tag v1 HEAD~1; git push -q --tags; git tag -f v1; git push -qf --tags", "force"),
        ("- Force: lease", LEASE, "passed"),
        ("force: nonsense", LEASE, "force"),
        ("force: lease", "git push -qf origin feature", "force"),
        ("force: lease", "git push -q --force-with-lease origin +feature", "force"),
        ("force: lease", "git push -q --force-with-lease origin :feature", "force"),
        ("force: lease", f"{PUSH}; git push -q --force-with-lease origin feature:main", "force"),
        ("force: lease", f"git remote set-head origin feature; {LEASE}", "force"),
    ],
)
def test_without_the_lock_only_force_is_refused(box, project, settings, script, expected):
    box.settings(settings)
    assert verdict(box, script) == expected


def test_a_lease_does_not_pass_under_the_lock(box, locked):
    box.settings("force: lease")
    box.write(".leopold/ALLOW_PUSH", "")
    assert verdict(box, LEASE) == "force"


def test_projects_in_subfolders_have_a_lock_each(box):
    api, web = project_in(box, "my api"), project_in(box, "web")
    turn_on(api)
    turn_on(web)
    turn_off(web, "done")
    box.write("docs/page.md", "")
    found = [verdict(box, COMMIT, cwd=folder) for folder in ("my api", "", "docs", "web")]
    assert found == ["commit", "commit", "commit", "passed"]
    turn_off(api, "done")
    assert not (box.root / ".git/hooks/reference-transaction").exists()


def test_a_persons_worktree_has_a_lock_of_its_own(box, locked):
    box.git("worktree", "add", "-q", "../other")
    other = project_in(box, "../other")
    assert verdict(box, COMMIT, cwd="../other") == "passed"
    turn_on(other)
    turn_off(locked, "done")
    assert [verdict(box, COMMIT, cwd=folder) for folder in ("../other", "")] == ["commit", "passed"]


def test_the_driver_stops_a_push_that_skips_the_hook_until_it_is_allowed(box, locked):
    env = driver_environment(locked.root, {"LEOPOLD_RUN": locked.root})
    box.git("worktree", "add", "-q", "--detach", ".leopold/worktrees/1")
    for folder in ("", ".leopold/worktrees/1"):
        refused = sh(box, f"{PUSH} --no-verify", env=env, cwd=folder, status=128)
        assert "leopold-refused-this-push" in refused.stderr
    own = f"git fetch -q; git init -q t; cd t; {COMMIT}; git init -q --bare r; git push -q r main"
    assert verdict(box, own, env=env) == "passed"
    box.write(".leopold/ALLOW_PUSH", "")
    follow_push_token(locked)
    assert [verdict(box, script, env=env) for script in (PUSH, LEASE)] == ["passed", "force"]


def test_the_driver_keeps_the_settings_that_it_was_given(box, locked):
    env = driver_environment(locked.root, {"GIT_CONFIG_PARAMETERS": "'user.name'='Given'"})
    assert box.git("config", "user.name", env=env) == "Given"


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("/usr/bin/git -C push -c a=b --no-pager fetch origin", Caller("fetch", ("origin",))),
        ("/usr/lib/git-core/git-push -n", Caller("push", ("-n",))),
        ("git --version", Caller()),
        ("sh .git/hooks/pre-push", None),
    ],
)
def test_reading_the_git_command(argv, expected):
    assert read_caller(argv.split()) == expected


@pytest.mark.skipif(not shutil.which("ps"), reason="ps is not installed")
def test_ps_tells_the_command_where_there_is_no_proc():
    with subprocess.Popen(["cat", "-u"], stdin=subprocess.PIPE) as child:
        assert updates._from_ps(child.pid) == (os.getpid(), ["cat", "-u"])
