import json

import pytest

from leopold_hooks.parsing.steps import MalformedStepsError, Step, read_steps
from tests.proposals.support import step, steps_json

TWO = steps_json(step(1, "Find {it}", agent="search"), step(2, "Use #E1.head=20"))


@pytest.mark.parametrize(
    "reply",
    [
        TWO,
        "\ufeff" + TWO.replace("\n", "\r\n") + "\r\n",
        f"Here is the plan:\n```json\n{TWO}\n```\nShall I {{go}} on?",
        f'The config is {{"debug": true}}. So:\n{TWO} That is all.',
        f"A first draft: {steps_json('Guess')}\nAnd better:\n{TWO}",
        f"{TWO}\nNote that it keeps {{braces}}",
    ],
)
def test_steps_are_found_among_fences_and_prose(reply):
    assert read_steps(reply, "reply").steps == [
        Step("E1", "search", "Find {it}", ()),
        Step("E2", "coder", "Use #E1.head=20", ("E1",)),
    ]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I could not plan this.", "no JSON object"),
        ("}{", "not valid JSON"),
        ('Look:\n\n{"steps": [{"id": "E1",]}', "reply:3: this is not valid JSON"),
        ('In f() { x }:\n{"steps": [],}\nDone {ok}', "reply:2: this is not valid JSON"),
        (json.dumps([step(1, "x"), step(2, "y")]), "it is a bare list"),
        (TWO[:-20], "not valid JSON"),
        ('{"steps": [], "steps": []}', '"steps" is given twice'),
        ('{"task_summary": "x"}', "'steps' is a required property"),
        (steps_json(), "it has 0 steps"),
        (steps_json(*["Work"] * 1001), "it has 1001 steps"),
        (steps_json({"id": "E1", "task": "x"}), r"steps\[0\]: 'agent' is a required"),
        (steps_json(step(1, " \n")), r"steps\[0\].task: it is empty"),
        (steps_json(step(1, "x") | {"deps": "E0"}), r"steps\[0\].deps: 'E0' is not of type"),
        (steps_json(step(1, "x", agent="42")), "agent of step E1 is not a word"),
        (steps_json(step(1, "x"), step(1, "y")), "id E1 is a duplicate"),
        (steps_json(step(1, "x", 2), step(2, "y")), "E1 depends on E2, which is no earlier"),
        (steps_json(step(1, "x", 1)), "E1 depends on E1"),
        (steps_json("Use #E2", "y"), "E1 uses #E2, which is no earlier"),
        (steps_json("x", "Use #E9.summary"), "E2 uses #E9"),
        (steps_json("x", step(2, "y") | {"depends_on": ["E1"]}), 'has "depends_on"; write "deps"'),
        (steps_json("x", step(2, "y") | {"blockedBy": ["E1"]}), 'has "blockedBy"'),
        (steps_json("x", parallel_groups=[["E1", "E7"]]), "parallel_groups names E7"),
    ],
)
def test_malformed_steps_are_refused_with_the_reason(reply, reason):
    with pytest.raises(MalformedStepsError, match=reason):
        read_steps(reply, "reply")


def test_harmless_liberties_are_taken_as_meant():
    first = {"id": "e1", "agent": "Code reviewer", "task": "Paint it\n#E57373 or #E1E1E1", "why": 1}
    second = {"id": "last", "agent": "x: @tool", "task": "y", "deps": ["#E1"]}
    assert read_steps(json.dumps({"steps": [first, second]}), "reply").steps == [
        Step("E1", "Code-reviewer", "Paint it #E57373 or #E1E1E1", ()),
        Step("last", "x-tool", "y", ("E1",)),
    ]
