"""`leopold plan --preview`: the steps, and which of them can run side by side."""

from collections import defaultdict
from collections.abc import Iterator

from leopold_hooks.parsing.steps import Steps
from leopold_hooks.parsing.text import one_line
from leopold_hooks.proposals.intake import Placement


def _rounds(steps: Steps) -> list[list[str]]:
    """Each step in the first round that its dependencies allow."""
    depths: dict[str, int] = {}
    rounds = defaultdict(list)
    for step in steps.steps:
        depths[step.id] = max((depths[dep] + 1 for dep in step.deps), default=0)
        rounds[depths[step.id]].append(step.id)
    return list(rounds.values())


def _group_lines(steps: Steps) -> Iterator[str]:
    deps = {step.id: step.deps for step in steps.steps}
    for group in steps.groups or _rounds(steps):
        members = set(group)
        waits = [
            f"{name} waits for {dep}" for name in group for dep in deps[name] if dep in members
        ]
        yield f"  [{', '.join(group)}]" + (f"  but {', '.join(waits)}" if waits else "")


def preview_lines(steps: Steps, placements: list[Placement]) -> Iterator[str]:
    if steps.summary:
        yield from (steps.summary, "")
    for place, (step, placement) in enumerate(zip(steps.steps, placements, strict=True), 1):
        yield f"{place}. [{step.id}] {step.agent}: {one_line(step.task)}"
        if step.deps:
            yield f"   deps: {', '.join(step.deps)}"
        if placement.refusal:
            yield f"   would be left out: {one_line(placement.refusal.reason)}"
    yield from ("", "Parallel groups:", *_group_lines(steps), "")
    yield "This is a preview, and nothing has changed."
