import click

from leopold_hooks.cli.proposal_view import reject_aloud
from leopold_hooks.store.project import require_project


@click.command("reject")
@click.argument("name", metavar="ID")
@click.option("--reason", metavar="TEXT", required=True, help="What later agents are told.")
def command(name: str, reason: str) -> None:
    """Turn a proposal down, so that it is not proposed again.

    \b
    Example:
      leopold reject P3 --reason "We keep the old API until June"
    """
    reject_aloud(require_project(), name, reason)
