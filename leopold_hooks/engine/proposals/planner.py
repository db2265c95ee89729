"""Gets a task's steps, from a read-only session or from a file, and proposes them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from leopold_hooks.engine.nodes.briefing import describe_brief
from leopold_hooks.engine.proposals.draft import Draft
from leopold_hooks.engine.proposals.intake import Fate, offer_steps
from leopold_hooks.engine.proposals.queue import drafting, log_offers
from leopold_hooks.engine.proposals.quoting import quoted_lines
from leopold_hooks.engine.proposals.wording import pinned_rejections
from leopold_hooks.engine.runtime.meter import Meter
from leopold_hooks.engine.runtime.processes import Processes
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.prompts import fenced, paragraphs, template
from leopold_hooks.engine.runtime.sessions import Runtime, Session, SessionError
from leopold_hooks.engine.runtime.stops import Halt
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.harness.session import Request
from leopold_hooks.parsing.plan.placeholders import renumber_placeholders
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.steps import MalformedStepsError, Steps, read_steps
from leopold_hooks.parsing.text import decode, one_line
from leopold_hooks.parsing.work_line import flattened, named_outputs
from leopold_hooks.store.events import log_event
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Link, Proposal, read_proposals
from leopold_hooks.store.run_folder import DEFAULT_PLAN, ensure_ignored

_MOST_BYTES = 4 << 20
_SHOWN_CHARACTERS = 20_000
_TASK = "planner"


class _OwnMeter(Meter):
    """The `STOP` token and the totals on disk belong to a run, which may be going on."""

    def raise_if_stopped(self) -> None:
        pass

    def count_cost(self, usd: float | None, tokens: int) -> None:
        self.spent_usd += usd or 0
        self.tokens += tokens


class _OwnRuntime(Runtime):
    def log(self, event: str, **fields: object) -> None:
        pass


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
        for line in quoted_lines(raw[:_SHOWN_CHARACTERS] + "…" * (len(raw) > _SHOWN_CHARACTERS)):
            progress.say(line)
        reason = one_line(flattened(str(error)))
        raise LeopoldError(f"The plan above is malformed: {reason}. {remedy}") from None


def steps_from_file(file: BinaryIO, progress: Progress) -> Planned:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(f"{file.name} is over the limit of {_MOST_BYTES >> 20} MiB. Split it.")
    return Planned(_read(decode(data, file.name), file.name, "Correct the file.", progress))


def ask_planner(project: Project, settings: Settings, task: str, progress: Progress) -> Planned:
    """Writes nothing in the project."""
    context = paragraphs(describe_brief(project), pinned_rejections(project))
    prompt = template("planner", task=fenced(require_task(task)), context=context)
    meter = _OwnMeter(project, settings)
    runtime = _OwnRuntime(project, settings, progress, Processes(), meter)
    request = Request("", Path(project.root), "read", model=settings.model)
    progress.show(_TASK, f"{runtime.client().name} is planning")
    try:
        reply = Session(runtime, _TASK, request).say(prompt)
    except SessionError as error:
        raise LeopoldError(
            f"No plan was made, since {str(error).rstrip('.')}. Try again."
        ) from None
    except Halt as halt:
        message = str(halt).replace("`leopold run` goes on from here", "ask for the plan again")
        raise Halt(halt.reason, message) from None
    finally:
        progress.show(_TASK, None)
    remedy = "Try again, or correct it in a file for `leopold plan --from`."
    return Planned(_read(reply, "the reply", remedy, progress), meter.spent_usd, meter.tokens)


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


def propose_steps(project: Project, plan: str, planned: Planned, promotion: str) -> list[Fate]:
    with drafting(project, plan) as draft:
        fates = offer_steps(draft, _as_proposals(planned.steps, plan), promotion)
    log_planned(project, planned)
    log_offers(project, draft, fates)
    return fates


def as_own_plan(project: Project, steps: Steps, heading: str = "") -> tuple[str, list[Fate]]:
    """The text of a plan with these steps alone, checked as all proposals are. Nothing is saved."""
    rejected = {n: each for n, each in read_proposals(project).items() if each.state == "rejected"}
    draft = Draft(heading, rejected)
    fates = offer_steps(draft, _as_proposals(steps, DEFAULT_PLAN), "auto")
    return draft.text, fates


def is_sound(fates: list[Fate]) -> bool:
    """To leave out what the person has already, or does not want, is no fault of the steps."""
    return not any(f.refusal and f.refusal.bound in ("malformed", "work-only") for f in fates)
