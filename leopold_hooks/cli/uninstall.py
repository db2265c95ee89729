import click

from leopold_hooks.wiring.install import uninstall
from leopold_hooks.wiring.site import find_site
from leopold_hooks.wiring.user_hooks import uninstall_for_user, wired_clients


@click.command("uninstall")
@click.option("--global", "is_global", is_flag=True, help="Undo `init --global`.")
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)  # as `init` takes it
def command(is_global: bool) -> None:
    """Take out the hooks that `init` put in.

    Your plan, and all else in .leopold/, stays.

    \b
    Example:
      leopold uninstall
    """
    if not is_global:
        lines = [*uninstall(find_site()), "Uninstalled. .leopold/ is yours to keep or delete."]
        if wired_clients():
            lines.append("The guard of `init --global` stays, until `leopold uninstall --global`.")
    elif lines := uninstall_for_user():
        lines.append("Uninstalled. Projects that `leopold init` wired keep their own hooks.")
    else:
        lines = ["Nothing is wired for every repository."]
    click.echo("\n".join(lines))
