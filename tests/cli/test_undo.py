import re

import pexpect
import pytest

from tests.support.layers import sh, snap


@pytest.fixture
def after_rm(box):
    box.plan("- [ ] Work\n")
    box.write("notes.txt", "mine")
    snap(box, "rm notes.txt")
    sh(box, "rm notes.txt")
    return box


def test_undo_says_what_it_did_and_how_to_take_it_back(after_rm):
    output = after_rm.leopold("undo", "--yes").stdout
    assert "before: rm notes.txt\n    bring back notes.txt\n" in output
    assert output.endswith("Restored snapshot 1. To take that back: leopold undo 2\n")
    assert after_rm.read("notes.txt") == "mine"
    [event] = after_rm.events("undo")
    assert (event["snapshot"], event["saved_as"]) == (1, 2)


def test_a_snapshot_that_differs_only_in_ticks_is_passed_over(after_rm):
    snap(after_rm, "make test")
    after_rm.plan("- [x] Work\n")
    after_rm.leopold("undo", "--yes")
    assert after_rm.read("notes.txt") == "mine"


def test_the_list_says_when_before_what_and_what_differs(after_rm):
    snap(after_rm, "API_TOKEN=abcdef123456 make \x1b[2J\nall \ud800")
    listing = re.sub(r"[\d-]{10} [\d:]{8}", "WHEN", after_rm.leopold("undo", "--list").stdout)
    first, *rest = listing.splitlines()
    assert re.fullmatch(r"2  WHEN  before: API_TOKEN=\S+ make \ufffd\[2J all \?", first)
    assert "abcdef" not in first
    assert rest == [
        "    the same as now",
        "1  WHEN  before: rm notes.txt",
        "    bring back notes.txt",
    ]
    assert "bring back notes.txt" in after_rm.leopold("undo", "1", "--list").stdout
    assert not (after_rm.root / "notes.txt").exists()


@pytest.mark.parametrize(("keys", "status"), [("y\n", 0), ("n\n", 1), ("\n", 1), ("\x03", 130)])
def test_undo_asks_first(after_rm, keys, status):
    terminal = pexpect.spawn("leopold undo", cwd=after_rm.root, env=after_rm.env, timeout=60)
    terminal.expect_exact("bring back notes.txt")
    terminal.expect_exact("Go back to this snapshot? [y/N]")
    snap(after_rm)  # an open question does not hold up the guard
    terminal.send(keys)
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == status
    assert (after_rm.root / "notes.txt").exists() == (status == 0)


def test_with_nobody_to_ask_it_names_the_flag(after_rm):
    assert "--yes" in after_rm.leopold("undo", status=2).stderr
    assert not (after_rm.root / "notes.txt").exists()


def test_it_works_after_the_project_folder_was_deleted(box):
    sh(box, "echo build/ >.git/info/exclude; mkdir build; touch build/out")
    box.plan("- [ ] Work\n")
    snap(box)
    box.git("clean", "-qfdx")
    assert "cannot bring back: build/" in box.leopold("undo", "--yes").stdout
    assert box.read(".leopold/PLAN.md") == "- [ ] Work\n"


def test_nothing_to_go_back_to(box):
    assert "no snapshots yet" in box.leopold("undo", "--list").stdout
    assert "no snapshots yet" in box.leopold("undo", status=1).stderr
    assert not (box.root / ".git/leopold").exists()
    snap(box)
    assert "Nothing to undo" in box.leopold("undo", status=1).stderr
    assert "no snapshot 7" in box.leopold("undo", "7", status=2).stderr
    assert "not in a git repository" in box.leopold("undo", cwd="..", status=2).stderr
