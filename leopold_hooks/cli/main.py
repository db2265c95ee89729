"""The `leopold` command, and the one place where its failures become messages."""

import io
import sys
from importlib import import_module

import click

from leopold_hooks.errors import InputError, LeopoldError

# Each is a module of this package with a `command`, loaded only when it is needed.
COMMANDS = (
    *("init", "doctor", "uninstall", "graph"),
    *("run", "start", "stop", "status", "watch", "answer", "diff", "commit"),
    *("explain", "allow", "undo"),
    *("plan", "proposals", "promote", "reject", "demote", "triage", "decisions"),
)
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"leopold_hooks.cli.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="leopold-hooks")
def leopold() -> None:
    """Hand a Markdown plan to Claude Code or Codex and walk away, with git locked.

    \b
    Example:
      leopold init
      $EDITOR .leopold/PLAN.md
      leopold run
    """


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale can show a plan's text
    try:
        return leopold.main(standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except LeopoldError as error:
        print(f"leopold: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"leopold: {where}{error.strerror or error}.", file=sys.stderr)
        return InputError.exit_status
