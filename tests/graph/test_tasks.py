import json

import pytest

from leopold_hooks.graph.as_mermaid import as_mermaid
from leopold_hooks.graph.as_text import as_text
from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.edit import item_keys
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.work_line import why_not_plain
from leopold_hooks.plan_check import check_plan
from tests.graph.shapes import ID, NUMBERED, PHASED, SECTION, SHAPES
from tests.graph.support import MIGRATION

QUOTING = """\
### Task 1: Write the guide
- [ ] Write this:

```markdown
# Guide
```bash
make
```
## Usage
```

- [ ] Read it over

```bash
git add guide.md
```

- [ ] Link to it
"""


def tasks_of(text, shape=""):
    return group_tasks(parse_plan(text), shape)


def outline(text, shape=""):
    """The shape, and each task's boxes with the tasks that it waits for."""
    tasks = tasks_of(text, shape)
    return tasks.shape, {task.boxes: task.after for task in tasks.items}


def boxes(*texts):
    return "".join(f"- [ ] {text}\n" for text in texts)


@pytest.mark.parametrize(
    ("text", "shape", "tasks"),
    [
        (SECTION, "section", {(1, 2): (), (3, 4, 5): (1,)}),
        (ID, "id", {(1,): (), (2,): (1,), (3, 4): (1,), (5,): (2, 3), (6,): (5,)}),
        (NUMBERED, "list", {(2, 3): (), (4,): (2,), (6,): (4,), (7,): (4,), (8,): (6, 7)}),
        (PHASED, "list", {(1, 2): (), (3,): (), (4,): (1, 3), (5,): (1, 3), (6,): (1, 3)}),
        (boxes("a", "b"), "list", {(1,): (), (2,): ()}),
        ("1. [ ] a\n2. [ ] b", "list", {(1,): (), (2,): (1,)}),
        ("- [ ] Task 1: a\n  - [ ] 1.1 b\n- [ ] Task 2: c", "list", {(1, 2): (), (3,): (1,)}),
        (
            boxes("**T1**: a", "[T002b] b", "TXXX c", "SC-001 d"),
            "id",
            {(1,): (), (2,): (1,), (3,): (2,)},
        ),
        (boxes("S3 bucket", "H2 tags", "3D view"), "list", {(1,): (), (2,): (), (3,): ()}),
        ("## Iteration 1\n- [ ] a\n### Task 1.1\n- [ ] b", "section", {(1,): (), (2,): (1,)}),
        ("Task 1\n---\n- [ ] a\n- [ ] b", "section", {(1, 2): ()}),
        ("## Task 1 [P]\n- [ ] a\n## ✅ **TASK-2** [P]\n- [ ] b", "section", {(1,): (), (2,): ()}),
        ("## Tasks 1 to 2\n- [ ] a\n- [ ] b", "list", {(1,): (), (2,): ()}),
        ("## Task 1\nDo it.\n## Task 2\nToo.\n## Done when\n- [ ] a", "section", {}),
        ("- [ ] Task 1: a\n## Notes\n### Task 1\n### Task 2", "list", {(1,): ()}),
        (QUOTING, "section", {(1, 2): ()}),
    ],
    ids=range(16),
)
def test_boxes_are_grouped_and_ordered_by_structure(text, shape, tasks):
    assert outline(text) == (shape, tasks)


@pytest.mark.parametrize(
    "marker", ["(after: 1) a", "@work a b", "@gate A b", "a @emit b", "a @on ok -> 1"]
)
def test_a_marker_makes_each_box_a_task(marker):
    plan = parse_plan(SECTION + boxes(marker))
    tasks = group_tasks(plan)
    assert (tasks.shape, tasks.items, tasks.keys) == ("box", plan.items, item_keys(plan))
    assert "item 7" in tasks.reading
    assert not any(task.is_optional for task in tasks.items)
    assert "assert parse" in tasks.text_of(tasks.items[0].span)


def test_a_given_shape_keeps_the_written_order_and_never_drops_a_kind():
    assert outline(SECTION, "list")[1] == {(n,): () for n in range(1, 7)}
    assert outline(NUMBERED, "section") == ("section", {})
    text = "- [ ] a\n  - [ ] b\n- [ ] (after: 2) c"
    assert outline(text, "list") == ("list", {(1, 2): (), (3,): (1,)})
    assert tasks_of(MIGRATION, "list").shape == "box"


def test_a_section_holds_all_that_is_under_its_heading():
    tasks = tasks_of(SECTION)
    first, second = tasks.items
    assert (first.text, first.heading) == ("Task 1: Parse a row", "Chunk 1: Reading")
    assert (first.span, second.span, tasks.preamble_end) == ((9, 19), (21, 26), 8)
    assert first.scenarios == ("an empty cell → an error that names the row",)
    assert (first.allows, second.allows) == ((), ("npm publish --dry-run",))
    assert tasks.task_of == {1: 1, 2: 1, 3: 3, 4: 3, 5: 3}
    assert [box.index for box in tasks.outside] == [6]


def test_a_task_is_done_when_its_required_boxes_are():
    first, second = tasks_of(
        SECTION.replace("[ ] ", "[x] ").replace("[x] Make", "[ ] Make", 1)
    ).items
    assert (first.done, second.done, second.optional_boxes) == (False, True, (5,))


@pytest.mark.parametrize(
    ("text", "optional"),
    [
        (NUMBERED, [4]),
        (PHASED, [6]),
        ("- [ ]* 1. a\n- [ ] 1.1 b\n- [ ] 2. c", [2]),
        ("## Optional\n### Task 1\n- [ ] a\n## Task 2\n- [ ] b", [1]),
        ("# Optional fields\n- [ ] a\n## Optionally\n- [ ] *b*", []),
        ("## 1. Core\n- [ ] 1.1 a\n## 2. Optional extras\n- [ ] 2.1 b", [2]),
    ],
    ids=range(6),
)
def test_optional_tasks(text, optional):
    assert [task.index for task in tasks_of(text).items if task.is_optional] == optional


def test_a_group_is_ticked_by_its_required_tasks_and_hands_them_its_markers():
    tasks = tasks_of(NUMBERED.replace("Writing", "Writing @allow make docs @scenario both load"))
    assert (tasks.groups, tasks.outside) == ({1: (2,), 5: (6, 7)}, [])
    csv, as_json = tasks.by_number[6], tasks.by_number[7]
    assert (csv.allows, csv.scenarios, as_json.scenarios) == (("make docs",), (), ("both load",))


@pytest.mark.parametrize("indent", ["", "  "])
def test_work_that_has_only_optional_subtasks_is_no_group(indent):
    tasks = tasks_of(f"- [ ] 1. Set up\n  - Create the package\n{indent}- [ ]* 1.1 Test it")
    assert [(task.boxes, task.is_optional) for task in tasks.items] == [((1,), False), ((2,), True)]
    assert tasks_of(f"- [ ] 1. Tests\n{indent}- [ ]* 1.1 Fuzz").groups == {1: (2,)}


def test_the_steps_of_a_line_that_is_passed_over_are_left_but_its_subtasks_run():
    tasks = tasks_of("- [~] means started\n- [-] Drop\n  - [ ] a\n- [~] 2. Go\n  - [ ] 2.1 b\n")
    assert tasks.passed_over == [(2, "- [-] Drop"), (4, "- [~] 2. Go")]
    assert ([box.text for box in tasks.outside], list(tasks.by_number)) == (["a"], [2])


def test_the_lead_in_gives_the_goal_of_a_phase_or_a_group():
    tasks = tasks_of(ID)
    assert tasks.lead_in(tasks.items[-1]) == (
        "## Phase 2: Import\n\n**Independent test**: a file of two rows loads."
    )
    tasks = tasks_of(NUMBERED)
    assert (
        tasks.lead_in(tasks.items[0]) == "- [ ] 1. Reading\n  - Nothing here may touch the network"
    )


def test_keys_survive_ticks_and_renumbering_and_tell_sections_apart():
    keys = tasks_of(SECTION).keys
    edited = SECTION.replace("[ ]", "[x]").replace("Task 2: Read a file", "Task 3: Read a file ✅")
    assert tasks_of("### Task 0: New\n- [ ] Write the failing test\n" + edited).keys[1:] == keys
    assert len(set(keys)) == 2
    assert set(tasks_of(ID).keys) < set(item_keys(parse_plan(ID)))


def test_only_the_person_can_allow_a_command():
    assert "`@allow`" in why_not_plain("Ship @allow npm publish")
    (task,) = tasks_of("## Task 1\nNever write @allow rm here.\n- @allow make a\n- [ ] b").items
    assert task.allows == ("make a",)


def test_the_tasks_of_a_phase_share_what_they_wait_for():
    tasks = tasks_of("".join(f"## Phase {n}\n" + boxes(*["a"] * 2000) for n in (1, 2)))
    assert len({id(task.after) for task in tasks.items}) == 2
    assert as_mermaid(tasks).count("\n") < 9000
    assert len(as_text("plan", tasks)) < 200_000


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_a_plan_as_people_save_it_is_read_the_same(text):
    for saved in ("\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "  \n\n")):
        assert outline(saved) == outline(text)


def test_the_text_view_shows_tasks():
    assert as_text("p", tasks_of(NUMBERED)).split("\n") == [
        "p: 4 tasks, 0 done, and 1 optional",
        "Read as list: one task per outer box, in order. Override: --shape box",
        "",
        "Prices",
        "1     1. Reading",
        "2 [ ] 1.1 Parse a row",
        "      └─ boxes 2-3",
        "4 [ ] (optional) 1.2 Fuzz the parser",
        "5     2. Writing",
        "6 [ ] 2.1 (P) Write CSV",
        "7 [ ] (beside 6) 2.2 (P) Write JSON",
        "8 [ ] (after 6-7) 3. Checkpoint",
    ]
    assert as_text("p", tasks_of(SECTION)).endswith("left to you\n6 [ ] Last year's file loads")


def warnings(box, text):
    report = check_plan(str(box.root / "plan.md"), text, parse_plan(text))
    return [(each.code, each.line, each.message) for each in report.warnings]


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_a_plan_of_each_shape_gets_no_warning(box, text):
    assert warnings(box, text) == []


@pytest.mark.parametrize(
    ("text", "code", "line", "hint"),
    [
        (QUOTING, "not-an-item", 4, "hides the box on line 12"),
        (QUOTING.partition("\n```bash\ngit")[0], "not-an-item", 4, "hides the box on line 12"),
        ("# A\n## Task 1\nDo it.\n## Done when\n- [ ] a", "empty-plan", 2, "no Task heading has"),
        ("## Task 1\n- [ ] a\n## Task 2\nDo it.", "not-an-item", 3, "will not run"),
        ("@scenario a\n## Task 1\n- [ ] a", "unknown-marker", 1, "belongs to no item"),
        ("## T001: a\n## T002 [P]: b\n## Checklist\n- [x] c", "empty-plan", 1, "no Task heading"),
        ("## T001: a\n- [ ] b\n## T002: c", "not-an-item", 3, "will not run"),
    ],
    ids=range(7),
)
def test_work_that_would_be_left_out_gets_a_warning(box, text, code, line, hint):
    ((found, at, message),) = warnings(box, text)
    assert (found, at) == (code, line)
    assert hint in message


def test_the_shape_comes_from_the_flag_the_variable_or_the_file(box):
    def read(*words, **env):
        return json.loads(box.run("leopold-graph", "--json", *words, env=env).stdout)

    box.plan(SECTION)
    found = read()
    assert (found["shape"], found["edges"], len(found["nodes"])) == ("section", [], 6)
    assert found["tasks"][1] == {"index": 3, "items": [3, 4, 5], "after": [1], "optional": False}
    box.settings("shape: box\n")
    assert (read()["shape"], read(LEOPOLD_SHAPE="list")["shape"]) == ("box", "list")
    assert read("--shape", "auto", LEOPOLD_SHAPE="list")["shape"] == "section"
    assert read("--shape", "id")["warnings"][0]["code"] == "empty-plan"


def test_a_letter_numbers_a_task_heading_and_a_word_with_digits_is_no_id():
    assert outline("## Task 1: a\n- [ ] x\n## Task N: Docs\n- [ ] y\n")[1] == {(1,): (), (2,): (1,)}
    assert outline("- [ ] Fix uploads\n- [ ] UTF-8 names\n- [ ] SHA256 sums\n")[0] == "list"


@pytest.mark.parametrize("start", ["T00", "Task "])
def test_headings_that_only_explain_the_boxes_leave_nothing_out(box, start):
    assert warnings(box, boxes(f"{start}1 a", f"{start}2 b") + "## T001 a\n## T002 b") == []


@pytest.mark.parametrize(
    ("text", "is_in_order"),
    [
        (boxes("A.1 a", "B.1 b"), True),
        (boxes("**Phase 1: Read**", "**Phase 2: Write**"), True),
        (boxes("Task A — read", "Task B — write"), True),
        (boxes("Task Group 1: Read", "Task Group 2: Write"), True),
        (boxes("P1-T01: a", "P2-T01: b"), True),
        (boxes("Task 1: a\n  - [ ] b", "Task 2: c\n  - [ ] d", "Follow up", "And again"), True),
        (boxes("1. a\n  - [ ] b\n  - [ ] c", "d", "e"), False),
        (boxes("Stage A records", "Phase out the flag"), False),
    ],
    ids=range(8),
)
def test_other_ways_to_number_tasks_give_an_order(text, is_in_order):
    assert tasks_of(text).is_in_file_order == is_in_order
