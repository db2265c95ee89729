import os

import click

from leopold_hooks.engine.in_session import open_run
from leopold_hooks.engine.run import preflight
from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import CLIENTS, DRIVEN
from leopold_hooks.lock import turn_on_by_hand
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings
from leopold_hooks.store.starter import give_new_settings
from leopold_hooks.wiring.site import project_or_makeshift


@click.command("start")
@click.option("--run", "is_run", is_flag=True, help="Let your open client work through the plan.")
@click.option("--plan", metavar="PATH", help="For --run: a plan other than .leopold/PLAN.md.")
def command(is_run: bool, plan: str | None) -> None:
    """Lock git for the agent in your own open client.

    With --run, prints a prompt to paste there. That session then does the items, one for each turn.

    \b
    Example:
      leopold start --run
    """
    if plan and not is_run:
        raise click.UsageError("--plan goes with --run.")
    # The Stop hook that hands out a run's items comes only with `init`.
    project = require_project() if is_run else project_or_makeshift()
    if is_run and project.is_makeshift:
        raise InputError("--run needs the hooks of this project. Run `leopold init` first.")
    give_new_settings(project)
    settings = load_settings(project)
    if not is_run:
        turn_on_by_hand(project)
        click.echo("Git is locked for agents until `leopold stop`.")
        return
    board = preflight(project, os.path.abspath(plan or project.plan), settings)
    with Terminal(stderr=True) as terminal:
        prompt = open_run(board, settings, terminal)
    clients = " or ".join(CLIENTS[name].title for name in DRIVEN)
    click.echo(f"Git is locked. Paste this into {clients}:\n", err=True)
    click.echo(prompt)
