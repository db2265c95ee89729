import click

from leopold_hooks.wiring.install import uninstall
from leopold_hooks.wiring.site import find_site


@click.command("uninstall")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)  # as `init` takes it
def command() -> None:
    """Take out the hooks that `init` put in.

    Your plan, and all else in .leopold/, stays.

    \b
    Example:
      leopold uninstall
    """
    for line in uninstall(find_site()):
        click.echo(line)
    click.echo("Uninstalled. .leopold/ is yours to keep or delete.")
