"""`sandbox: on`, with the real Claude Code on real bubblewrap."""

import os
import re
import shutil
import sys

import pytest

from leopold_hooks.git.repository import find_repository
from leopold_hooks.git.trees import capture
from leopold_hooks.harness.claude_sandbox import placeholder_remover
from tests.support.agents import report
from tests.support.clients import run_with
from tests.support.model import Call, ScriptedModel, Shell
from tests.support.runs import staged, started, ticks, wait_for


@pytest.fixture(autouse=True)
def sandboxed(box):
    box.settings("sandbox: on\nreview: off\nwritable: ~/shared")
    box.plan("- [ ] Work\n")
    box.commit()
    (box.home / "shared").mkdir()


@pytest.mark.clients
def test_placeholders_and_what_lies_outside_are_left_alone(box):
    box.write("stray.sh", "touch ~/outside .leopold/STOP ~/.cache/kept ~/shared/kept")
    box.commit()
    box.write(box.home / ".config/git/ignore", "*.swp")
    script = [
        Call("Bash", {"command": "sleep 300", "run_in_background": True}),
        lambda _: wait_for((box.root / ".bashrc").exists) or Shell("touch made a.swp"),
        Shell("sh stray.sh"),
        Call("Bash", {"command": "touch ~/outside", "dangerouslyDisableSandbox": True}),
        Shell("git add -A && git status --short"),
        Shell("rm made; touch final"),
        report(),
    ]
    model = run_with(box, "claude", script)

    assert model.results[2].count("Read-only file system") == 2
    assert not (box.home / "outside").exists()
    assert (box.home / ".cache/kept").exists() and (box.home / "shared/kept").exists()
    assert [line for line in model.results[4].splitlines() if ".leopold" not in line] == ["A  made"]
    assert (ticks(box), staged(box)) == ("x", ["final"])
    assert not {".bashrc", "config.lock"} & {*os.listdir(box.root), *os.listdir(box.root / ".git")}
    snapshots = box.leopold("undo", "--list").stdout
    assert set(re.findall("bring back (.*)", snapshots)) == {"made"}


@pytest.mark.clients
def test_an_item_in_a_worktree_can_write_there_and_not_in_the_checkout(box):
    script = [Shell(f"touch made {box.root}/stray; git add made"), report()]
    model = run_with(box, "claude", script, "--parallel", "2")

    assert model.results[0].count("Read-only file system") == 1
    assert (staged(box), (box.root / "stray").exists()) == (["made"], False)


@pytest.mark.parametrize("network", ["off", "on"])
@pytest.mark.clients
def test_the_network_is_reached_only_when_asked(box, network):
    box.settings(f"sandbox: on\nreview: off\nnetwork: {network}")
    with ScriptedModel([]) as mock:
        fetch = (
            f"import urllib.request as u; u.urlopen('http://localhost:{mock.server_port}/', b'')"
        )
        script = [Shell(f'no_proxy= NO_PROXY= python3 -c "{fetch}"'), report()]
        model = run_with(box, "claude", script)

    assert ("HTTP Error 404" if network == "on" else "HTTP Error 403") in model.results[0]


@pytest.mark.clients
def test_without_bubblewrap_the_run_stops(box):
    (programs := box.home / "few").mkdir()
    for name in ("git", "sh", "bash", "sleep", "socat"):
        (programs / name).symlink_to(shutil.which(name))
    box.env["PATH"] = f"{os.path.dirname(sys.executable)}:{programs}"
    model = run_with(box, "claude", [Shell("touch made")], status=1)

    assert "bwrap" in model.done.stderr
    assert (model.requests, started(box)) == ([], [1])


def test_placeholders_that_a_killed_client_left_count_for_nothing_and_are_removed(box):
    repository = find_repository(str(box.root))
    box.write(".profile", "").chmod(0o444)  # the person's, since it was there before
    before, remove = capture(repository), placeholder_remover(box.root)
    for name in (".bashrc", ".claude/skills", ".git/config.lock"):
        box.write(name, "").chmod(0o444)

    assert capture(repository) == before
    box.write(".gitmodules", "")
    remove()
    assert not (box.root / ".git/config.lock").exists()
    assert box.git("status", "--short", "-uall").split() == ["??", ".gitmodules", "??", ".profile"]
