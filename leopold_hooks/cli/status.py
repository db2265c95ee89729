import json
from dataclasses import asdict

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.cli.status_view import print_status
from leopold_hooks.engine.status import current_board
from leopold_hooks.morning.overview import run_status
from leopold_hooks.store.project import require_project


@click.command("status")
@plan_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(plan: str | None, as_json: bool) -> None:
    """Show each item's state, what needs you, and your next step.

    \b
    Example:
      leopold status --json
    """
    status = run_status(current_board(require_project(), plan))
    if as_json:
        click.echo(json.dumps(asdict(status), indent=2))
    else:
        print_status(status)
