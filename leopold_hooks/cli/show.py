from collections.abc import Iterator

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.cli.status_view import board_to_show
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import item_statuses
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.trees import compose, diffstat
from leopold_hooks.morning.account import ItemAccount, read_account
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import one_line, plain_lines
from leopold_hooks.store.logged import masked
from leopold_hooks.store.records import ItemRecord

_OUTPUT_LINES = 15


def _last_lines(output: str) -> list[str]:
    lines = plain_lines(masked(output)) if output.strip() else []
    cut = ["…"] if len(lines) > _OUTPUT_LINES else []
    return [f"  │ {line[:300]}" for line in cut + lines[-_OUTPUT_LINES:]]


def _files(board: Board, item: Item) -> list[str]:
    top = require_repository(board.project.root).top
    changes = compose(*map(SavedChanges(board.folder, top).load, board.records_of(item)))
    return [line.strip() for line in plain_lines(diffstat(top, changes))] if changes else []


def _checks(facts: ItemAccount) -> Iterator[str]:
    for check in facts.checks.values():
        yield f"✗ {check.command} (exit {check.exit})" if check.exit else f"✓ {check.command}"
        yield from _last_lines(check.output)


def _reviews(facts: ItemAccount) -> Iterator[str]:
    for place, review in enumerate(facts.reviews):
        anew = ", begun anew" if place and review.round == 1 else ""
        yield f"Round {review.round}{anew}: {'passed' if review.ok else 'blocked'}"
        for verdict in review.verdicts:
            yield f"  {'✓' if verdict.ok else '✗'} {verdict.lens}: {verdict.summary}".rstrip(": ")
            yield from (f"    Remark: {remark}" for remark in verdict.remarks)
        yield from (f"  Blocks: {finding}" for finding in review.findings)


def _decisions(facts: ItemAccount, record: ItemRecord) -> Iterator[str]:
    for said in facts.decisions:
        yield said["decision"]
        yield from (
            f"  {name.title()}: {text}" for name, text in said.items() if name != "decision"
        )
    for question, answer in record.answers:
        yield from (one_line(question), f"  You answered: {one_line(answer)}")


def _refusals(facts: ItemAccount) -> Iterator[str]:
    for refusal in facts.refusals:
        yield f"{refusal.rule}: {one_line(refusal.command, 200)}"
        if refusal.reason:
            yield f"  {refusal.reason}"


def _sessions(facts: ItemAccount) -> Iterator[str]:
    for session in facts.sessions.values():
        yield f"{session.role or 'session'}: {session.resume or session.id}"


def describe(board: Board, index: int) -> Iterator[str]:
    item = board.item(index)
    record, facts = board.record(item), read_account(board).on(board, item)
    status = next(status for status in item_statuses(board) if status.index == item.index)
    # An agent's reply is in `logs`, and a reviewed item's findings are with their round.
    is_output_shown = not item.traits.is_work or not facts.sessions
    output = board.folder.shown_output(record.key) if is_output_shown else ""
    told = {finding for review in facts.reviews for finding in review.findings}
    sections = {
        "Summary": [one_line(status.reason)] if status.reason else [],
        "Your notes": facts.notes,
        "Files": _files(board, item),
        "Not staged": facts.unstaged,
        "Output": [line.lstrip() for line in _last_lines(output)],
        "Findings": [one_line(finding) for finding in record.findings if finding not in told],
        "Checks": _checks(facts),
        "Reviews": _reviews(facts),
        "Decisions": _decisions(facts, record),
        "Refusals": _refusals(facts),
        "Spent": filter(None, [str(facts.spend)]),
        "Commit": [each.commit for each in board.records_of(item) if each.commit],
        "Sessions": _sessions(facts),
    }
    state = "dropped" if record.dropped else status.state
    yield click.style(f"Item {item.index}, {state}: {masked(status.text)}", bold=True)
    for heading, found in sections.items():
        if lines := [f"  {masked(line)}" for line in found]:
            yield from ("", click.style(heading, bold=True), *lines)


@click.command("show")
@click.argument("index", metavar="N", type=int)
@plan_option
def command(index: int, plan: str | None) -> None:
    """Show item N: its files, checks, reviews and decisions.

    It ends with the client's own command to resume each of the item's sessions.

    \b
    Example:
      leopold show 3
    """
    click.echo("\n".join(describe(board_to_show(plan), index)))
