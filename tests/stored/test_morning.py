"""A run with a dropped item, a mended gate, and a revision that was cut short."""

import shutil
from pathlib import Path

from tests.support.runs import ticks
from tests.support.scripted import Night


def test_a_run_that_was_answered_opens_and_goes_on(box):
    shutil.copytree(Path(__file__).parent / "v2/morning", box.root / ".leopold")
    text = box.leopold("report").stdout
    assert all(words in text for words in ("2. Dropped", "3. Done", "still to be met: Shorter"))
    night = Night(box)
    assert night.run().exit_status == 0
    assert (ticks(box), "Shorter" in night.prompts(4)[0]) == ("x-xx", True)
    assert "did it. Revised: did it" in box.leopold("show", "4").stdout
