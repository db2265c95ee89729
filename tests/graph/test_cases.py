import json
from pathlib import Path

import pytest

from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.read import parse_plan

CASES_FILE = Path(__file__).parents[1] / "cases/plans.jsonl"
CASES = [json.loads(line) for line in CASES_FILE.read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_items_kinds_labels_and_diagnostics(case):
    plan = parse_plan(case["plan"])
    assert len(plan.items) == case["items"]
    assert [item.kind for item in plan.items] == case["kinds"]
    assert [item.label for item in plan.items] == case["labels"]
    assert sorted(finding.code for finding in validate(plan)) == case["codes"]
