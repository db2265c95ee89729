"""Takes proposals into a draft's queue, and from there into its plan. It touches no file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from leopold_hooks.engine.proposals.draft import Draft
from leopold_hooks.engine.proposals.vetting import Refusal, lasting, vet
from leopold_hooks.store.proposals import Link, Proposal


@dataclass(frozen=True)
class Fate:
    """What became of a proposal. With no id it never entered the queue."""

    proposal: Proposal
    index: int = 0  # its place in the plan, if it was promoted
    refusal: Refusal | None = None
    was_there: bool = False  # the plan held its line already


def admit(draft: Draft, proposal: Proposal) -> Fate:
    """The only way into the plan."""
    refusal = vet(proposal, draft)
    if refusal and (twin := refusal.twin) and twin.key:
        # Typed in by hand, or left by a crash between the two saves. What depends on it can follow.
        promoted = draft.save(replace(proposal, state="promoted", key=twin.key))
        return Fate(promoted, twin.number, was_there=True)
    if refusal:
        return Fate(proposal, refusal=refusal)
    index = draft.append(proposal)
    return Fate(draft.proposals[proposal.id], index)


def admit_all(draft: Draft, proposals: Iterable[Proposal]) -> list[Fate]:
    """In the given order, except that one waits for its dependencies among the others."""
    fates: dict[int, Fate] = {}
    pending = list(proposals)
    while pending:
        for proposal in pending:
            fates[proposal.id] = admit(draft, proposal)
        refused = [proposal for proposal in pending if not fates[proposal.id].index]
        pending = refused if len(refused) < len(pending) else []
    return list(fates.values())


def offer(draft: Draft, proposal: Proposal, promotion: str, veto: Refusal | None = None) -> Fate:
    """The mode decides who promotes it, and nothing else. `veto` refuses even a sound one."""
    if refusal := lasting(vet(proposal, draft)) or veto:
        return Fate(proposal, refusal=refusal)
    queued = draft.save(proposal)
    return admit(draft, queued) if promotion == "auto" else Fate(queued)


def offer_steps(draft: Draft, steps: Mapping[int, Proposal], promotion: str) -> list[Fate]:
    """Each step's links hold nothing but a number, which is the key of an earlier step."""
    fates = []
    stands_for: dict[int, Link] = {}
    for number, step in steps.items():
        if any(link.number not in stands_for for link in step.after):
            fate = Fate(step, refusal=Refusal("dependency", "a step that it needs was left out"))
        else:
            links = (replace(stands_for[link.number], number=link.number) for link in step.after)
            fate = offer(draft, replace(step, after=tuple(links)), promotion)
        if fate.proposal.id:
            stands_for[number] = Link(number, fate.proposal.id)
        elif fate.refusal and fate.refusal.twin:
            stands_for[number] = fate.refusal.twin
        fates.append(fate)
    return fates
