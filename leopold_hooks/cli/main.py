"""The `leopold` command, and the one place where its failures become messages."""

import io
import sys
from importlib import import_module

import click

from leopold_hooks.errors import INTERRUPTED, InputError, LeopoldError

# Each is a module of this package with a `command`, loaded only when it is needed.
COMMANDS = (
    *("init", "doctor", "uninstall", "graph"),
    *("run", "start", "stop", "status", "watch", "answer", "diff", "commit"),
    *("explain", "allow", "undo"),
    *("plan", "proposals", "promote", "reject", "demote", "triage", "decisions"),
)
OUR_BUG = 70  # EX_SOFTWARE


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


def _report_bug(error: Exception) -> None:
    """Say in a line that the fault is ours, and keep what a bug report needs in a file."""
    import tempfile
    import traceback
    from importlib.metadata import version

    from leopold_hooks.parsing.secrets import mask_secrets
    from leopold_hooks.parsing.text import one_line

    facts = f"leopold-hooks {version('leopold-hooks')}, Python {sys.version}, {sys.platform}"
    details = mask_secrets(f"{facts}\n{sys.argv}\n\n{traceback.format_exc()}")
    summary = one_line(mask_secrets(f"{type(error).__name__}: {error}"), 300)
    print(f"leopold: an unexpected error, which is a bug of ours: {summary}", file=sys.stderr)
    try:
        with tempfile.NamedTemporaryFile(
            "wb", prefix="leopold-", suffix=".log", delete=False
        ) as log:
            log.write(details.encode(errors="replace"))
        print(f"The details for a bug report are in {log.name}", file=sys.stderr)
    except OSError:
        print(details, file=sys.stderr)


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale can show a plan's text
    try:
        return leopold.main(prog_name="leopold", standalone_mode=False) or 0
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
    except Exception as error:
        _report_bug(error)
        return OUR_BUG


if __name__ == "__main__":
    sys.exit(main())
