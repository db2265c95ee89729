import os

import click

from leopold_hooks.guard.explanation import explain
from leopold_hooks.permission import explain_score
from leopold_hooks.store.project import find_project


@click.command("explain")
@click.argument("line", metavar="COMMAND")
def command(line: str) -> None:
    """Show what the guard would say to a shell command.

    Lists the commands in the line, the rule that applies and the verdict.
    Nothing is run, saved or logged.

    \b
    Example:
      leopold explain 'git add -A && git commit -m "Done"'
    """
    project = find_project(os.getcwd())
    click.echo("\n".join(explain(line, os.getcwd(), project)))
    if project and (score := explain_score(project, line)):
        click.echo(score)
