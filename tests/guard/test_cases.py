"""Lines whose `effects` come from running them: see `tests/support/oracle.py`.

Where the verdict departs from the effects, a row says how. `"left_to": "later layers"` passes
after a snapshot. `refused_as` names the rule that fires under the lock, and `always` that it fires
with the lock off too.
"""

import json
import os

import pytest

from leopold_hooks.guard.judge import judge_command
from leopold_hooks.store.project import Project
from tests.support.oracle import STATES, build_fixture, fixture_env
from tests.support.shell_cases import CASES


def families(name, marks=()):
    rows = [json.loads(row) for row in (CASES / f"{name}.jsonl").read_text().splitlines()]
    return [
        pytest.param([r for r in rows if r["family"] == family], id=f"{name}-{family}")
        for family in sorted({row["family"] for row in rows})
    ]


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    repositories = {state: build_fixture(tmp_path_factory.mktemp(state), state) for state in STATES}
    for repository in repositories.values():
        (repository / ".leopold").mkdir()
        (repository / ".leopold/PLAN.md").write_text("- [ ] Work\n")
    return repositories


def expected_rules(row, is_locked):
    """Any of these may fire. An empty string stands for passing."""
    if "refused_as" in row and (is_locked or row.get("always")):
        return {row["refused_as"]}
    harms = {"force", "discard"} | ({"commit", "push"} if is_locked else set())
    return {""} if "left_to" in row else (harms & {*row["effects"]}) or {""}


@pytest.mark.parametrize("rows", families("guard") + families("guard-variants"))
def test_refuses_what_does_harm_and_nothing_else(rows, repositories):
    wrong = []
    for row in rows:
        repository = repositories[row.get("state", "dirty")]
        os.environ.update(fixture_env(repository.parent))
        for is_locked in (True, False):
            project = Project(str(repository))
            verdict = judge_command(row["command"], project.root, project, locked=is_locked)
            is_covered = verdict.rule or verdict.needs_snapshot or not row["effects"]
            if verdict.rule not in expected_rules(row, is_locked) or not is_covered:
                wrong.append((row["command"], is_locked, verdict.rule))
            if is_locked and not verdict.rule:
                break  # what the lock lets through passes without it too
    assert wrong == []
