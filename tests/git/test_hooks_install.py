import shutil
import sys

import pytest

from leopold_hooks.git.hooks.install import hooks_status, install_push_hook, remove_hooks
from leopold_hooks.git.hooks.rewrite import driver_environment
from leopold_hooks.lock import turn_off, turn_on
from tests.support.box import Box
from tests.support.layers import add_remote, files_in, go_back, project_in, sh, snap, verdict

COMMIT = "git commit -q --allow-empty -m New"
PUSH = "git push -q origin main"
FORCE = "git push -qf origin feature"
RECORDERS = {
    "sh": '#!/bin/sh\necho "$1" "$(cat)" >>"$HOME/seen"',
    "bash main": "#!/usr/bin/env bash\n[[ ${BASH_SOURCE[0]} == $0 ]] || exit 0\n"
    'echo "$1" "$(cat)" >>"$HOME/seen"',
    "restarts itself": '#!/bin/sh -e\n[ -n "$AGAIN" ] || AGAIN=1 exec sh "$0" "$@"\n'
    'echo "$1" "$(cat)" >>"$HOME/seen"',
    "python": f"#!{sys.executable}\nimport os, sys\n"
    "print(sys.argv[1], sys.stdin.read(), file=open(os.path.expanduser('~/seen'), 'a'))",
}
FRAMEWORK_CONFIG = """\
repos:
- repo: local
  hooks:
  - {id: seen, name: seen, language: system, always_run: true, pass_filenames: false,
     stages: [pre-push], entry: sh -c 'echo framework >>"$HOME/seen"'}
"""


@pytest.fixture
def project(box):
    add_remote(box)
    box.settings("snapshots: off\n")  # the lock would take one, and it would stay in `.git`
    return project_in(box)


def script(box, name, text):
    box.write(name, f"{text}\n").chmod(0o755)


def seen(box):
    return (box.home / "seen").read_text()


def git_folder(box):
    names = {path.name for path in (box.root / ".git").iterdir()}
    return names, files_in(box.root / ".git/hooks"), files_in(box.root / ".git/info")


@pytest.mark.parametrize(
    "setup",
    [
        "true",
        "rm -r .git/hooks",
        "echo 'exit 1' >.git/hooks/pre-push; chmod 640 .git/hooks/pre-push",
        "ln -s ../../missing .git/hooks/pre-push; ln -s /bin/true .git/hooks/reference-transaction",
        "git config core.hooksPath .githooks",
    ],
)
def test_uninstalling_leaves_exactly_what_was_there(box, project, setup):
    sh(box, setup)
    before = git_folder(box), sorted(box.root.iterdir())
    for _ in range(2):
        install_push_hook(project.root)
        turn_on(project)
    assert hooks_status(project.root, locked=True).is_on
    assert (verdict(box, COMMIT), box.git("status", "-s")) == ("commit", "")
    turn_off(project, "done")
    assert hooks_status(project.root).is_on
    assert not hooks_status(project.root, locked=True).is_on
    remove_hooks(project.root)
    assert (git_folder(box), sorted(box.root.iterdir())) == before


def test_uninstalling_finds_the_hooks_after_the_folder_has_changed(box, project):
    script(box, ".git/hooks/pre-push", "#!/bin/sh")
    before = git_folder(box)
    install_push_hook(project.root)
    box.git("config", "core.hooksPath", "elsewhere")
    remove_hooks(project.root)
    assert git_folder(box) == before


def test_a_linked_hook_still_finds_its_real_folder(box, project):
    script(box, "tools/check", '#!/bin/sh\nexec "$(dirname "$(realpath "$0")")/record" "$@"')
    script(box, "tools/record", RECORDERS["sh"])
    (box.root / ".git/hooks/pre-push").symlink_to("../../tools/check")
    install_push_hook(project.root)
    assert verdict(box, PUSH) == "passed"
    assert "origin refs/heads/main" in seen(box)


def test_a_lock_without_init_brings_both_hooks_and_takes_them_away(box, project):
    before = git_folder(box)
    turn_on(project)
    assert verdict(box, PUSH) == "push"
    turn_off(project, "done")
    assert git_folder(box) == before


@pytest.mark.parametrize("kind", RECORDERS)
def test_existing_hooks_get_their_arguments_and_input(box, project, kind):
    for name in ("pre-push", "reference-transaction"):
        script(box, f".git/hooks/{name}", RECORDERS[kind])
    turn_on(project)
    old = box.git("rev-parse", "HEAD")
    sh(box, f"{COMMIT}; {PUSH}")
    new = box.git("rev-parse", "HEAD")
    assert f"committed {old} {new}" in seen(box)
    assert seen(box).count(f"origin refs/heads/main {new} refs/heads/main") == 1


def test_an_existing_hook_can_still_refuse(box, project):
    script(box, ".git/hooks/pre-push", "#!/bin/sh\nexit 7")
    install_push_hook(project.root)
    sh(box, PUSH, status=1)


@pytest.mark.parametrize("framework", ["pre-commit", "prek"])
@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_a_hook_framework(box, project, framework, ours_first):
    box.write(".pre-commit-config.yaml", FRAMEWORK_CONFIG)
    box.commit()
    script(box, ".git/hooks/pre-push", '#!/bin/sh\necho own >>"$HOME/seen"')
    original = git_folder(box)
    if not ours_first:
        box.run(framework, "install", "-t", "pre-push")
    install_push_hook(project.root)
    box.run(framework, "install", "-t", "pre-push")
    assert hooks_status(project.root).is_on
    assert verdict(box, PUSH) == "passed"
    assert sorted(seen(box).split()) == ["framework", "own"]
    assert verdict(box, "git push -q origin :feature") == "force"
    remove_hooks(project.root)
    box.run(framework, "uninstall", "-t", "pre-push")
    assert git_folder(box) == original


def test_a_hook_that_was_written_over_ours_is_reported_and_kept(box, project):
    script(box, ".git/hooks/pre-push", "#!/bin/sh\necho first")
    install_push_hook(project.root)
    script(box, ".git/hooks/pre-push", "#!/bin/sh\necho second")
    assert "leopold init" in hooks_status(project.root).reason
    install_push_hook(project.root)
    assert verdict(box, FORCE) == "force"
    remove_hooks(project.root)
    assert "second" in box.read(".git/hooks/pre-push")
    assert any(b"echo first" in data for _, data in git_folder(box)[1].values())


@pytest.fixture
def husky(box):
    """Its layout: ignored stubs, which find the tracked hook by their own path."""
    box.write(".husky/_/.gitignore", "*")
    box.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n')
    script(box, ".husky/_/pre-push", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"')
    box.write(".husky/pre-push", 'echo husky >>"$HOME/seen"\n')
    box.commit()
    box.git("config", "core.hooksPath", ".husky/_")


def test_beside_husky(box, project, husky):
    install_push_hook(project.root)
    assert [verdict(box, script) for script in (PUSH, FORCE)] == ["passed", "force"]
    assert seen(box) == "husky\n"


def test_huskys_folder_serves_the_drivers_worktrees_and_outlasts_undo(box, project, husky):
    install_push_hook(project.root)
    snap(box)
    turn_on(project)
    sh(box, "rm README.md; git worktree add -q --detach .leopold/worktrees/1")
    go_back(box)
    env = driver_environment(project.root, {"LEOPOLD_RUN": project.root})
    assert verdict(box, COMMIT, env=env, cwd=".leopold/worktrees/1") == "commit"


def test_a_folder_shared_with_other_repositories(box, project):
    sh(box, "mkdir ~/hooks; git config --global core.hooksPath '~/hooks'")
    sh(box, "git clone -q . ../second; git clone -q . ../plain")
    second = project_in(box, "../second")
    turn_on(project)
    turn_on(second)
    turn_off(project, "done")
    found = [verdict(box, COMMIT, cwd=folder) for folder in ("", "../second", "../plain")]
    assert found == ["passed", "commit", "passed"]
    turn_off(second, "done")
    assert not list((box.home / "hooks").iterdir())


def test_a_tracked_folder_is_left_alone_and_the_lines_to_add_work(box, project):
    script(box, ".githooks/pre-push", RECORDERS["sh"])
    box.commit()
    box.git("config", "core.hooksPath", ".githooks")
    turn_on(project)
    status = hooks_status(project.root)
    assert (status.is_on, box.git("status", "-s", "--ignored", ".githooks")) == (False, "")
    push_lines, commit_lines = status.lines_to_add.split("\n\n")
    script(box, ".githooks/pre-push", RECORDERS["sh"].replace("\n", f"\n{push_lines}\n"))
    script(box, ".githooks/reference-transaction", f"#!/bin/sh\n{commit_lines}")
    assert hooks_status(project.root).is_on
    assert [verdict(box, script) for script in (COMMIT, PUSH)] == ["commit", "push"]
    turn_off(project, "done")
    assert verdict(box, f"{COMMIT}; {PUSH}") == "passed"
    assert "origin refs/heads/main" in seen(box)


def test_hooks_that_are_switched_off_are_reported(box, project):
    box.git("config", "core.hooksPath", "/dev/null")
    turn_on(project)
    assert "core.hooksPath" in hooks_status(project.root).reason


def test_a_moved_or_copied_repository_has_its_own_lock(box, project):
    turn_on(project)
    copy = Box(shutil.copytree(box.root, box.home / "it's a [copy]"), box.env)
    moved = Box(box.root.rename(box.home / "moved"), box.env)
    turn_off(project_in(moved), "done")
    assert [verdict(one, COMMIT) for one in (copy, moved)] == ["commit", "passed"]
    turn_on(project_in(copy))
    env = driver_environment(str(copy.root), {})
    assert "leopold-refused" in sh(copy, f"{PUSH} --no-verify", env=env, status=128).stderr


def test_after_the_install_has_moved_the_hooks_are_cautious(box, project, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", "/gone/bin/python")
        install_push_hook(project.root)
        assert [verdict(box, script) for script in (PUSH, FORCE)] == ["passed", "force"]
        turn_on(project)
    assert verdict(box, COMMIT, env={}) == "passed"
    assert [verdict(box, script) for script in (COMMIT, PUSH)] == ["commit", "push"]
    assert not hooks_status(project.root).is_on
    install_push_hook(project.root)
    assert hooks_status(project.root).is_on
