import json
import os
import sys
from typing import BinaryIO

import click

from leopold_hooks.decisions import calibration, schema, setup
from leopold_hooks.decisions.ask import ask
from leopold_hooks.decisions.health import check_files
from leopold_hooks.decisions.providers import NONE
from leopold_hooks.errors import InputError
from leopold_hooks.parsing.json_text import parse_json
from leopold_hooks.store.catalogs import FOLDER, decisions_folder
from leopold_hooks.store.ledger import read_ledger, record_outcome
from leopold_hooks.store.project import find_project, require_project

_VERDICTS = {"right": True, "wrong": False, "unknown": None}


@click.group("decisions")
def command() -> None:
    """Put typed questions to a model, and choose when to act.

    \b
    Example:
      leopold decisions use jev --catalog permission
    """


@command.command("use")
@click.argument("provider")
@click.option("--endpoint", metavar="URL", help="Ends in /systemone or /chat/completions.")
@click.option("--model", metavar="NAME", help="A pinned model.")
@click.option("--auth-env", metavar="VARIABLE", help="The variable that holds the key.")
@click.option("--calibrated/--uncalibrated", default=None, help="What you declare of the model.")
@click.option(
    "--catalog",
    "catalogs",
    multiple=True,
    type=click.Choice(list(setup.CATALOGS)),
    help="Add this catalog. May be repeated.",
)
@click.option("--yes", "-y", is_flag=True, help="Add all four catalogs.")
def use(provider: str, catalogs: tuple[str, ...], yes: bool, **descriptor: object) -> None:
    """Choose the provider, and add catalogs.

    PROVIDER is jev, generic, openrouter, vercel, none, or a name of your own. Descriptors and
    catalogs that you have edited are kept.

    \b
    Examples:
      leopold decisions use jev
      leopold decisions use ollama --model nimble \\
          --endpoint http://localhost:11434/v1/systemone
    """
    project = require_project()
    setup.choose_provider(project, provider, descriptor)
    may_ask = sys.stdin.isatty() and not catalogs and provider != NONE
    for name in setup.absent_catalogs(project):
        offer = f"Add {name}.json? It {setup.CATALOGS[name]}"
        if yes or name in catalogs or (may_ask and click.confirm(offer)):
            setup.add_catalog(project, name)
    click.echo("\n".join(setup.setup_report(project, provider)))


@command.command("check")
@click.argument("files", nargs=-1)
@click.option("--print-schema", is_flag=True, help="Print a catalog's JSON Schema instead.")
def check(files: tuple[str, ...], print_schema: bool) -> int:
    """Validate the config and the catalogs, or only FILES. No provider is called.

    \b
    Example:
      leopold decisions check .leopold/decisions/permission.json
    """
    if print_schema:
        click.echo(json.dumps(schema.CATALOG, indent=2))
        return 0
    lines = check_files(files, find_project(os.getcwd()))
    for is_well, line in lines:
        click.echo(line, err=not is_well)
    return 0 if all(is_well for is_well, _ in lines) else 1


class _AskUsageError(InputError):
    exit_status = os.EX_USAGE


class _AskCommand(click.Command):
    """Scripts tell a wrong call from every other ending by its status, 64."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            cause = error.format_message().removesuffix(".")
            raise _AskUsageError(f"{cause}. See `leopold decisions ask --help`.") from None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _AskUsageError(str(error)) from None


@command.command("ask", cls=_AskCommand)
@click.option("--leo-dir", metavar="FOLDER", help="The .leopold folder. Default: the project's.")
@click.option("--catalog", required=True, metavar="NAME", help="Reads decisions/NAME.json.")
@click.option("--questions", required=True, metavar="ID,ID", help="The questions to ask.")
@click.option("--state-file", type=click.File("rb"), help="The JSON to judge. Default: {}.")
@click.option(
    "--timeout-ms",
    type=click.IntRange(1, schema.LONGEST_TIMEOUT_MS),
    help="Make one attempt, of at most this long.",
)
@click.option("--schema", expose_value=False, help="Has no effect: a catalog is always validated.")
def ask_command(
    leo_dir: str | None,
    catalog: str,
    questions: str,
    state_file: BinaryIO | None,
    timeout_ms: int | None,
) -> None:
    """Ask a catalog's questions, and print one line of JSON.

    It writes nothing. A failure is part of the result and exits 0; wrong usage exits 64.

    \b
    Example:
      echo '{"command": "npm publish"}' | leopold decisions ask \\
          --catalog permission --questions destructive --state-file -
    """
    wanted = questions.replace(",", " ").split()
    if not wanted:
        raise InputError("--questions names no question. Give ids, with commas between them.")
    folder = os.path.join(leo_dir, FOLDER) if leo_dir else decisions_folder(require_project())
    state = parse_json(state_file.read(), state_file.name) if state_file else {}
    name = catalog.removesuffix(".json")
    result = ask(folder, name, wanted, state, fallback=None, timeout_ms=timeout_ms)
    click.echo(json.dumps(result.as_json()))


@command.command("outcome")
@click.argument("decision_id", metavar="[ID]", required=False)
@click.argument("verdict", type=click.Choice(list(_VERDICTS)), required=False)
@click.option("--note", default="", help="Why you think so.")
def outcome(decision_id: str | None, verdict: str | None, note: str) -> None:
    """Mark a decision as right or wrong. With no ID, list those that are not marked yet.

    \b
    Example:
      leopold decisions outcome 3f9a1c07b2e4 wrong --note "only a dry run"
    """
    project = require_project()
    if decision_id is None:
        click.echo("\n".join(calibration.unjudged_lines(read_ledger(project))))
    elif verdict is None:
        raise InputError("Say after the ID whether the decision was right, wrong or unknown.")
    else:
        record_outcome(project, decision_id, _VERDICTS[verdict], note)
        click.echo(f"Marked {decision_id} as {verdict}.")


@command.command("calibrate")
@click.option("--json", "as_json", is_flag=True, help="Print the proposals as JSON.")
def calibrate(as_json: bool) -> None:
    """Propose an `act` bar for each question.

    It goes by the decisions that you have marked with `outcome`, and changes no file.

    \b
    Example:
      leopold decisions calibrate
    """
    project = require_project()
    proposals = calibration.propose_thresholds(read_ledger(project))
    if as_json:
        click.echo(json.dumps([vars(proposal) for proposal in proposals], indent=2))
    else:
        current = calibration.current_bars(decisions_folder(project))
        click.echo("\n".join(calibration.proposal_lines(proposals, current)))
