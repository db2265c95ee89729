"""Plans in other tools' shapes, on the real clients."""

import threading

import pytest

from tests.support.agents import by_item, is_review, item_of, report
from tests.support.clients import connect, on_both_clients
from tests.support.model import ScriptedModel, Shell
from tests.support.runs import staged, started, ticks

SECTIONS = """\
# Adder

**Goal:** sums with no dependencies.

### Task 1: Pin it down

- [ ] **Step 1: Write the failing test**

```sh
test "$(sh add.sh 1 2)" = 3
```

- [ ] **Step 2: Run it to verify it fails**

### Task 2: Add

- [ ] **Step 1: Write `add.sh`**

It prints the sum.

- [ ] **Step 2: Commit**
"""
IDS = """\
## Phase 1: Setup

- [ ] T001 Make the folder

## Phase 2: Pages

**Goal**: three pages that stand alone

- [ ] T002 [P] Write page a
- [ ] T003 [P] Write page b
- [ ] T004 [P] Write page c
- [ ] T005 Link the pages
"""


def run(box, script, *words):
    with ScriptedModel(script) as model:
        connect(box, model)
        box.leopold("run", *words)
    return model


@on_both_clients
def test_a_section_plan_goes_from_red_to_green(box, harness):
    box.settings("check: test ! -e test.sh || sh test.sh")
    box.write("docs/plans/adder.md", SECTIONS)
    script = {
        1: [Shell("""echo 'test "$(sh add.sh 1 2)" = 3' > test.sh"""), report(summary="Pinned")],
        3: [Shell("echo 'echo $(($1 + $2))' > add.sh"), report()],
    }
    model = run(box, by_item(script), "--harness", harness, "--plan", "docs/plans/adder.md")

    order = [(item_of(each.prompt), is_review(each)) for each in model.conversations]
    assert order == [(1, False), (1, True), (3, False), (3, True)]
    first, review, second, _ = (each.prompt for each in model.conversations)
    assert all("sh add.sh 1 2" in text and "no dependencies" in text for text in (first, review))
    assert all(text in second for text in ("docs/plans/adder.md", "It prints the sum", "Pinned"))
    assert [event["exit"] for event in box.events("check")] == [0, 1, 1, 0, 0]
    assert (ticks(box, "docs/plans/adder.md"), staged(box)) == ("xxxx", ["add.sh", "test.sh"])


@on_both_clients
def test_an_id_plan_runs_its_marked_neighbours_together(box, harness):
    box.plan(IDS)
    all_three = threading.Barrier(3, timeout=100)

    def write(name):
        def turn(_):
            all_three.wait()
            return Shell(f"echo {name} > {name}.page")

        return [turn]

    script = {2: write("a"), 3: write("b"), 4: write("c"), 5: [Shell("cat *.page > all")]}
    model = run(box, by_item(script), "--harness", harness, "--parallel", "3", "--no-review")

    assert (started(box)[0], started(box)[-1], len(model.conversations)) == (1, 5, 5)
    assert (ticks(box), box.read("all")) == ("xxxxx", "a\nb\nc\n")
    assert "three pages that stand alone" in model.conversations[2].prompt


@pytest.mark.clients
@pytest.mark.parametrize(("worker", "judge"), [("claude", "codex"), ("codex", "claude")])
def test_the_other_client_gives_the_second_opinion(box, worker, judge):
    box.settings(f"harness: {worker}\nreview_harness: {judge}\nmodel: the-workers-model")
    box.plan("- [ ] Write it\n- [ ] (after: 1) @gate Look\n")
    sessions = run(box, by_item({})).conversations
    assert [each.client for each in sessions] == [worker, judge, judge]
    assert [each.body["model"] == "the-workers-model" for each in sessions] == [True, False, False]
