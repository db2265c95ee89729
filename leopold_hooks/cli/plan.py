import os
from functools import partial
from typing import BinaryIO

import click

from leopold_hooks.cli.options import harness_option
from leopold_hooks.cli.proposal_view import print_offers
from leopold_hooks.engine.session import ask_once
from leopold_hooks.progress import Terminal
from leopold_hooks.proposals.planner import (
    as_own_plan,
    ask_planner,
    is_sound,
    propose_steps,
    steps_from_file,
)
from leopold_hooks.proposals.preview import preview_lines
from leopold_hooks.store.plan_file import read_plan_text
from leopold_hooks.store.project import require_project
from leopold_hooks.store.run_folder import plan_name
from leopold_hooks.store.settings import load_settings


@click.command("plan")
@click.argument("task", required=False)
@click.option(
    "--from", "file", type=click.File("rb"), help="Take the steps from JSON, with no session."
)
@click.option("--preview", is_flag=True, help="Print the steps, and change nothing.")
@click.option("--plan", metavar="PATH", help="A plan other than .leopold/PLAN.md.")
@harness_option
def command(
    task: str | None, file: BinaryIO | None, preview: bool, plan: str | None, **flags: object
) -> int:
    """Have an agent split a task into steps, and propose them.

    With `promotion: manual` the steps wait for `leopold promote`. Otherwise they are appended.

    \b
    Examples:
      leopold plan "Add sign-in with Google" --preview
      leopold plan --from steps.json
    """
    if (task is None) == (file is None):
        raise click.UsageError("Give either a TASK or --from FILE.")
    project = require_project()
    settings, path = load_settings(project, flags), os.path.abspath(plan or project.plan)
    if not preview:
        read_plan_text(path)  # a missing plan must show before a session is paid for
    with Terminal(stderr=True) as terminal:
        if file:
            planned = steps_from_file(file, terminal)
        else:
            planned = ask_planner(
                project, task or "", partial(ask_once, project.root, settings, terminal), terminal
            )
    if preview:
        _, placements = as_own_plan(project, planned.steps)
        click.echo("\n".join(preview_lines(planned.steps, placements)))
    else:
        placements = propose_steps(project, plan_name(project, path), planned, settings.promotion)
        print_offers(placements)
    return 0 if is_sound(placements) else 1
