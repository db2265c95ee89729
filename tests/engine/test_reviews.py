"""What happens between an agent's `done` and its tick."""

import pytest

from leopold_hooks.harness.session import Reply
from tests.support.agents import report, verdict
from tests.support.model import Text
from tests.support.runs import staged, states, status, ticks
from tests.support.scripted import Night, turn

RED_THEN_GREEN = "- [ ] 1. Write a failing test for `add`\n- [ ] 2. Implement `add`\n"
CHECK = "check: test ! -e test_add || test -e add\nreview: off\n"


def test_one_reviewer_judges_the_work_and_its_scenarios_and_hears_the_last_findings(box):
    box.plan("- [ ] Add the widget\n      @scenario no input → silence\n")
    work = [
        report(summary="Added the widget", subject="Add a widget"),
        turn(report(summary="Addressed the review"), files={"a": ""}),
    ]
    night = Night(box, {1: work}, [verdict("it beeps")])
    night.run()
    first, second = night.prompts(1, reviews=True)
    assert "no input → silence" in first and "it beeps" not in first
    assert "it beeps" in second and "Addressed the review" in second
    assert status(box)["items"][0]["reason"] == "Added the widget"
    box.leopold("commit")
    assert (
        box.git("log", "-1", "--format=%B") == "Add a widget\n\nAdd the widget\n\nAdded the widget"
    )


def test_a_fix_may_replace_the_summary(box):
    box.plan("- [ ] Parse it\n")
    work = [report(summary="Used a regex"), report(whole_summary="Used a parser")]
    Night(box, {1: work}, [verdict("no regex")]).run()
    assert status(box)["items"][0]["reason"] == "Used a parser"


def test_open_blockers_never_tick_and_a_critical_item_gets_a_second_reviewer(box):
    box.plan("- [ ] Store the payment tokens\n")
    reviews = [verdict("leaks"), verdict(), verdict(), verdict("still leaks")]
    assert Night(box, {}, reviews).run(max_failures=1, max_review_rounds=1).exit_status == 1
    assert ticks(box) == "-"
    assert [event["panel"] for event in box.events("review")] == [["correctness", "security"]] * 2


def test_an_unreadable_verdict_is_asked_for_again(box):
    box.plan("- [ ] Tidy\n")
    night = Night(box, {}, [Text("Looks good to me"), verdict()])
    night.run()
    assert (ticks(box), len(night.prompts(1)), len(night.sessions(reviews=True))) == ("x", 1, 1)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (Text("Fine by me!"), "Fine by me!"),
        (Reply(fault="error", detail="404: sonet"), "404: sonet"),
    ],
)
def test_a_reviewers_own_fault_stops_the_run_and_keeps_the_work(box, reply, shown):
    box.plan("- [ ] Tidy\n")
    night = Night(box, {1: [turn(files={"a": "1"})]}, [reply] * 3)
    end = night.run()
    assert (end.reason, end.exit_status, len(night.prompts(1))) == ("review_failed", 1, 1)
    assert shown in night.said and states(box) == ["open"]
    Night(box).run()
    assert staged(box) == ["a"]


def test_done_with_a_reservation_is_not_done(box):
    box.plan("- [ ] Tidy\n")
    night = Night(box, {1: [report("done (partially; two tests still fail)")] * 2})
    assert night.run(max_failures=1).exit_status == 1
    assert "reservation" in night.prompts(1)[1]


@pytest.mark.parametrize("parallel", [1, 2])
def test_a_failing_test_may_stay_red_until_a_later_task(box, parallel):
    box.plan(RED_THEN_GREEN)
    box.settings(CHECK)
    night = Night(box, {1: [turn(files={"test_add": ""})], 2: [turn(files={"add": ""})]})
    assert night.run(parallel=parallel).reason == "plan_complete"
    assert "Make" not in status(box)["next"]


def test_the_plan_does_not_finish_while_it_is_red(box):
    box.plan(RED_THEN_GREEN)
    box.settings(CHECK)
    night = Night(box, {1: [turn(files={"test_add": ""})]})
    assert [night.run().reason, night.run().reason, ticks(box)] == ["check_red", "check_red", "xx"]
    assert "finished" not in night.said
    box.write("add", "")
    assert night.run().reason == "plan_complete"


def test_no_other_task_may_leave_a_check_red(box):
    box.plan("- [ ] Fix the failing test\n")
    box.settings(CHECK)
    assert Night(box, {1: [turn(files={"test_add": ""})]}).run(max_failures=1).exit_status == 1
    assert ticks(box) == "-"


def test_a_pass_beside_the_failing_test_does_not_end_its_excuse(box):
    box.plan("- [ ] T1 [P] Write a failing test\n- [ ] T2 [P] Docs\n- [ ] T3 Plan\n- [ ] T4 Add\n")
    box.settings(CHECK)
    wait = turn(shell=f"timeout 60 sh -c 'until test -e {box.root}/test_add; do sleep 0.1; done'")
    night = Night(box, {1: [turn(files={"test_add": ""})], 2: [wait], 4: [turn(files={"add": ""})]})
    assert night.run(parallel=2).reason == "plan_complete"
