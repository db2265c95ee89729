import textwrap

import click

from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.project import require_project
from leopold_hooks.wiring.doctor import examine
from leopold_hooks.wiring.site import find_site

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}
_MARGIN = " " * 7


@click.command("doctor")
def command() -> int:
    """Test that the hooks really refuse, and say how to mend them.

    It changes nothing, and exits 1 if it finds a fault.

    \b
    Example:
      leopold doctor
    """
    require_project()
    faults = 0
    for check in examine(find_site()):
        faults += check.level == "fault"
        level = click.style(check.level.ljust(len(_MARGIN)), fg=_COLOURS[check.level])
        click.echo(level + one_line(check.text))
        if check.fix:
            click.echo(textwrap.indent(check.fix.rstrip(), _MARGIN))
    click.echo(f"\n{faults or 'No'} fault{'' if faults == 1 else 's'} found.")
    return 1 if faults else 0
