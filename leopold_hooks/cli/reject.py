import click

from leopold_hooks.cli.proposal_view import reject_aloud
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.store.project import require_project


@click.command("reject")
@click.argument("name", metavar="ID")
@click.option("--reason", metavar="TEXT", help="What later agents are told. It is required.")
def command(name: str, reason: str | None) -> None:
    """Turn a proposal down, so that it is not proposed again.

    To take out what an item of the plan has done, use `leopold drop N`.

    \b
    Example:
      leopold reject P3 --reason "We keep the old API until June"
    """
    project = require_project()
    try:
        if reason is None:
            raise InputError("To turn a proposal down, add --reason TEXT.")
        reject_aloud(project, name, reason)
    except LeopoldError as error:
        if not name.isdecimal():
            raise
        raise type(error)(f"{error} To take out item {name}: `leopold drop {name}`.") from None
