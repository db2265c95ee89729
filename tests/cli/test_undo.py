import re
import sys
import time

import pexpect
import pytest

from leopold_hooks.git.snapshot.missed import note_missed
from leopold_hooks.git.snapshot.store import Store
from tests.support.layers import everything, files_in, sh, snap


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


def test_paths_come_back_alone_each_from_its_latest_other_version(after_rm):
    box = after_rm
    for version in ("one", "two", "two", "three"):
        box.write("src/12", version)
        box.write("app.txt", f"{box.read('README.md')}{time.time()}")
        snap(box, f"edit {version}")
    box.write("src/new", "stays")
    box.git("add", "-A")
    app, staged = box.read("app.txt"), box.git("ls-files", "-s")
    listed = box.leopold("undo", "--list", "--", "12", cwd="src").stdout
    assert re.findall(r"(?m)^(\d) .* before: (.*)", listed) == [
        ("4", "edit two"),
        ("2", "edit one"),
    ]

    said = box.leopold("undo", "-y", "--", "12", "../notes.txt", cwd="src").stdout
    assert "Restored src/12 from snapshot 4, notes.txt from snapshot 1." in said
    assert (box.read("src/12"), box.read("notes.txt")) == ("two", "mine")
    box.leopold("undo", "2", "-y", "--", "src")
    assert (box.read("src/12"), box.read("src/new")) == ("one", "stays")
    assert (box.read("app.txt"), box.git("ls-files", "-s")) == (app, staged)

    box.leopold("undo", "6", "-y")
    assert box.read("src/12") == "three"
    assert not (box.root / "notes.txt").exists()


def test_a_path_that_cannot_come_back_changes_nothing(after_rm):
    def error(*words, status):
        return after_rm.leopold("undo", "-y", *words, status=status).stderr

    assert "another version of typo" in error("--", "notes.txt", "typo", status=1)
    assert "does not hold typo" in error("1", "--", "notes.txt", "typo", status=1)
    assert "not a path in this work tree" in error("--", "../elsewhere", status=2)
    assert "leopold undo -- notes.txt" in error("notes.txt", status=2)
    assert "Name a path" in error("--", status=2)
    assert not (after_rm.root / "notes.txt").exists()


@pytest.mark.parametrize(
    ("loss", "named"),
    [
        ("rm model.bin", "model.bin"),
        ("echo >model.bin", "model.bin"),
        ("yes | head -c 12000000 >model.bin", "model.bin"),
        ("touch nested/new", "nested/ as it was"),
        ("rm model.bin README.md", "model.bin"),
        ("rm -rf nested", "nested/"),
        ("rm -r build", "build/"),
    ],
)
def test_a_loss_that_cannot_come_back_costs_no_good_work(box, loss, named):
    sh(box, "echo build/ >.gitignore; mkdir build; touch build/out; git init -q nested")
    snap(box, "good")
    sh(box, "echo good >good.txt; truncate -s 11M model.bin")
    snap(box, "sh clean.sh")
    sh(box, loss)
    before = files_in(box.root)
    assert f"cannot come back: {named}" in box.leopold("undo", "-y", status=1).stderr
    assert files_in(box.root) == before
    if "README" in loss:
        assert "Partly restored" in box.leopold("undo", "2", "-y", status=1).stdout
        assert box.read("README.md") == "An app.\n"


def test_undo_does_not_reach_past_a_missed_snapshot(after_rm):
    note_missed(Store(str(after_rm.root)), "sh clean.sh", "the disk is full", 0)
    said = after_rm.leopold("undo", "-y", status=1).stderr
    assert "Nothing was changed. No whole snapshot before `sh clean.sh`" in said
    after_rm.leopold("undo", "1", "-y")
    assert after_rm.read("notes.txt") == "mine"


@pytest.mark.parametrize("part", ["records/2.json", "records/2.index", "objects/$blob"])
def test_a_damaged_snapshot_costs_no_good_work(box, part):
    snap(box, "good")
    sh(box, "echo good >good.txt; git add good.txt; seq 5000 >notes.txt")
    snap(box, "sh clean.sh")
    sh(
        box,
        f"""blob=$(git hash-object notes.txt | sed 's,..,&/,'); rm notes.txt; git rm -qf good.txt
        cd .git/leopold/snapshots-v1; head -c 60 {part} >cut; mv -f cut {part}; touch $OLDPWD/b""",
    )
    before = files_in(box.root)
    assert "Nothing was changed" in box.leopold("undo", "-y", status=1).stderr
    assert files_in(box.root) == before
    assert "before: good" in box.leopold("undo", "--list").stdout


def test_of_several_paths_one_that_never_changed_is_passed_over(after_rm):
    said = after_rm.leopold("undo", "-y", "--", "README.md", "notes.txt").stdout
    assert "Restored notes.txt from" in said


KILLED_AT = """
import os, sys
from leopold_hooks.cli.main import main
event, name = sys.argv[1:]
def die(seen, arguments):
    if seen == event and name in str(arguments):
        os.kill(os.getpid(), 9)
sys.addaudithook(die)
sys.argv[1:] = ["undo", "-y"]
main()
"""


@pytest.mark.parametrize(
    "moment",
    [("os.rename", "d/2"), ("os.posix_spawn", "--create-reflog"), ("os.rename", "index.lock")],
)
def test_an_interrupted_undo_is_finished_by_the_next(box, moment):
    sh(box, "echo old >>README.md; git stash -q; mkdir d; for n in 1 2 3; do echo $n >d/$n; done")
    sh(box, "echo staged >>README.md; git add README.md")
    before = files_in(box.root), box.git("status", "-s")
    snap(box)
    sh(box, "git reset -q --hard; rm -r d; git stash clear; echo new >>README.md; git stash -q")
    damaged = everything(box)
    box.run(sys.executable, "-c", KILLED_AT, *moment, status=-9)

    assert "This finishes it" in box.leopold("undo", "-y").stdout
    assert (files_in(box.root), box.git("status", "-s")) == before
    assert len(box.git("stash", "list").splitlines()) == 2
    assert not list(box.root.glob(".git/index.*"))
    box.leopold("undo", "-y")
    assert everything(box) == damaged
