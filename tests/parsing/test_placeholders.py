import pytest

from leopold_hooks.parsing.plan.placeholders import (
    fill_placeholders,
    placeholder_targets,
    renumber_placeholders,
)

OUTPUTS = {1: "\n  ação um \ndois\n", 2: "see #E1"}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("#E1.", "ação um \ndois."),
        ("#E1.summary", "ação um"),
        ("#E1.head=4", "ação…"),
        ("#E1.last=4", "…dois"),
        ("#E1.last=0", "…"),
        ("#E2.head=7", "see #E1"),
        ("根据#E2的", "根据see #E1的"),
        ("#E3 #E1E1E1 a#E1 #E01", "#E3 #E1E1E1 a#E1 #E01"),
    ],
)
def test_filling(text, filled):
    assert fill_placeholders(text, OUTPUTS.get) == filled


def test_targets_and_renumbering():
    text = "#E2.head=2, #E1, #E2 and #E9"
    assert placeholder_targets(text) == [2, 1, 9]
    assert renumber_placeholders(text, {1: 2, 2: 10}) == "#E10.head=2, #E2, #E10 and #E9"
