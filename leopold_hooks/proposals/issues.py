"""`leopold triage --propose`: work for bugs and features, in none of an outsider's words."""

from leopold_hooks.decisions.triage import Triaged
from leopold_hooks.proposals.intake import Placement, Refusal, offer
from leopold_hooks.proposals.queue import drafting, log_offers
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal
from leopold_hooks.store.run_folder import DEFAULT_PLAN

_VERBS = {"bug": "Fix", "feature": "Implement"}


def _as_proposal(triaged: Triaged) -> Proposal:
    issue, kind = f"issue #{triaged.issue.number}", str(triaged.kind)
    severity = "unknown" if triaged.severity is None else f"{triaged.severity:.1f}"
    return Proposal("triage", f"{_VERBS[kind]} {issue} ({kind}, severity {severity})", origin=issue)


def _proposed_before(earlier: Proposal | None) -> Refusal | None:
    """A second triage may score an issue otherwise, so its text does not tell."""
    if earlier is None:
        return None
    if earlier.state == "rejected":
        return Refusal("rejected", f"you rejected it as {earlier.name}: {earlier.reason}")
    return Refusal("duplicate", f"it was proposed before, as {earlier.name}")


def propose_issues(project: Project, report: list[Triaged], promotion: str) -> list[Placement]:
    """Bugs go first, and the worst of them first."""
    wanted = [triaged for triaged in report if triaged.kind in _VERBS]
    wanted.sort(key=lambda triaged: (triaged.kind, -(triaged.severity or 0)))
    placements = []
    with drafting(project, DEFAULT_PLAN) as draft:
        seen = {each.origin: each for each in draft.proposals.values() if each.source == "triage"}
        for proposal in map(_as_proposal, wanted):
            placement = offer(
                draft, proposal, promotion, _proposed_before(seen.get(proposal.origin))
            )
            if placement.proposal.id:
                seen[proposal.origin] = placement.proposal
            placements.append(placement)
    log_offers(project, draft, placements)
    return placements
