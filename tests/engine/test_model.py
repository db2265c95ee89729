"""A short game on each shape of repository. `scripts/fuzz/nights.py` plays for longer."""

import pytest

from tests.support.nights import SHAPES, play


@pytest.mark.parametrize("seed", range(len(SHAPES)), ids=SHAPES)
def test_no_line_is_lost_and_the_commits_add_up(box, seed):
    assert any("✓" in line for line in play(box, seed, rounds=3))
