import pytest

from leopold_hooks.parsing.subjects import subject_for

LONG = (
    "Add the locale column to the users table, with a default of English, and a migration for "
    "the rows that exist"
)


@pytest.mark.parametrize(
    ("candidates", "log", "subject"),
    [
        (["T012 [P] [US1] Add the model."], ["Start"], "Add the model"),
        (["Task 3: Add the model"], ["start it", "go on"], "add the model"),
        (["README tweaks"], ["start it"], "README tweaks"),
        (["Fix the parser"], ["feat: start", "fix(cli): go on"], "fix: fix the parser"),
        (["feat(db): add the model"], ["feat: start"], "feat(db): add the model"),
        (["net: drop the cache"], ["Start"], "net: drop the cache"),
        ([LONG, "Added users.locale"], [], "Added users.locale"),
        ([LONG], [], "Add the locale column to the users table, with a default of English"),
        (["x" * 100], [], "x" * 72),
        (["", ""], [], "Do an item of the plan"),
    ],
)
def test_a_subject_follows_the_log_and_is_never_cut_in_a_word(candidates, log, subject):
    assert subject_for(candidates, log) == subject


@pytest.mark.parametrize(
    ("text", "subject"),
    [("404 page", "404 page"), ("Task 1 — Greet…", "Greet"), ("feat: add it", "Add it")],
)
def test_only_the_plans_marks_and_a_foreign_style_are_taken_off(text, subject):
    assert subject_for([text], ["Add a parser"]) == subject
