import click

from leopold_hooks.engine.in_session import stop
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project


@click.command("stop")
def command() -> None:
    """End the run and unlock git. A running driver first finishes its present step.

    \b
    Example:
      leopold stop
    """
    if pid := stop(require_project(), Terminal()):
        click.echo(f"The driver (process {pid}) stops after its present step, and unlocks git.")
    else:
        click.echo("Git is unlocked.")
