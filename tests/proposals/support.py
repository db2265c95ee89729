"""Steps as a planner gives them, and the queue as the person sees it."""

import json

from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.steps import read_steps
from leopold_hooks.proposals.planner import Planned, propose_steps
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import read_proposals

PLAN = ".leopold/PLAN.md"


def step(number, task, *deps, agent="coder"):
    return {"id": f"E{number}", "agent": agent, "task": task, "deps": [f"E{n}" for n in deps]}


def steps_json(*steps, **fields):
    """A text stands for a step with no `deps`."""
    listed = [step(n, each) if isinstance(each, str) else each for n, each in enumerate(steps, 1)]
    return json.dumps({"task_summary": "Add sign-in", "steps": listed, **fields}, indent=1)


def project_of(box):
    return Project(str(box.root))


def propose(box, *steps, promotion="manual"):
    planned = Planned(read_steps(steps_json(*steps), "steps"))
    return propose_steps(project_of(box), PLAN, planned, promotion)


def queue_states(box):
    return [proposal.state for proposal in read_proposals(project_of(box)).values()]


def items(box):
    return parse_plan(box.read(PLAN)).items


def files(box):
    """Every file of the work tree, with its bytes."""
    paths = (path for path in box.root.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}
