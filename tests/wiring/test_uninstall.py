import json

import pytest

from leopold_hooks.lock import take_seat, turn_on
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import State
from tests.wiring.tools import CLAUDE, CODEX, CONFIG, files, outside_leopold

THEIR_HOOK = "  - repo: meta\n    hooks:\n      - id: identity\n"
LIVED_IN = {
    CLAUDE: '\ufeff{ "permissions":{"allow":["Bash(ls)"]},\r\n"hooks":{"Stop":[]} }',
    CODEX: "",
    CONFIG: "repos: []  # none yet",
    ".git/info/exclude": "*.log",
    ".git/hooks/pre-commit": "#!/bin/sh\n",
    ".git/hooks/pre-push": "#!/bin/sh\n",
}


@pytest.mark.parametrize("found", [{}, LIVED_IN], ids=["fresh", "lived in"])
def test_every_file_is_put_back_to_the_byte(box, found):
    for name, content in found.items():
        box.write(name, content)
    before = files(box.root)
    box.leopold("init", "--harness", "claude")
    box.leopold("init", "--harness", "codex")

    box.leopold("uninstall")
    box.leopold("uninstall")

    assert outside_leopold(files(box.root)) == before
    assert (box.root / ".claude").exists() == bool(found)
    assert (box.root / ".leopold/PLAN.md").exists()


def test_what_the_person_added_since_stays(box):
    box.leopold("init", "--harness", "claude")
    box.write(CLAUDE, json.dumps(json.loads(box.read(CLAUDE)) | {"model": "opus"}))
    box.write(CONFIG, box.read(CONFIG) + THEIR_HOOK)

    assert "pre-commit stays installed" in box.leopold("uninstall").stdout
    assert json.loads(box.read(CLAUDE)) == {"model": "opus"}
    assert box.read(CONFIG) == f"repos:\n{THEIR_HOOK}"


def test_a_pre_commit_that_was_installed_before_stays(box):
    box.write(CONFIG, f"repos:\n{THEIR_HOOK}")
    box.commit()
    box.run("pre-commit", "install")
    before = files(box.root)

    assert f"git add {CONFIG}" in box.leopold("init").stdout
    assert f"git add {CONFIG}" in box.leopold("uninstall").stdout

    assert outside_leopold(files(box.root)) == before


def test_shared_hooks_go_with_the_last_project_even_after_a_move(box):
    for name in ("api", "web"):
        box.write(f"{name}/app.py", "")
    before = files(box.root)
    box.leopold("init", "--harness", "all", cwd="api")
    box.leopold("init", cwd="web")
    box.root = box.root.rename(box.home / "moved")

    box.leopold("uninstall", cwd="api")
    assert {CLAUDE, CODEX, CONFIG, ".git/hooks/pre-commit"} <= files(box.root).keys()

    box.leopold("uninstall", cwd="web")
    assert outside_leopold(files(box.root)) == before


def test_a_linked_worktree_leaves_the_main_checkout_as_it_was(box):
    box.git("worktree", "add", "-q", "../linked")
    before = files(box.root), files(box.home / "linked")

    box.leopold("init", "--harness", "all", cwd="../linked")
    box.leopold("uninstall", cwd="../linked")

    assert (files(box.root), outside_leopold(files(box.home / "linked"))) == before


def test_it_stops_at_a_live_driver_and_ends_any_other_lock(box):
    project, before = Project(str(box.root)), files(box.root)
    box.leopold("init", "--harness", "claude", "--no-pre-commit")
    box.settings("snapshots: off\n")  # they would stay
    turn_on(project)

    with take_seat(project):
        assert "leopold stop" in box.leopold("uninstall", status=1).stderr
    assert (box.root / CLAUDE).exists()

    box.leopold("uninstall")
    assert not State(project).is_locked
    assert outside_leopold(files(box.root)) == before


def test_a_file_that_no_longer_parses_stops_it_before_any_change(box):
    box.leopold("init", "--harness", "all", "--no-pre-commit")
    box.write(CODEX, box.read(CODEX) + "}")
    before = files(box.root)

    assert CODEX in box.leopold("uninstall", status=2).stderr
    assert files(box.root) == before
