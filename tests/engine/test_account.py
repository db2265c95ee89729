import shutil
from pathlib import Path

import pytest

from leopold_hooks.engine.status import current_board
from leopold_hooks.morning.account import Account, read_account
from leopold_hooks.store.project import Project
from tests.support.agents import verdict
from tests.support.scripted import Night, turn

PLAN = ".leopold/PLAN.md"
START, STOP = {"event": "run_start", "plan": PLAN}, {"event": "stop", "reason": "plan_complete"}


def board_of(box):
    return current_board(Project(str(box.root)))


def folded(*rows):
    account = Account(PLAN)
    for row in rows:
        account.add(row)
    return account


def blocked(command, **fields):
    return {"event": "guard_block", "rule": "push", "command": command, **fields}


def test_an_item_has_its_own_checks_reviews_and_sessions_after_it_is_renumbered(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    box.settings("- check: test ! -e bad\n")
    scripts = {2: [turn(files={"bad": ""}), turn(files={"bad": None, "b": "b"})]}
    Night(box, scripts, reviews=[verdict("Add a test")]).run()
    box.plan("- [ ] New\n" + box.read(PLAN))

    board = board_of(box)
    account = read_account(board)
    new, one, two = (account.on(board, item) for item in board.items)
    assert not new.sessions
    assert [review.ok for review in one.reviews] == [False, True]
    assert [(check.command, check.exit) for check in two.checks.values()] == [("test ! -e bad", 0)]
    assert len(two.sessions) == 2
    assert (account.run.number, account.run.reason) == (1, "plan_complete")


def test_refusals_are_told_apart_by_run_and_other_plans_are_left_out():
    other = {"event": "run_start", "plan": "other.md"}
    account = folded(
        *(START, blocked("earlier"), STOP),
        *(other, blocked("another plan's"), {"event": "stop", "reason": "error"}),
        *(START, blocked("this", index=2, key="k"), STOP),
        blocked("by hand"),
    )
    assert [(r.command, r.run, r.key) for r in account.refusals] == [
        ("by hand", 0, ""),
        ("this", 2, "k"),
        ("earlier", 1, ""),
    ]
    assert (account.run.number, account.run.refusal_count) == (2, 1)


def test_a_log_of_the_first_release_opens(box):
    shutil.copytree(Path(__file__).parents[1] / "stored/v1/paused", box.root / ".leopold")
    board = board_of(box)
    account = read_account(board)
    assert (account.run.number, account.run.reason) == (2, "awaiting_human")
    assert [account.on(board, board.item(index)).run for index in (1, 2, 5, 7)] == [1, 1, 2, 0]


@pytest.mark.parametrize("value", [None, -1, 1e400, "", "9" * 5000, [[]], [{}], {"a": 1}, True])
def test_fields_of_any_type_are_read(value):
    events = "item_start check review persona_decision cost worker_turn waiting guard_block stop"
    names = "ts item task command output exit verdicts findings usd tokens session seconds cwd"
    fields = dict.fromkeys(names.split(), value)
    rows = [{"event": event, "index": 1, "key": "k", **fields} for event in events.split()]
    assert folded(START, *rows, {"event": value, "index": value, **fields}).refusal_count == 1
