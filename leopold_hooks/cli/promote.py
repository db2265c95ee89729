import click

from leopold_hooks.cli.proposal_view import promote_aloud
from leopold_hooks.store.project import require_project
from leopold_hooks.store.proposals import waiting_proposals


@click.command("promote")
@click.argument("names", metavar="ID…", nargs=-1)
@click.option("--all", "is_all", is_flag=True, help="Promote every proposal that waits.")
def command(names: tuple[str, ...], is_all: bool) -> int:
    """Append proposals to the plan, also while it runs.

    Each is checked against the plan as it is now. One that fails comes back with its reason, and
    does not hold up the others.

    \b
    Example:
      leopold promote P1 P2
    """
    given = " ".join(names).replace(",", " ").split()
    if bool(given) == is_all:
        raise click.UsageError("Give the ids that `leopold proposals` lists, or --all.")
    project = require_project()
    chosen = [each.name for each in waiting_proposals(project)] if is_all else given
    if not chosen:
        click.echo("No proposal is waiting.")
    return promote_aloud(project, chosen)
