import os
import textwrap

import click

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.project import find_project
from leopold_hooks.wiring.doctor import examine
from leopold_hooks.wiring.site import find_site
from leopold_hooks.wiring.user_hooks import user_receipt, wired_clients

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}
_MARGIN = " " * 7


@click.command("doctor")
@click.option("--global", "is_global", is_flag=True, help="Test only what `init --global` wired.")
def command(is_global: bool) -> int:
    """Test that the hooks really refuse, and say how to mend them.

    It changes nothing, and exits 1 if it finds a fault.

    \b
    Example:
      leopold doctor
    """
    has_project = not is_global and find_project(os.getcwd()) is not None
    if not (has_project or wired_clients() or user_receipt().files):
        raise InputError(
            "Nothing is wired here. Run `leopold init` for this repository, "
            "or `leopold init --global` for all."
        )
    faults = 0
    for check in examine(find_site() if has_project else None):
        faults += check.level == "fault"
        level = click.style(check.level.ljust(len(_MARGIN)), fg=_COLOURS[check.level])
        click.echo(level + one_line(check.text))
        if check.fix:
            click.echo(textwrap.indent(check.fix.rstrip(), _MARGIN))
    click.echo(f"\n{faults or 'No'} fault{'' if faults == 1 else 's'} found.")
    return 1 if faults else 0
