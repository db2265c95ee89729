"""Vets proposals, and takes them into a draft's queue and from there into its plan.

The same check serves when one is made, edited or promoted. Nothing here touches a file.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import named_outputs, why_not_plain, work_line
from leopold_hooks.proposals.draft import Draft
from leopold_hooks.store.proposals import Link, Proposal

MOST_CHARACTERS = 4000
NOT_YET = "not-yet"


@dataclass(frozen=True)
class Refusal:
    #: The rule that refused it. With `not-yet` the proposal is sound, and may wait in the queue.
    bound: str
    reason: str
    #: For a duplicate: the item or the proposal that already stands for this work.
    twin: Link | None = None


def lasting(refusal: Refusal | None) -> Refusal | None:
    """The refusal, unless waiting can cure it."""
    return refusal if refusal and refusal.bound != NOT_YET else None


def link_name(link: Link) -> str:
    return f"P{link.proposal}" if link.proposal else f'"{one_line(link.text, 60)}"'


def _flaw_in_text(proposal: Proposal) -> Refusal | None:
    if len(proposal.text) > MOST_CHARACTERS:
        return Refusal("malformed", f"it is longer than {MOST_CHARACTERS} characters")
    if reason := why_not_plain(proposal.text, proposal.label):
        return Refusal("work-only" if proposal.text else "malformed", reason)
    if loose := set(named_outputs(proposal.text)) - {link.number for link in proposal.after}:
        return Refusal("malformed", f"#E{min(loose)} names nothing that it depends on")
    return None


def _rejection(proposal: Proposal, draft: Draft) -> Refusal | None:
    """What was in the queue already is the person's to decide."""
    for other in draft.proposals_like(proposal.text):
        if other.state == "rejected" and not proposal.id:
            return Refusal("rejected", f"you rejected it as {other.name}: {other.reason}")
    return None


def _lost_dependency(proposal: Proposal, draft: Draft) -> Refusal | None:
    for link in proposal.after:
        other = draft.proposals.get(link.proposal)
        if draft.index_of(link) or (other and other.state == "waiting"):
            continue
        is_rejected = other and other.state == "rejected"
        placement = "was rejected" if is_rejected else "has left the plan or was reworded"
        return Refusal("dependency", f"it depends on {link_name(link)}, which {placement}")
    return None


def _same_line(one: str, other: str) -> bool:
    return one.casefold().rstrip(".!").split() == other.casefold().rstrip(".!").split()


def _duplicate(proposal: Proposal, draft: Draft) -> Refusal | None:
    line, after = draft.line_of(proposal), draft.after_of(proposal)
    for item in draft.items_like(proposal.text):
        # A new task may well need "Run the tests" once more.
        is_rival = set(item.after) == after and not (item.done and proposal.source == "planner")
        if is_rival and _same_line(line, work_line(item.text, item.label, after)):
            reason = f"it is in the plan already, as item {item.index}"
            return Refusal("duplicate", reason, draft.link_to(item))
    for other in draft.proposals_like(proposal.text):
        is_rival = other.state == "waiting" and other.plan == proposal.plan and not proposal.id
        if is_rival and _same_line(line, draft.line_of(other)):
            return Refusal("duplicate", f"it waits already, as {other.name}", Link(0, other.id))
    return None


def _obstacle(proposal: Proposal, draft: Draft) -> Refusal | None:
    if absent := [link_name(link) for link in proposal.after if not draft.index_of(link)]:
        return Refusal(NOT_YET, f"it depends on {', '.join(absent)}, which must be promoted first")
    if not draft.can_append:
        return Refusal(NOT_YET, "the plan ends inside a code fence or a comment; close that first")
    index = len(draft.items) + 1
    if router := draft.routers.get(index):
        reason = f"item {router.index} routes to the missing item {index}, which this would become"
        return Refusal(NOT_YET, f"{reason}; mend that route first")
    return None


def vet(proposal: Proposal, draft: Draft) -> Refusal | None:
    """None if the proposal can be appended to the plan as it is now."""
    return (
        _flaw_in_text(proposal)
        or _rejection(proposal, draft)
        or _lost_dependency(proposal, draft)
        or _duplicate(proposal, draft)
        or _obstacle(proposal, draft)
    )


@dataclass(frozen=True)
class Placement:
    """What became of a proposal. With no id it never entered the queue."""

    proposal: Proposal
    index: int = 0  # its place in the plan, if it was promoted
    refusal: Refusal | None = None
    was_there: bool = False  # the plan held its line already


def admit(draft: Draft, proposal: Proposal) -> Placement:
    """The only way into the plan."""
    refusal = vet(proposal, draft)
    if refusal and (twin := refusal.twin) and twin.key:
        # Typed in by hand, or left by a crash between the two saves. What depends on it can follow.
        promoted = draft.save(replace(proposal, state="promoted", key=twin.key))
        return Placement(promoted, twin.number, was_there=True)
    if refusal:
        return Placement(proposal, refusal=refusal)
    index = draft.append(proposal)
    return Placement(draft.proposals[proposal.id], index)


def admit_all(draft: Draft, proposals: Iterable[Proposal]) -> list[Placement]:
    """In the given order, except that one waits for its dependencies among the others."""
    placements: dict[int, Placement] = {}
    pending = list(proposals)
    while pending:
        for proposal in pending:
            placements[proposal.id] = admit(draft, proposal)
        refused = [proposal for proposal in pending if not placements[proposal.id].index]
        pending = refused if len(refused) < len(pending) else []
    return list(placements.values())


def offer(
    draft: Draft, proposal: Proposal, promotion: str, veto: Refusal | None = None
) -> Placement:
    """The mode decides who promotes it, and nothing else. `veto` refuses even a sound one."""
    if refusal := lasting(vet(proposal, draft)) or veto:
        return Placement(proposal, refusal=refusal)
    queued = draft.save(proposal)
    return admit(draft, queued) if promotion == "auto" else Placement(queued)


def offer_steps(draft: Draft, steps: Mapping[int, Proposal], promotion: str) -> list[Placement]:
    """Each step's links hold nothing but a number, which is the key of an earlier step."""
    placements = []
    stands_for: dict[int, Link] = {}
    for number, step in steps.items():
        if any(link.number not in stands_for for link in step.after):
            placement = Placement(
                step, refusal=Refusal("dependency", "a step that it needs was left out")
            )
        else:
            links = (replace(stands_for[link.number], number=link.number) for link in step.after)
            placement = offer(draft, replace(step, after=tuple(links)), promotion)
        if placement.proposal.id:
            stands_for[number] = Link(number, placement.proposal.id)
        elif placement.refusal and placement.refusal.twin:
            stands_for[number] = placement.refusal.twin
        placements.append(placement)
    return placements
