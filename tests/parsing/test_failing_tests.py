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
        (["Write a failing test", "Add it", "Run the tests\n\nExpected: PASS"], False),
        (["Write a failing test", "Run the linter\n\nExpected: PASS"], True),
        (["Write a failing test", "Add it", "run tests - must pass before task 2"], False),
        (["Write a failing test for the bug, then fix it"], False),
        (["2.1 Parser\n  - Write failing tests\n  - Implement quoting"], False),
        (["Implement it", "Revert the fix, verify the test fails, and restore it"], False),
        (["Add the helper\n```python\n# These tests must fail\n```"], False),
    ],
)
def test_the_steps(steps, expected):
    assert may_end_red(steps) == expected


def test_a_note_above_counts_for_tests_alone():
    note = "### Tests\n> Write these tests FIRST, ensure they FAIL before implementation"
    assert may_end_red(["T010 Integration test for sign-in"], note)
    assert not may_end_red(["T011 Create the model"], note)
    assert not may_end_red(["T012 [US1] Implement sign-in, so that its tests pass"], note)


@pytest.mark.parametrize(
    "text",
    [
        "Add test_parse (should fail)",
        "Write a test for it. It should fail with ImportError",
        "- [ ] T004 Failing test for the parser",
        "RED: test the parser",
        "Write tests for the parser (expected to fail)",
        "Write a test that currently fails with KeyError",
        "Reproduce the bug with a failing test",
        "Write a failing `test_loads` case",
        "Add tests/test_x.py with a failing test",
        "- [ ] T019 [P] [US1] Failing unit tests for the parser",
        "- [ ] **T002** [US1] RED facts about quoting",
        "Pin the bug down\n  - This test MUST FAIL on unfixed code\n  - DO NOT fix it",
        "Verify all US1 tests FAIL",
        "Run it and confirm it fails on the missing module",
        "Run the tests - expect some failures until the next task",
    ],
)
def test_other_ways_to_ask_for_one(text):
    assert may_end_red([text, "Commit, but do not implement it yet"])


@pytest.mark.parametrize(
    "text",
    [
        "Add a retry to fix failing tests",
        "Add a command that lists failing tests",
        "Run the tests first, then refactor",
        "Refactor it. No tests should fail.",
        "Refactor it. The tests must not fail.",
        "Add a red badge to the test report",
        "Send a bad token and verify it fails with 401",
        "Add tests for expected failures",
    ],
)
def test_words_that_only_sound_like_it(text):
    assert not may_end_red([text])
