import json
import sys

import click

from leopold_hooks.cli.proposal_view import walk_through
from leopold_hooks.proposals.wording import describe_proposal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.proposals import read_proposals, waiting_proposals


@click.command("proposals")
@click.option("--list", "is_list", is_flag=True, help="Only list them, also in a terminal.")
@click.option("--all", "is_all", is_flag=True, help="List the promoted and the rejected too.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def command(is_list: bool, is_all: bool, as_json: bool) -> None:
    """List the proposals that wait for you, and decide on them.

    In a terminal, it asks for each whether to promote, edit, reject or skip it.

    \b
    Example:
      leopold proposals
    """
    project = require_project()
    proposals = list(read_proposals(project).values()) if is_all else waiting_proposals(project)
    if as_json:
        click.echo(json.dumps([proposal.as_json() for proposal in proposals], indent=2))
    elif not proposals:
        click.echo("No proposal is waiting.")
    elif sys.stdin.isatty() and sys.stdout.isatty() and not (is_list or is_all):
        walk_through(project, proposals)
    else:
        click.echo("\n".join(map(describe_proposal, proposals)))
