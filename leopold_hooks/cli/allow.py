import click

from leopold_hooks.lock import follow_push_token, give_token
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.state import ALLOW_COMMIT, ALLOW_PUSH
from leopold_hooks.wiring.site import project_or_makeshift

_TOKENS = {"commit": ALLOW_COMMIT, "push": ALLOW_PUSH}


@click.command("allow")
@click.argument("action", type=click.Choice(list(_TOKENS)))
def command(action: str) -> None:
    """Let the agent commit, or push, until the run ends.

    A force-push stays refused.

    \b
    Example:
      leopold allow commit
    """
    project = project_or_makeshift()
    give_token(project, _TOKENS[action])
    follow_push_token(project)
    log_event(project, "allowed", action=action, actor="user")
    click.echo(f"The agent may {action} until the run ends or you run `leopold stop`.")
