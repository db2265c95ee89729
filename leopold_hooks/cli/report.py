from collections import Counter
from collections.abc import Iterable, Iterator

import click

from leopold_hooks.cli.options import plan_option
from leopold_hooks.cli.status_view import board_to_show
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import ItemStatus, item_statuses
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import require_repository
from leopold_hooks.graph.route import Status
from leopold_hooks.markdown import block, code, inline
from leopold_hooks.morning.account import Account, ItemAccount, Spend, read_account
from leopold_hooks.morning.attention import Entry, concerns
from leopold_hooks.parsing.text import plain_lines
from leopold_hooks.store.logged import masked

_LONGEST = 60_000  # characters; GitHub takes 65,536 in a pull request's body
_ENTRIES_SHOWN = 100
_OUTPUT_LINES = 15
_FILES_SHOWN = 8


def _text(words: str) -> str:
    return inline(masked(words))


def _entry(entry: Entry) -> str:
    lines = [f"- {_text(detail)}" for detail in entry.details]
    if entry.output.strip():
        last_lines = plain_lines(entry.output)[-_OUTPUT_LINES:]
        lines += ["", *block("\n".join(line[:300] for line in last_lines))]
    if entry.command:
        lines += ["", *block(entry.command, "sh")]
    return "\n".join([f"- {_text(entry.text)}", *(f"  {line}".rstrip() for line in lines)])


def _needs_you(board: Board, account: Account) -> Iterator[str]:
    if found := concerns(board, account):
        yield "\n## Needs you"
    for concern in found:
        yield f"\n### {concern.heading}\n"
        yield from map(_entry, concern.entries[:_ENTRIES_SHOWN])
        if (hidden := len(concern.entries) - _ENTRIES_SHOWN) > 0:
            yield f"- and {hidden} more"


def _evidence(paths: list[str], facts: ItemAccount) -> Iterator[str]:
    if paths:
        more = f" and {len(paths) - _FILES_SHOWN} more" if len(paths) > _FILES_SHOWN else ""
        yield f"Files: {', '.join(map(code, paths[:_FILES_SHOWN]))}{more}"
    if checks := facts.checks.values():
        results = (f"{code(c.command)} {'fails' if c.exit else 'passes'}" for c in checks)
        yield f"Checks: {', '.join(results)}"
    if facts.reviews:
        review = facts.reviews[-1]
        yield f"Review: {'passed' if review.ok else 'blocked'} in round {review.round}"
        remarks = (remark for verdict in review.verdicts for remark in verdict.remarks)
        yield from (f"Remark: {_text(remark)}" for remark in remarks)
    yield from (f"Revised on your note: {_text(note)}" for note in facts.notes)


def _items(board: Board, account: Account, statuses: list[ItemStatus]) -> Iterator[str]:
    saved = SavedChanges(board.folder, require_repository(board.project.root).top)
    yield "\n## Items\n"
    for status in statuses:
        item = board.item(status.index)
        records = (record for record in board.records_of(item) if not record.kept)
        paths = [change.path for record in records for change in saved.listed(record)]
        lines = [f"- **{status.index}. {_state(board, status).title()}:** {_text(status.text)}"]
        details = [_text(status.reason), *_evidence(paths, account.on(board, item))]
        yield "\n".join(lines + [f"  - {detail}" for detail in details if detail])


def _state(board: Board, status: ItemStatus) -> str:
    return "dropped" if board.record(board.item(status.index)).dropped else status.state


def _heading(board: Board, account: Account, statuses: list[ItemStatus]) -> Iterator[str]:
    counts = Counter(_state(board, status) for status in statuses)
    spends = [account.on(board, board.item(status.index)).spend for status in statuses]
    spend = Spend(sum(each.usd for each in spends), sum(each.tokens for each in spends))
    states = ", ".join(
        f"{counts[state]} {state}" for state in (*Status, "dropped") if counts[state]
    )
    yield f"# Report on {code(board.folder.plan)}\n"
    yield f"Items: {states or 'none'}." + (f" Spent: {_text(str(spend))}." if str(spend) else "")
    if board.is_live:
        yield "\nThe run goes on."
    elif not account.run.number:
        yield "\nThe plan has not run."
    elif not account.run.reason:
        yield "\nThe last run was cut off."
    elif counts[Status.OPEN] or board.routing.unhandled:
        yield f"\nHow the last run ended: {_text(account.run.message or account.run.reason)}"


def _within_limit(parts: Iterable[str]) -> Iterator[str]:
    length = 0
    for part in parts:
        if (length := length + len(part) + 1) > _LONGEST:
            yield "\nThe rest would not fit a pull request. `leopold status` lists every item."
            return
        yield part


def report(board: Board) -> str:
    account, statuses = read_account(board), item_statuses(board)
    sections = (
        _heading(board, account, statuses),
        _needs_you(board, account),
        _items(board, account, statuses),
    )
    return "\n".join(_within_limit(part for section in sections for part in section))


@click.command("report")
@plan_option
def command(plan: str | None) -> None:
    """Print the run as Markdown, for a pull request or CI.

    What needs you comes first. Agents' words stay plain text, and credentials are masked.

    \b
    Examples:
      leopold report | gh pr create --title "Add exports" --body-file -
      leopold report >> "$GITHUB_STEP_SUMMARY"
    """
    click.echo(report(board_to_show(plan)))
