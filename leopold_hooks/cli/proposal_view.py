"""Prints what became of proposals, and walks the person through those that wait."""

import os

import click

from leopold_hooks.errors import LeopoldError
from leopold_hooks.proposals.intake import Placement
from leopold_hooks.proposals.queue import edit, promote, reject
from leopold_hooks.proposals.wording import describe_placement, describe_proposal
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import Proposal

_ACTIONS = ("promote", "edit", "reject", "skip", "quit")
_QUESTION = "[p]romote, [e]dit, [r]eject, [s]kip or [q]uit"


def print_offers(placements: list[Placement], *, err: bool = False) -> None:
    for placement in placements:
        click.echo(describe_placement(placement), err=err or bool(placement.refusal))
    if any(placement.proposal.id and not placement.index for placement in placements):
        click.echo("Decide with `leopold proposals`, or `leopold promote ID…`.", err=err)


def promote_aloud(project: Project, names: list[str]) -> int:
    """Returns the exit status."""
    placements, errors = promote(project, names)
    for placement in placements:
        click.echo(describe_placement(placement), err=not placement.index)
    for error in errors:
        click.echo(error, err=True)
    if not placements:
        return max((error.exit_status for error in errors), default=0)
    return int(bool(errors) or not all(placement.index for placement in placements))


def reject_aloud(project: Project, name: str, reason: str) -> None:
    rejected, dependants = reject(project, name, reason)
    click.echo(f"{rejected.name} is rejected. Every later planner and feedback item is told why.")
    if dependants:
        names = ", ".join(proposal.name for proposal in dependants)
        click.echo(f"What depends on it can no longer be promoted: {names}.")


def _action(typed: str) -> str:
    for action in _ACTIONS:
        if typed.strip() and action.startswith(typed.strip().lower()):
            return action
    raise click.BadParameter("Type p, e, r, s or q.")


def _new_text(proposal: Proposal) -> str:
    if os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        return click.edit(proposal.text, require_save=False) or ""
    return str(click.prompt("New text", default=proposal.text, show_default=False))


def _decide(project: Project, proposal: Proposal) -> bool:
    """Asks until the proposal is dealt with. Returns whether the person goes on."""
    while True:
        click.echo(f"\n{describe_proposal(proposal)}")
        action = click.prompt(_QUESTION, "skip", show_default=False, value_proc=_action)
        if action in ("skip", "quit"):
            return bool(action == "skip")
        try:
            if action == "edit":
                proposal = edit(project, proposal.name, _new_text(proposal))
            elif action == "reject":
                reject_aloud(project, proposal.name, click.prompt("Reason"))
                return True
            elif promote_aloud(project, [proposal.name]) == 0:
                return True
        except LeopoldError as error:
            click.echo(error, err=True)


def walk_through(project: Project, proposals: list[Proposal]) -> None:
    for proposal in proposals:
        if not _decide(project, proposal):
            return
