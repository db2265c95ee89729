"""The repository's own hooks at night, with the real pre-commit and prek."""

import json

import pytest

from tests.support.runs import staged, ticks
from tests.support.scripted import Night, turn

FIXER = {"id": "fix", "entry": "sed -i s/colour/color/", "language": "system"}
LINTER = {"id": "lint", "entry": "TODO", "language": "pygrep"}


def configure(box, *hooks, others=(), name=".pre-commit-config.yaml"):
    hooks = [{"name": hook["id"], "files": r"\.txt$", **hook} for hook in hooks]
    if name == "prek.toml":
        tables = ("".join(f"{k} = {json.dumps(v)}\n" for k, v in hook.items()) for hook in hooks)
        text = '[[repos]]\nrepo = "local"\n' + "".join(f"[[repos.hooks]]\n{t}" for t in tables)
    else:
        text = json.dumps({"repos": [*others, {"repo": "local", "hooks": hooks}]})
    box.write(name, text)
    box.plan("- [ ] Write it\n")
    box.commit()


@pytest.mark.parametrize(("name", "parallel"), [(".pre-commit-config.yaml", 1), ("prek.toml", 2)])
def test_fixes_are_kept_and_what_still_fails_goes_to_the_worker(box, name, parallel):
    configure(box, FIXER, LINTER, name=name)
    box.write("mine.txt", "colour TODO\n")
    work = [turn(files={"new.txt": "colour\nTODO\n"}), turn(shell="sed -i /TODO/d new.txt")]
    night = Night(box, {1: work})
    assert night.run(parallel=parallel).exit_status == 0
    assert "new.txt:2:TODO" in night.prompts(1)[1] and "mine.txt" not in night.prompts(1)[1]
    assert "+color" in night.prompts(1, reviews=True)[0]
    assert (staged(box), box.git("show", ":new.txt")) == (["new.txt"], "color")
    assert box.read("mine.txt") == "colour TODO\n"


def test_only_what_the_item_can_mend_holds_it_back(box):
    box.write("old.txt", "TODO\n")
    on_branch = "sh -c 'test $(git branch --show-current) != main'"
    configure(
        box,
        FIXER,
        LINTER,
        {"id": "branch", "entry": on_branch, "language": "system", "always_run": True},
        {"id": "absent", "entry": "no-such-linter", "language": "system"},
        others=[{"repo": str(box.home / "gone"), "rev": "v1", "hooks": [{"id": "far"}]}],
    )
    night = Night(box, {1: [turn(files={"old.txt": "TODO\ncolour\n"})]})
    night.run(review=False)
    assert (ticks(box), len(night.prompts(1)), box.read("old.txt")) == ("x", 1, "TODO\ncolor\n")
    passed_over = {event["hook"] for event in box.events("hook_passed_over")}
    assert passed_over == {"lint", "branch", "absent", "far"}


def test_an_old_failure_does_not_excuse_a_new_file(box):
    box.write("old.txt", "TODO\n")
    configure(box, LINTER)
    night = Night(box, {1: [turn(files={"old.txt": "TODO\nmore\n", "new.txt": "TODO\n"})]})
    assert night.run(max_failures=1, max_review_rounds=1).exit_status == 1


def test_with_hooks_off_a_check_on_all_files_still_sees_a_new_one(box):
    configure(box, LINTER)
    box.settings("hooks: off\ncheck: pre-commit run --all-files\nmax_review_rounds: 1")
    night = Night(box, {1: [turn(files={"new.txt": "TODO\n"})]})
    assert night.run(max_failures=1).exit_status == 1
    assert {event["command"] for event in box.events("check")} == {"pre-commit run --all-files"}
    assert "?? new.txt" in box.git("status", "--short")


@pytest.mark.parametrize(
    ("hooks", "work"),
    [
        ([LINTER], {"other.txt": "TODO\n"}),
        ([LINTER | {"fail_fast": True}, LINTER | {"entry": "FIXME"}], {"old.txt": "TODO\nFIXME\n"}),
    ],
)
def test_nor_another_file_or_another_hook_of_that_id(box, hooks, work):
    box.write("old.txt", "TODO\n")
    box.write("other.txt", "")
    configure(box, *hooks)
    night = Night(box, {1: [turn(files={"old.txt": "TODO\nmore\n"} | work)]})
    assert night.run(max_failures=1, max_review_rounds=1).exit_status == 1


def test_a_moved_file_keeps_its_old_failure_and_a_broken_hook_is_not_a_new_files(box):
    box.write("old.txt", "TODO\n")
    configure(box, LINTER, {"id": "broken", "entry": "false", "language": "system", "files": "py$"})
    night = Night(box, {1: [turn(files={"old.txt": None, "moved.txt": "TODO\n", "new.py": "x"})]})
    assert night.run(review=False).exit_status == 0


def test_a_hook_with_an_emoji_runs_and_a_deletion_stashes_nothing(box):
    box.write("old.txt", "")
    spy = {"id": "spy", "name": "EMOJI", "entry": f"cp README.md {box.home}", "language": "system"}
    configure(box, spy | {"always_run": True})
    box.write(".pre-commit-config.yaml", box.read(".pre-commit-config.yaml").replace("EMOJI", "🐍"))
    box.commit()
    box.write("README.md", "Mine.\n")
    Night(box, {1: [turn(files={"old.txt": None})]}).run(review=False)
    assert (box.home / "README.md").read_text() == "Mine.\n"


def test_a_hook_that_runs_the_tests_may_stay_red_until_the_end(box):
    configure(box, LINTER | {"id": "pytest"})
    box.plan("- [ ] Write a failing test\n")
    end = Night(box, {1: [turn(files={"new.txt": "TODO\n"})]}).run(review=False)
    assert (end.reason, ticks(box)) == ("check_red", "x")
