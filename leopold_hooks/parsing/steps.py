"""Reads a planner's JSON: a task, split into steps that name each other's outputs."""

import json
import re
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.parsing.json_text import parse_json
from leopold_hooks.parsing.replies import json_objects
from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import flattened, named_outputs

MOST_STEPS = 1000
_WORDS = {"type": "string", "pattern": r"\S"}
_IDS = {"type": ["array", "null"], "items": _WORDS}
_STEP = {
    "type": "object",
    "required": ["id", "agent", "task"],
    "properties": {"id": _WORDS, "agent": _WORDS, "task": _WORDS, "deps": _IDS},
}
_SCHEMA = Draft202012Validator(
    {
        "type": "object",
        "required": ["steps"],
        "properties": {
            "task_summary": {"type": ["string", "null"]},
            "steps": {"type": "array", "items": _STEP},
            "parallel_groups": {"type": ["array", "null"], "items": _IDS | {"type": "array"}},
        },
    }
)
# Other fields do no harm, but to ignore one of these would run a step too early.
_LIKE_DEPS = re.compile(
    r"\s*(?:dep(?:s?\s*$|end)|after|needs|requires|prereq|blocked.?by|waits?.?(?:for|on))",
    re.IGNORECASE,
)
_OPENING = re.compile(r'\{\s*"(?:task_summary|steps)"')
_LABEL_WIDTH = 40


class MalformedStepsError(LeopoldError):
    """The message is the reason alone."""


@dataclass(frozen=True)
class Step:
    id: str
    agent: str  # fit to be an item's label
    task: str
    deps: tuple[str, ...]  # with those that its placeholders imply


@dataclass(frozen=True)
class Steps:
    summary: str
    steps: list[Step]
    groups: list[list[str]]  # as the planner gave them; only `deps` decide what runs


def _is_json_alone(reply: str) -> bool:
    try:
        json.loads(reply.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def _find_object(reply: str, name: str) -> Any:
    """The last object with steps. JSON that stands alone, or is broken, is read strictly."""
    found = [each for each in json_objects(reply) if "steps" in each]
    if found and not _is_json_alone(reply):
        return found[-1]
    if "{" not in reply:
        raise MalformedStepsError("it holds no JSON object")
    if not found and reply.partition("{")[0].rstrip().endswith("["):
        raise MalformedStepsError('it is a bare list; write {"steps": [...]}')
    # Prose in front may hold braces, and the fault to report is in the plan.
    opening = None if _is_json_alone(reply) else _OPENING.search(reply)
    start, end = opening.start() if opening else reply.index("{"), reply.rfind("}") + 1
    same_lines = "\n" * reply.count("\n", 0, start) + reply[start : end if end > start else None]
    try:
        return parse_json(same_lines.encode(errors="replace"), name)
    except InputError as error:
        raise MalformedStepsError(str(error).removesuffix(". Correct it and try again.")) from None


def _check_schema(document: Any) -> None:
    steps = document.get("steps")
    if isinstance(steps, list) and not 0 < len(steps) <= MOST_STEPS:
        raise MalformedStepsError(f"it has {len(steps)} steps, and must have 1 to {MOST_STEPS}")
    if error := best_match(_SCHEMA.iter_errors(document)):
        where = error.json_path.removeprefix("$").removeprefix(".") or "the object"
        problem = "it is empty" if error.validator == "pattern" else error.message[-200:]
        raise MalformedStepsError(f"{where}: {problem}")


def _id(written: str) -> str:
    return re.sub(r"^#?[eE](?=\d+$)", "E", one_line(flattened(written), 80))


def _step(fields: dict[str, Any], earlier: dict[str, Step]) -> Step:
    name, task = _id(fields["id"]), flattened(fields["task"])
    if name in earlier:
        raise MalformedStepsError(f"the id {name} is a duplicate: two steps have it")
    if stray := [key for key in fields if key != "deps" and _LIKE_DEPS.match(key)]:
        raise MalformedStepsError(f'step {name} has "{flattened(stray[0])}"; write "deps"')
    deps = [_id(dep) for dep in fields.get("deps") or ()]
    outputs = [f"E{number}" for number in named_outputs(task)]
    for how, names in (("depends on ", deps), ("uses #", outputs)):
        if unknown := [each for each in names if each not in earlier]:
            raise MalformedStepsError(f"step {name} {how}{unknown[0]}, which is no earlier step")
    agent = "-".join(re.findall(r"[^\W\d_][\w./-]*", fields["agent"]))[:_LABEL_WIDTH]
    if not agent:
        raise MalformedStepsError(f"the agent of step {name} is not a word")
    return Step(name, agent, task, tuple(dict.fromkeys(deps + outputs)))


def read_steps(reply: str, name: str) -> Steps:
    document = _find_object(reply, name)
    _check_schema(document)
    steps: dict[str, Step] = {}
    for fields in document["steps"]:
        step = _step(fields, steps)
        steps[step.id] = step
    groups = [list(map(_id, group)) for group in document.get("parallel_groups") or () if group]
    if unknown := [each for group in groups for each in group if each not in steps]:
        raise MalformedStepsError(f"parallel_groups names {unknown[0]}, which is no step")
    summary = one_line(flattened(document.get("task_summary") or ""), 200)
    return Steps(summary, list(steps.values()), groups)
