import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.store.project import require_project
from leopold_hooks.watch.server import DEFAULT_PORT, open_server


@click.command("watch")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="The port on 127.0.0.1. With 0, any free one.",
)
@plan_option
def command(port: int, plan: str | None) -> None:
    """Serve a read-only page that follows the run, until Ctrl-C.

    \b
    Example:
      leopold watch --port 8080
    """
    with open_server(require_project(), port, plan) as server:
        click.echo(f"Watching at {server.url} (Ctrl-C ends it)")
        server.serve_forever()
