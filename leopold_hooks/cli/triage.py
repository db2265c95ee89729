import json
from typing import BinaryIO

import click

from leopold_hooks.cli.proposal_view import print_offers
from leopold_hooks.decisions.triage import report_lines, triage
from leopold_hooks.parsing.issues import MOST_BYTES, parse_issues
from leopold_hooks.proposals.issues import propose_issues
from leopold_hooks.store.project import require_project
from leopold_hooks.store.settings import load_settings


@click.command("triage")
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--propose", is_flag=True, help="Propose an item for each bug and feature.")
def command(file: BinaryIO, as_json: bool, propose: bool) -> None:
    """Sort GitHub issues by kind and severity.

    FILE holds a JSON list of issues; `-` is standard input. An issue that the decision provider
    is not sure of is listed under "needs a person".

    \b
    Example:
      gh issue list --json number,title,body | leopold triage -
    """
    issues = parse_issues(file.read(MOST_BYTES + 1), file.name)
    project = require_project()
    report = triage(project, issues)
    if as_json:
        click.echo(json.dumps([triaged.as_json() for triaged in report], indent=2))
    else:
        click.echo("\n".join(report_lines(report)))
    if propose:
        promotion = load_settings(project, keys=["promotion"]).promotion
        print_offers(propose_issues(project, report, promotion), err=as_json)
