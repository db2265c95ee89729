import sys

import click

from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.wiring.install import Installation
from leopold_hooks.wiring.plan_hook import Source
from leopold_hooks.wiring.site import find_site, shown
from leopold_hooks.wiring.user_hooks import UserInstallation


@click.command("init")
@click.option(
    "--harness",
    "--provider",
    type=click.Choice([*CLIENTS, "all"], case_sensitive=False),
    help="The clients to wire. By default, those on the PATH.",
)
@click.option("--global", "is_global", is_flag=True, help="Wire the guard for every repository.")
@click.option("--no-pre-commit", is_flag=True, help="Do not check the plan on commit.")
@click.option("--repo", metavar="URL", help="Have pre-commit fetch leopold-hooks from here.")
@click.option("--rev", metavar="REV", help="The tag or commit of --repo.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def command(
    harness: str | None,
    is_global: bool,
    no_pre_commit: bool,
    repo: str | None,
    rev: str | None,
    yes: bool,
) -> None:
    """Set up a starter plan, the plan check and the hooks here.

    It merges into the files that you have. Run it again to repair the hooks after a move.

    \b
    Examples:
      leopold init --harness claude
      leopold init --global
    """
    if bool(repo) != bool(rev) or (repo and no_pre_commit):
        raise click.UsageError("--repo and --rev go together, and not with --no-pre-commit.")
    if is_global and repo:
        raise click.UsageError("--global leaves repositories alone: drop --repo and --rev.")
    if is_global:
        is_new = _install(UserInstallation(harness), "" if yes else "Make these changes?")
        next_step = "`leopold doctor` tests the guard"
    else:
        site = find_site()
        source = Source(repo, rev) if repo and rev else None
        installation = Installation(site, harness, pre_commit=not no_pre_commit, source=source)
        is_new = _install(installation, "" if yes else "Make these changes, and add git hooks?")
        next_step = f"edit {shown(site.project.plan)}, then `leopold run`"
    if is_new:
        click.echo(f"\nSet up. Next: {next_step}.")
    else:
        click.echo("Already set up. `leopold doctor` tests the hooks.")


def _install(installation: Installation | UserInstallation, question: str) -> bool:
    """Returns whether any file changed."""
    if changes := installation.changes():
        click.echo("\n".join(changes))
        if question and sys.stdin.isatty():
            click.confirm(question, default=True, abort=True)
    installation.apply()
    for advice in installation.advice():
        click.echo(f"\n{advice}")
    return bool(changes)
