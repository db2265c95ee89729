"""The queue on disk: each change is made under the project's lock, and logged with its actor."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import BOX, flattened
from leopold_hooks.proposals.draft import Draft
from leopold_hooks.proposals.intake import NOT_YET, Placement, Refusal, admit_all, lasting, vet
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.plan_file import edit_plan, read_plan_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal, read_proposals, write_proposals
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.state import State

USER, AGENT = "user", "agent"


@contextmanager
def drafting(project: Project, plan: str) -> Iterator[Draft]:
    """What is done to the draft is saved. A driver ticks under the same lock."""
    path = os.path.join(project.root, plan)
    with exclusive(project):
        proposals, text = read_proposals(project), read_plan_text(path)
        draft = Draft(text, proposals)
        yield draft
        ensure_ignored(project)
        if draft.text != text:
            save_plan(project, path, text, draft.text)
        if draft.proposals != proposals:
            write_proposals(project, draft.proposals.values())


def save_plan(project: Project, path: str, checked: str, changed: str) -> None:
    """An editor takes no lock, so what it saved meanwhile must not be written over."""

    def change(text: str) -> str:
        if text != checked:
            raise LeopoldError(f"{path} was saved just now, so nothing was done. Try again.")
        return changed

    edit_plan(project, path, change)


def log_transition(
    project: Project, what: str, proposal: Proposal, actor: str, **facts: object
) -> None:
    identity = {"id": proposal.id or None, "source": proposal.source, "plan": proposal.plan}
    text = one_line(proposal.text, 500)
    log_event(project, f"proposal_{what}", actor=actor, **identity, text=text, **facts)


def _log_amendment(project: Project, draft: Draft, placement: Placement, actor: str) -> None:
    proposal = placement.proposal
    fields = {
        "Fork": f"whether the plan takes up what {proposal.origin} proposed",
        "Class": "reversible",
        "Decision": f"appended as item {placement.index}: {proposal.text}",
        "Why": "the person promoted it" if actor == USER else "it is within the bounds of feedback",
        "Reversal": f"delete this line from {proposal.plan}: {BOX}{draft.line_of(proposal)}",
    }
    turn = State(project).attempts
    log_decision(project, f"Plan amended with {proposal.name}", fields, turn)


def _log_promotion(project: Project, draft: Draft, placement: Placement, actor: str) -> None:
    if placement.refusal:
        facts = {"bound": placement.refusal.bound, "reason": placement.refusal.reason}
        log_transition(project, "refused", placement.proposal, actor, **facts)
    elif placement.index:
        log_transition(project, "promoted", placement.proposal, actor, index=placement.index)
        if placement.proposal.source == "feedback":
            _log_amendment(project, draft, placement, actor)


def log_offers(project: Project, draft: Draft, placements: Iterable[Placement]) -> None:
    for placement in placements:
        if placement.proposal.id:
            log_transition(project, "queued", placement.proposal, AGENT)
        _log_promotion(project, draft, placement, AGENT)


def _waiting(proposals: dict[int, Proposal], name: str) -> Proposal:
    """The proposal that the person calls `P3` or `3`."""
    digits = name.strip().upper().removeprefix("P")
    proposal = proposals.get(int(digits)) if digits.isdecimal() and len(digits) < 10 else None
    if proposal is None:
        shown = one_line(flattened(name), 40)
        raise InputError(f"There is no proposal {shown}. `leopold proposals` lists them.")
    if proposal.state == "rejected":
        reason = one_line(proposal.reason).removesuffix(".")
        raise LeopoldError(
            f"{proposal.name} was rejected: {reason}. To have it after all, write it in the plan."
        )
    if proposal.state == "promoted":
        raise LeopoldError(f"{proposal.name} is promoted already. `leopold demote` takes it back.")
    return proposal


def _promote_in(project: Project, plan: str, proposals: list[Proposal]) -> list[Placement]:
    try:
        with drafting(project, plan) as draft:
            placements = admit_all(draft, proposals)
    except LeopoldError as error:
        refusal = Refusal(NOT_YET, str(error).removesuffix("."))
        return [Placement(proposal, refusal=refusal) for proposal in proposals]
    for placement in placements:
        _log_promotion(project, draft, placement, USER)
    return placements


def promote(project: Project, names: Sequence[str]) -> tuple[list[Placement], list[LeopoldError]]:
    """Each stands or falls alone. The errors are for names of no waiting proposal."""
    chosen, placements, errors = {}, [], []
    with exclusive(project):
        proposals = read_proposals(project)
        for name in names:
            try:
                proposal = _waiting(proposals, name)
                chosen[proposal.id] = proposal
            except LeopoldError as error:
                errors.append(error)
        for plan in dict.fromkeys(proposal.plan for proposal in chosen.values()):
            placements += _promote_in(project, plan, [p for p in chosen.values() if p.plan == plan])
    return placements, errors


def edit(project: Project, name: str, text: str) -> Proposal:
    with exclusive(project):
        old = _waiting(read_proposals(project), name)
        new = replace(old, text=flattened(text), original=old.original or old.text)
        with drafting(project, old.plan) as draft:
            if refusal := lasting(vet(new, draft)):
                raise LeopoldError(f"{old.name} stays as it was: {one_line(refusal.reason)}.")
            draft.save(new)
        log_transition(project, "edited", new, USER)
    return new


def reject(project: Project, name: str, reason: str) -> tuple[Proposal, list[Proposal]]:
    """Needs neither a run nor a plan. Also returns the waiting proposals that depend on it."""
    if not (reason := flattened(reason)):
        raise InputError("Give a reason: it is what the next agent learns from the rejection.")
    with exclusive(project):
        proposals = read_proposals(project)
        rejected = replace(_waiting(proposals, name), state="rejected", reason=reason)
        write_proposals(project, (proposals | {rejected.id: rejected}).values())
        log_transition(project, "rejected", rejected, USER, reason=reason)
    return rejected, [
        other
        for other in proposals.values()
        if other.state == "waiting" and any(link.proposal == rejected.id for link in other.after)
    ]
