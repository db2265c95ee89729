"""Every later release must go on with these runs. Never write the samples again."""

import shutil
from pathlib import Path

from tests.support.agents import item_of, report
from tests.support.in_session import stop
from tests.support.runs import staged, started, state_file, states, status, ticks

SAMPLES = Path(__file__).parent / "v1"


def test_a_paused_run_opens_whole_and_goes_on(box):
    shutil.copytree(SAMPLES / "paused", box.root / ".leopold")
    box.write("made.txt", "made\n")
    box.git("add", "made.txt")  # as that run left it
    assert states(box) == ["done", "failed", "skipped", "done", "failed", "open", "open"]
    assert status(box)["signals"] == {"built": "true", "exit": "1", "way": "left"}
    assert "+made" in box.leopold("diff", "1").stdout
    assert "+half" in box.leopold("diff", "5").stdout
    earlier = started(box)

    box.write("mended", "")
    box.leopold("answer", "6")
    box.leopold("run")
    box.leopold("commit")

    assert started(box) == [*earlier, 5, 7]
    assert box.git("show", "HEAD:copy.txt") == box.git("show", "HEAD~2:made.txt") == "made"
    assert "## D2 " in box.read(".leopold/DECISIONS.md")


def test_an_in_session_run_goes_on_in_the_middle_of_an_item(box):
    shutil.copytree(SAMPLES / "in-session", box.root / ".leopold")
    assert item_of(stop(box, report())["reason"]) == 2
    assert ticks(box) == "x-"


def test_the_state_and_bus_of_the_original_tool_keep_their_fields(box):
    box.plan("- [x] Choose\n      @emit way=left\n- [ ] @tool true\n      @needs way\n")
    box.write(".leopold/state.json", '{"active": false, "iteration": 4, "windows": 2}')
    box.write(".leopold/bus.json", '{"signals": {"way": "left"}, "decisions": [{"note": "ours"}]}')
    box.leopold("run")
    assert (ticks(box), state_file(box)["windows"]) == ("xx", 2)
    assert '"note": "ours"' in box.read(".leopold/bus.json")


def test_what_was_ignored_at_an_items_start_is_remembered(box):
    shutil.copytree(SAMPLES.with_name("v2") / "item-at-work", box.root / ".leopold")
    box.write(".env", "secret\n")
    box.write("made.txt", "made\n")
    assert item_of(stop(box, report())["reason"]) == 2
    assert staged(box) == ["made.txt"]
