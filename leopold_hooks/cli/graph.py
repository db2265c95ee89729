import click

from leopold_hooks.parsing.settings import SHAPES
from leopold_hooks.plan_view import show_plans


@click.command("graph")
@click.argument("plans", nargs=-1, metavar="[PLAN]...")
@click.option("--plan", multiple=True, metavar="PATH", help="A plan to check, as PLAN is.")
@click.option("--json", is_flag=True, help="Print the graph and the findings as JSON.")
@click.option("--mermaid", is_flag=True, help="Print the graph as a Mermaid flowchart.")
@click.option("--svg", is_flag=True, help="Print the graph as an SVG picture.")
@click.option("--quiet", is_flag=True, help="Print only the findings.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Renumber references to items that have moved.")
@click.option("--since", metavar="REV", help="Look for moves since this commit, not since HEAD.")
@click.option(
    "--shape",
    type=click.Choice(["auto", *SHAPES], case_sensitive=False),
    help="How boxes are grouped into tasks.",
)
@click.option("--hook", is_flag=True, help="Quietly check all plans here and below; none is fine.")
def command(
    plans: tuple[str, ...], plan: tuple[str, ...], since: str | None, shape: str | None, **on: bool
) -> int:
    """Check a plan and draw it.

    Without PLAN, it is the nearest .leopold/PLAN.md. Exits 1 if the plan cannot run, and 2 if it
    cannot be read.

    \b
    Example:
      leopold graph
      leopold graph --fix docs/migration.md
    """
    return show_plans([*plans, *plan], {name for name, is_on in on.items() if is_on}, since, shape)
