"""Promoting and demoting leave the rest of a plan as it was read."""

import pytest

from leopold_hooks.errors import LeopoldError
from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.proposals.demotion import demote
from leopold_hooks.proposals.queue import promote
from tests.graph.shapes import ID, NUMBERED, SECTION, SHAPES
from tests.proposals.support import PLAN, project_of, propose, step

PLANS = {
    **SHAPES,
    "ends in a section": SECTION.partition("\n## Success")[0],
    "one id": "- [ ] T001 Parse",
    "no boxes": "## Task 1\nParse.\n## Task 2\nRead.\n",
    "crlf": ID.replace("\n", "\r\n"),
}


def read(box):
    tasks = group_tasks(parse_plan(box.read(PLAN)))
    rows = zip(tasks.items, tasks.keys, strict=True)
    return tasks.shape, [(t.boxes, t.after, t.span, t.is_optional, key) for t, key in rows]


@pytest.mark.parametrize("text", PLANS.values(), ids=PLANS)
def test_a_promoted_proposal_is_a_task_of_its_own(box, text):
    box.plan(text)
    project, (shape, before) = project_of(box), read(box)
    propose(box, "Add a flag", step(2, "Document #E1", 1))
    for name in ("P1", "P2"):
        promote(project, [name])
    now, (*others, flag, document) = read(box)
    assert (now, others) == (shape, before)
    assert flag[0][0] in document[1]
    assert not flag[3]
    assert box.read(PLAN).count("## Promoted proposals") == 1
    for task in (document, flag):
        demote(project, str(box.root / PLAN), task[0][0])
    assert read(box) == (shape, before)


@pytest.mark.parametrize(
    ("text", "index", "reason"),
    [
        (SECTION, 3, "not a task of one line"),
        (SECTION, 6, "not a task of one line"),
        (NUMBERED, 5, "not a task of one line"),
        ("- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 2. c\n", 2, "grouped or ordered otherwise"),
        ("- [ ] T001 a\n- [ ] T002 b\n- [ ] c\n", 2, "grouped or ordered otherwise"),
        ("- [ ] a\n  - [ ] b\n- [ ] (after: 1) c\n", 3, "grouped or ordered otherwise"),
    ],
    ids=range(6),
)
def test_a_box_that_the_shape_hangs_on_stays(box, text, index, reason):
    box.plan(text)
    with pytest.raises(LeopoldError, match=reason):
        demote(project_of(box), str(box.root / PLAN), index)
    assert box.read(PLAN) == text


def test_a_task_of_one_line_can_be_demoted(box):
    box.plan(ID)
    assert demote(project_of(box), str(box.root / PLAN), 6).text == "T005 Read a file"
    assert read(box)[0] == "id"
