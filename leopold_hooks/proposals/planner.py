"""Gets a task's steps, from a read-only session or from a file, and proposes them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.harness.session import Reply
from leopold_hooks.parsing.plan.placeholders import renumber_placeholders
from leopold_hooks.parsing.steps import MalformedStepsError, Steps, read_steps
from leopold_hooks.parsing.text import decode, one_line
from leopold_hooks.parsing.work_line import flattened, named_outputs
from leopold_hooks.progress import Progress, quoted_lines
from leopold_hooks.prompt_text import describe_brief, fenced, paragraphs, template
from leopold_hooks.proposals.draft import Draft
from leopold_hooks.proposals.intake import Placement, offer_steps
from leopold_hooks.proposals.queue import drafting, log_offers
from leopold_hooks.proposals.wording import pinned_rejections
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Link, Proposal, read_proposals
from leopold_hooks.store.run_folder import DEFAULT_PLAN, ensure_ignored

_MOST_BYTES = 4 << 20
_SHOWN_CHARACTERS = 20_000
#: Puts a prompt to a read-only session.
Ask = Callable[[str], Reply]


@dataclass(frozen=True)
class Planned:
    steps: Steps
    usd: float = 0
    tokens: int = 0


def require_task(task: str) -> str:
    if not task.strip():
        raise InputError("The task is empty. Say in a sentence what is to be done.")
    return task.strip().encode(errors="replace").decode()


def _read(raw: str, name: str, remedy: str, progress: Progress) -> Steps:
    try:
        return read_steps(raw, name)
    except MalformedStepsError as error:
        shown = raw if len(raw) <= _SHOWN_CHARACTERS else f"{raw[:_SHOWN_CHARACTERS]}…"
        for line in quoted_lines(shown):
            progress.say(line)
        reason = one_line(flattened(str(error)))
        raise LeopoldError(f"The plan above is malformed: {reason}. {remedy}") from None


def steps_from_file(file: BinaryIO, progress: Progress) -> Planned:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(f"{file.name} is over the limit of {_MOST_BYTES >> 20} MiB. Split it.")
    return Planned(_read(decode(data, file.name), file.name, "Correct the file.", progress))


def ask_planner(project: Project, task: str, ask: Ask, progress: Progress) -> Planned:
    """Get a task's steps from an agent. It writes nothing in the project."""
    context = paragraphs(describe_brief(project), pinned_rejections(project))
    reply = ask(template("planner", task=fenced(require_task(task)), context=context))
    remedy = "Try again, or correct it in a file for `leopold plan --from`."
    steps = _read(reply.text, "the reply", remedy, progress)
    return Planned(steps, reply.cost_usd or 0, reply.tokens)


def log_planned(project: Project, planned: Planned) -> None:
    ensure_ignored(project)
    facts = {"summary": planned.steps.summary, "steps": len(planned.steps.steps)}
    log_event(project, "planned", **facts, usd=round(planned.usd, 6), tokens=planned.tokens)


def _as_proposals(steps: Steps, plan: str) -> dict[int, Proposal]:
    """By their place among the steps, which their placeholders are made to name."""
    places = {step.id: place for place, step in enumerate(steps.steps, 1)}
    blank = Proposal("planner", "", origin=steps.summary, plan=plan)
    proposals = {}
    for step in steps.steps:
        numbers = {number: places[f"E{number}"] for number in named_outputs(step.task)}
        text = renumber_placeholders(step.task, numbers)
        links = tuple(Link(places[dep]) for dep in step.deps)
        proposals[places[step.id]] = replace(blank, text=text, label=step.agent, after=links)
    return proposals


def propose_steps(project: Project, plan: str, planned: Planned, promotion: str) -> list[Placement]:
    with drafting(project, plan) as draft:
        placements = offer_steps(draft, _as_proposals(planned.steps, plan), promotion)
    log_planned(project, planned)
    log_offers(project, draft, placements)
    return placements


def as_own_plan(project: Project, steps: Steps, heading: str = "") -> tuple[str, list[Placement]]:
    """The text of a plan with these steps alone, checked as all proposals are. Nothing is saved."""
    rejected = {n: each for n, each in read_proposals(project).items() if each.state == "rejected"}
    draft = Draft(heading, rejected)
    placements = offer_steps(draft, _as_proposals(steps, DEFAULT_PLAN), "auto")
    return draft.text, placements


def is_sound(placements: list[Placement]) -> bool:
    """To leave out what the person has already, or does not want, is no fault of the steps."""
    return not any(f.refusal and f.refusal.bound in ("malformed", "work-only") for f in placements)
