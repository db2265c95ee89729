import pytest

from leopold_hooks.parsing.failing_tests import may_end_red


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["Write a failing test for the parser"], True),
        (["**Step 1: Write the failing unit tests**", "Run it\nExpected: FAIL"], True),
        (["Add a test that fails until `add` exists"], True),
        (["Write tests for the form (Red phase)"], True),
        (["T004 Contract test for POST /users; it must fail"], True),
        (["Write the test", "Run the test to verify it fails"], True),
        (["Write the failing test", "Implement `add`", "Commit"], False),
        (["Write the failing test", "Run the tests to verify they pass"], False),
        (["Fix the failing test"], False),
        (["Make the failing tests pass"], False),
        (["Add a test that fails when the input is empty"], False),
        (["Validate the form: it should fail on a blank name"], False),
        (["Write tests for the parser"], False),
    ],
)
def test_the_steps(steps, expected):
    assert may_end_red(steps) == expected


def test_a_note_above_counts_for_tests_alone():
    note = "### Tests\n> Write these tests FIRST, ensure they FAIL before implementation"
    assert may_end_red(["T010 Integration test for sign-in"], note)
    assert not may_end_red(["T011 Create the model"], note)
