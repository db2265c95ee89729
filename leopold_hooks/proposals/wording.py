"""How proposals, and what became of them, are put to the person and to agents."""

from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import named_outputs
from leopold_hooks.prompt_text import template
from leopold_hooks.proposals.intake import Placement, link_name
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal, read_proposals
from leopold_hooks.store.run_folder import DEFAULT_PLAN


def _labelled(proposal: Proposal) -> str:
    return f"{proposal.label}: {proposal.text}" if proposal.label else proposal.text


def describe_proposal(proposal: Proposal) -> str:
    outputs = named_outputs(proposal.text)
    after = ", ".join(
        link_name(link) + (f" (#E{link.number})" if link.number in outputs else "")
        for link in proposal.after
    )
    facts = [
        f"from {proposal.source}" + (f": {proposal.origin}" if proposal.origin else ""),
        f"after {after}" if after else "",
        f"for {proposal.plan}" if proposal.plan != DEFAULT_PLAN else "",
        "promoted" if proposal.state == "promoted" else "",
        f"rejected: {proposal.reason}" if proposal.state == "rejected" else "",
    ]
    lines = [f"{proposal.name:<4} {one_line(_labelled(proposal))}"]
    return "\n".join(lines + [f"     {one_line(fact)}" for fact in facts if fact])


def describe_placement(placement: Placement) -> str:
    proposal, text = placement.proposal, one_line(_labelled(placement.proposal), 100)
    if placement.refusal:
        what = f"{proposal.name} is not promoted" if proposal.id else f'"{text}" is left out'
        return one_line(f"{what}: {placement.refusal.reason.removesuffix('.')}.")
    if placement.index:
        where = "" if proposal.plan == DEFAULT_PLAN else f" of {one_line(proposal.plan)}"
        how = "was in the plan already, as" if placement.was_there else "is now"
        return f"{proposal.name} {how} item {placement.index}{where}: {text}"
    return f"{proposal.name} waits for you: {text}"


def pinned_rejections(project: Project) -> str:
    """Every rejection, for every prompt of an agent that may propose."""
    rejections = "\n".join(
        f"- {one_line(proposal.original or proposal.text, 500)}\n  Reason: {proposal.reason}"
        for proposal in read_proposals(project).values()
        if proposal.state == "rejected"
    )
    return rejections and template("rejections", rejections=rejections)
