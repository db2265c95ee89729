import os

import click

from leopold_hooks.proposals.demotion import demote
from leopold_hooks.store.project import require_project


@click.command("demote")
@click.argument("index", metavar="N", type=int)
@click.option("--plan", metavar="PATH", help="A plan other than .leopold/PLAN.md.")
def command(index: int, plan: str | None) -> None:
    """Move an item that has not started back to the proposals.

    References to the items behind it are renumbered. It stays if another item refers to it.

    \b
    Example:
      leopold demote 8
    """
    project = require_project()
    proposal = demote(project, os.path.abspath(plan or project.plan), index)
    click.echo(f"Item {index} has left the plan, and waits as {proposal.name}.")
