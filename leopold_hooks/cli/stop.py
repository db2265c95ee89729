import click

from leopold_hooks.engine.branch import later_run_beside
from leopold_hooks.engine.in_session import stop
from leopold_hooks.progress import Terminal
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import is_always_locked


@click.command("stop")
def command() -> None:
    """End the run and unlock git. A running driver first finishes its present step.

    \b
    Example:
      leopold stop
    """
    project = require_project()
    if pid := stop(project, Terminal()):
        click.echo(f"The driver (process {pid}) stops after its present step, and unlocks git.")
    elif is_always_locked(project):
        click.echo("Any run and any `allow` have ended. Git stays locked, by `lock: always`.")
    else:
        click.echo("Git is unlocked.")
    if elsewhere := later_run_beside(project):
        click.echo(f"That holds for this checkout alone. {elsewhere}", err=True)
