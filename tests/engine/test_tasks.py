"""Plans that were written for other tools, run by their tasks."""

import re
import threading

import pytest

from tests.support.agents import report
from tests.support.in_session import claim, stop
from tests.support.runs import started, states, status, ticks
from tests.support.scripted import Night, turn

SECTIONS = """\
# Greeter

Use only the standard library.

### Task 1: Greet

- [x] Read the design
- [ ] Write `greet`

Put this at the top:

```python
GREETING = "hello"
```

- [ ] Commit

### Task 2: Shout

- [ ] Pass it through `upper`

## Success criteria

- [ ] It feels friendly
"""
GROUPS = """\
- [ ] 1. Storage
  - [ ] 1.1 Add the table
  - [ ]* 1.2 Fuzz the table
  - [ ] 1.3 Add the index
- [ ] 2. Serve it
- [-] 3. Cache it
"""
TICK_ALL = "sed -i.bak 's/\\[ \\]/[x]/' .leopold/PLAN.md"


def test_a_section_is_one_session_one_review_and_one_commit(box):
    box.plan(SECTIONS)
    first = turn(report(summary="greet() is in greeter.py"), files={"greeter.py": "x"})
    night = Night(box, {2: [], 1: [first], 4: [turn(files={"shout.py": "y"})]})
    assert night.run(parallel=2).exit_status == 0

    assert (started(box), ticks(box)) == ([1, 4], "xxxx-")
    assert (len(night.sessions()), len(night.sessions(reviews=True))) == (2, 2)
    [one], [two], [review] = night.prompts(1), night.prompts(4), night.prompts(1, reviews=True)
    for text in ('GREETING = "hello"', "Put this at the top", "only the standard library"):
        assert text in one and text in review
    for text in (".leopold/PLAN.md", "1. [done]", "greet() is in greeter.py", "feels friendly"):
        assert text in two
    assert "GREETING" not in two
    assert "1 outside every task" in night.said
    assert [left["text"] for left in status(box)["left_to_you"]] == ["It feels friendly"]
    assert "greeter.py" in box.leopold("diff", "3").stdout
    box.leopold("commit")
    assert box.git("log", "--format=%s").split("\n") == ["Shout", "Greet", "Start"]


def test_groups_follow_their_required_tasks_and_optional_ones_wait_for_their_flag(box):
    box.plan(GROUPS)
    Night(box).run(review=False)
    assert (started(box), ticks(box)) == ([2, 4, 5], "xx-xx")
    assert "Cache it" in box.leopold("status").stdout
    Night(box).run(review=False, optional=True)
    assert (started(box)[3:], ticks(box)) == ([3], "xxxxx")


def test_a_task_waits_for_an_open_one_behind_a_ticked_one(box):
    box.plan("- [ ] T001 One\n- [x] T002 Two\n- [ ] T003 Three\n")
    night = Night(box, {1: [report("blocked")]})
    night.run(parallel=3, on_failure="independent", max_failures=1)
    assert started(box) == [1]


def test_only_marked_neighbours_run_together(box):
    box.plan("- [ ] T001 Set up\n- [ ] T002 [P] Left\n- [ ] T003 [P] Right\n- [ ] T004 Join\n")
    both = threading.Barrier(2, timeout=60)

    def meet(request):
        both.wait()
        return report()

    Night(box, {2: [meet], 3: [meet]}).run(parallel=3, review=False)
    order = [(e["event"][5:], e["index"]) for e in box.events() if e["event"].startswith("item_")]
    assert order[:2] + order[-2:] == [("start", 1), ("done", 1), ("start", 4), ("done", 4)]


def test_a_step_that_is_added_to_a_finished_task_opens_it(box):
    box.plan(SECTIONS)
    Night(box).run(review=False)
    box.plan(box.read(".leopold/PLAN.md").replace("- [x] Commit", "- [x] Commit\n- [ ] Log it"))
    assert Night(box).run(review=False).exit_status == 0
    assert (started(box), ticks(box)) == ([1, 4, 1], "xxxxx-")


@pytest.mark.parametrize("ending", [report("blocked"), report("needs-decision")])
def test_an_agents_ticks_in_its_own_task_do_not_finish_it(box, ending):
    box.plan("### Task 1: One\n- [x] a\n- [ ] b\n- [ ] c\n")
    Night(box, {1: [turn(ending, shell=TICK_ALL)]}).run(max_failures=1, autonomy="ask")
    assert ticks(box) == "x--"
    assert states(box) != ["done"]


def test_ticks_from_another_items_agent_wait_for_the_person(box):
    box.plan("- [ ] One\n- [ ] Two\n- [ ] Three\n")
    night = Night(box, {1: [turn(shell=TICK_ALL)]})
    for _ in range(2):
        assert night.run(review=False).reason == "unconfirmed_tick"
    assert (started(box), states(box)) == ([1], ["done", "open", "open"])
    assert "--redo 2-3" in night.said
    box.leopold("answer", "2")
    box.plan("- [x] One\n- [x] Two\n- [ ] Three\n")
    assert night.run(review=False).reason == "plan_complete"
    assert started(box) == [1, 3]


@pytest.mark.parametrize("ends_by", ["reply", "stop"])
def test_so_do_those_of_an_open_session(box, ends_by):
    box.plan("- [ ] One\n- [ ] Two\n")
    claim(box)
    box.run("sh", "-c", TICK_ALL)
    stop(box, report()) if ends_by == "reply" else box.leopold("stop")
    assert states(box) == ["done" if ends_by == "reply" else "open", "open"]
    assert "confirm" in status(box)["next"]


def test_a_reworded_item_is_still_running(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    claim(box)
    box.plan("- [ ] The first\n- [ ] Two\n")
    assert states(box) == ["running", "open"]
    box.plan("- [ ] Two\n")
    assert states(box) == ["open"]


@pytest.mark.parametrize("text", ["# Ideas\nMake it fast.\n", "### Task 1: Go\nProse.\n", "{}"])
def test_a_plan_with_no_task_points_at_the_planner(box, text):
    box.plan("")
    box.write("my ideas.md", text)
    said = box.leopold("run", "--plan", "my ideas.md", status=2).stderr
    assert "leopold plan 'Read my ideas.md" in said


def test_only_runs_what_is_chosen_and_does_not_say_finished(box):
    box.plan("".join(f"- [ ] @tool true {n}\n" for n in range(5)) + "- [ ] (after: 1) @tool :\n")
    assert "waits for item 1" in box.leopold("run", "--only", "6", status=2).stderr
    assert "3,5-8" in box.leopold("run", "--only", "4-2", status=2).stderr
    assert "no item 9" in box.leopold("run", "--only", "2-9", status=2).stderr
    said = box.leopold("run", "--only", "2, 4-5").stdout
    assert (ticks(box), "finished" in said, status(box)["next"]) == (
        "-x-xx-",
        False,
        "`leopold run`",
    )


def test_a_dry_run_counts_sessions_and_any_box_names_its_task(box):
    box.plan(SECTIONS)
    assert "Expect 4 sessions" in box.leopold("run", "--dry-run").stdout
    said = box.leopold("run", "--dry-run", "--only", "3", "--no-review").stdout
    assert "Expect 1 session" in said and "Read as section" in said


def test_a_run_keeps_the_shape_that_it_was_given_or_that_the_first_release_used(box):
    box.plan(SECTIONS)
    Night(box).run(shape="box", max_iterations=1, review=False)
    assert status(box)["shape"] == "box"
    (box.root / ".leopold/runs/plan/shape").unlink()
    assert status(box)["shape"] == "box"
    box.plan("- [ ] T001 Another plan\n")
    assert status(box)["shape"] == "id"


def test_a_long_plan_costs_no_more_for_each_task_and_gets_more_attempts(box):
    def first_prompt(count):
        box.plan("".join(f"- [ ] T{n:03} Step {count}-{n}\n" for n in range(1, count + 1)))
        night = Night(box, {1: [report("blocked")]})
        night.run(max_failures=1)
        return night.prompts(1)[0]

    assert len(first_prompt(500)) < len(first_prompt(20)) * 1.1
    first_prompt(60)
    assert re.search(r'"max_iterations": 120\b', box.read(".leopold/state.json"))


def test_the_documents_beside_a_plan_are_named(box):
    box.plan("")
    for name in ("tasks.md", "spec.md", "contracts/api.yaml"):
        box.write(f"specs/login/{name}", "- [ ] T001 One\n")
    night = Night(box, plan="specs/login/tasks.md")
    night.run(review=False)
    assert "spec.md, contracts/api.yaml" in night.prompts(1)[0]


def test_a_step_that_is_added_to_a_running_task_is_not_ticked_unseen(box):
    box.plan(SECTIONS)
    add = turn(shell="sed -i 's/^- . . Commit/&\\n- [ ] Log it/' .leopold/PLAN.md")
    night = Night(box, {1: [add]})
    assert night.run(review=False).exit_status == 0
    assert (started(box), ticks(box)) == ([1, 1, 5], "xxxxx-")
    assert "- [x] Commit\n- [ ] Log it" in night.prompts(1)[1]


def test_an_agent_may_tick_its_task_with_a_note_and_a_criterion_is_still_named(box):
    box.plan("- [ ] T001 One\n- [ ] T002 Two\n## Check\n- [ ] It works\n")
    tick = "sed -i 's/. . T001 One/[x] T001 One (see a)/; s/. . It/[x] It/' .leopold/PLAN.md"
    night = Night(box, {1: [turn(files={"a": "1"}, shell=tick)]})
    assert night.run(review=False).exit_status == 0
    assert started(box) == [1, 2] and "+1" in box.leopold("diff", "1").stdout
    assert "1 outside every task but ticked" in night.said


@pytest.mark.parametrize("flag", ["--fresh", "--shape=auto"])
def test_a_run_gives_up_its_shape_when_asked(box, flag):
    box.plan(SECTIONS)
    Night(box).run(shape="box", max_iterations=1, review=False)
    assert "Read as section" in box.leopold("run", "--dry-run", flag).stdout


@pytest.mark.parametrize(("below", "expected"), [("Implementation", "xx"), ("Polish", "--")])
def test_tests_that_stand_before_their_implementation_may_end_red(box, below, expected):
    box.settings("check: test ! -e test || test -e code")
    box.plan(f"## Tests for sign-in\n- [ ] T001 Cover it\n## {below}\n- [ ] T002 Build it\n")
    Night(box, {1: [turn(files={"test": ""})] * 20, 2: [turn(files={"code": ""})]}).run()
    assert ticks(box) == expected


def test_work_that_only_a_group_describes_goes_to_its_first_task(box):
    box.plan(
        "- [ ] 1. Roster\n  - Sort it by name\n- [ ] 1.1 Test sorting\n- [ ] 1.2 Test paging\n"
        "- [ ] 2. Export\n  - [ ] 2.1 Write CSV\n"
    )
    night = Night(box)
    night.run()
    for prompt in (night.prompts(2)[0], night.prompts(2, reviews=True)[0]):
        assert all(text in prompt for text in ("Sort it by name", "items: 1.2 Test paging"))
    assert not any("first of the group" in night.prompts(index)[0] for index in (3, 5))
