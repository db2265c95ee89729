"""Runs that the person has answered, or has yet to."""

import shutil
from pathlib import Path

from leopold_hooks.engine.board import Board
from leopold_hooks.store.project import Project
from tests.stored.samples import unpack
from tests.support.layers import sh
from tests.support.runs import staged, status, ticks
from tests.support.scripted import Night, turn


def test_a_run_that_was_answered_opens_and_goes_on(box):
    shutil.copytree(Path(__file__).parent / "v2/morning", box.root / ".leopold")
    text = box.leopold("report").stdout
    assert all(words in text for words in ("2. Dropped", "3. Done", "still to be met: Shorter"))
    night = Night(box)
    assert night.run().exit_status == 0
    assert (ticks(box), "Shorter" in night.prompts(4)[0]) == ("x-xx", True)
    assert "did it. Revised: did it" in box.leopold("show", "4").stdout


def test_a_section_plan_opens_whose_driver_died_with_a_red_check_and_a_doubted_tick(box):
    shutil.copytree(Path(__file__).parent / "v2/sections", box.root / ".leopold")
    box.write("test", "t\n")
    box.git("add", "test")
    board = Board(Project(str(box.root)), str(box.root / ".leopold/PLAN.md"))
    first, _, third, _ = map(board.record, board.items)
    assert (board.given_shape, board.left_out, board.doubted) == ("section", {3: "dropped"}, [7])
    assert first.left_red == ["test ! -e test || test -e code"]
    assert third.steps == ["Write the code", "Run the test"]
    assert "It fails as it should." in board.folder.shown_output(first.key)

    assert Night(box, {5: [turn(files={"code": "c"})]}).run().reason == "unconfirmed_tick"
    assert "item 1: Test the export" in box.leopold("commit").stdout


def test_a_run_opens_with_wiped_work_and_a_file_that_the_person_had_edited(box):
    unpack(box, "v2/wiped.tar.gz")
    sh(box, status(box)["needs_you"][0]["entries"][0]["command"])
    box.leopold("drop", "1", "--yes")
    assert (staged(box), box.read("app.txt").split()[::29]) == (["made.txt"], ["mine", "30"])


def test_a_half_committed_run_opens_with_a_secret_signal(box):
    unpack(box, "v2/half-committed.tar.gz")
    assert status(box)["signals"]["with"] == "***"
    box.leopold("commit")
    assert (staged(box), box.git("show", "HEAD:app.txt").split()[::29]) == ([], ["2", "one"])
