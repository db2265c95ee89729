"""The `leopold` command, and the one place where its failures become messages."""

import gc
import io
import sys
from importlib import import_module

import click

from leopold_hooks.errors import INTERRUPTED, InputError, LeopoldError

# Each is a module of this package with a `command`, loaded only when it is needed.
_BY_JOB = {
    "Set up": ("init", "doctor", "decisions", "uninstall"),
    "Plan": ("graph", "plan", "triage", "proposals", "promote", "reject", "demote"),
    "Run": ("run", "start", "stop", "allow", "explain"),
    "See what happened": ("status", "watch", "logs", "show", "diff", "report"),
    "Answer": ("answer", "revise", "drop", "undo", "commit"),
}
COMMANDS = tuple(name for names in _BY_JOB.values() for name in names)
#: What other tools call the same job. No likeness of spelling finds these.
_OTHER_NAMES = {
    "run": ("resume", "continue", "retry", "redo"),
    "init": ("install", "setup"),
    "graph": ("check", "validate", "lint"),
    "status": ("list", "ls"),
    "stop": ("cancel", "abort", "kill", "unlock"),
    "undo": ("restore", "rollback"),
    "report": ("pr", "summary"),
    "revise": ("amend", "fix", "change"),
    "drop": ("revert", "discard", "remove", "rm", "skip"),
    "--help": ("help",),
    "--version": ("version",),
}
_COMPLETION = """\b
To complete commands and flags with Tab (zsh_source for zsh):
  eval "$(_LEOPOLD_COMPLETE=bash_source leopold)"
"""
OUR_BUG = 70  # EX_SOFTWARE


def _load(name: str) -> click.Command:
    gc.disable()  # modules leave no garbage, and looking for it takes an eighth of the start
    command: click.Command = import_module(f"leopold_hooks.cli.{name}").command
    gc.freeze()
    gc.enable()
    return command


def _nearest(typed: str) -> str | None:
    from difflib import get_close_matches

    meant = {other: name for name, others in _OTHER_NAMES.items() for other in others}
    close = get_close_matches(typed, COMMANDS, 1)
    return meant.get(typed) or next(iter(close), None)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not (args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing):
            nearest = _nearest(args[0].lower())
            hint = f" Did you mean `leopold {nearest}`?" if nearest else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, names in _BY_JOB.items():
            summaries = (_load(name).get_short_help_str(formatter.width) for name in names)
            with formatter.section(job):
                formatter.write_dl(zip((n.ljust(width) for n in names), summaries, strict=True))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_COMPLETION,
)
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
