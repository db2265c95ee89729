"""What needs the person after a run, most pressing first. Every view of a run lists the same."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.engine.account import Account, Refusal
from leopold_hooks.engine.board import Board, title
from leopold_hooks.git.repository import find_repository
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.secrets import MASK
from leopold_hooks.store.project import WORKTREES, Project

_SHELLS = ("Bash", "PowerShell")


@dataclass(frozen=True)
class Held:
    """A call that reaches beyond the project. Its fields are the keys of `held` in the JSON."""

    item: int | None
    folder: str
    tool: str
    command: str
    reason: str
    #: A line that runs it from the present folder. Empty if it is no shell command, or was cut.
    paste: str


@dataclass(frozen=True)
class Entry:
    """`text` and `details` are single lines, and may hold an agent's words."""

    text: str
    details: Sequence[str] = ()
    command: str = ""  # to paste
    output: str = ""


@dataclass(frozen=True)
class Concern:
    heading: str
    entries: list[Entry]


def _lasting_folder(project: Project, cwd: str) -> str:
    """An item's worktree is gone by morning, and its work is in the main tree."""
    folder, worktrees = Path(cwd or project.root), project.path(WORKTREES)
    if folder.is_relative_to(worktrees) and (repository := find_repository(project.root)):
        return str(Path(repository.top, *folder.relative_to(worktrees).parts[1:]))
    return str(folder)


def _held(project: Project, index: int | None, refusal: Refusal) -> Held:
    folder, command = _lasting_folder(project, refusal.cwd), refusal.command
    paste = command if refusal.tool in _SHELLS and not command.endswith("…") else ""
    if paste and (way := os.path.relpath(folder)) != os.curdir:
        paste = f"cd {shlex.quote(f'./{way}' if way.startswith('-') else way)} && {paste}"
    return Held(index, folder, refusal.tool, command, refusal.reason, paste)


def held_commands(board: Board, account: Account) -> list[Held]:
    """Those of each item's latest try, and those of the latest run that name no item."""
    by_item = {item.index: account.on(board, item).held for item in board.plan.items}
    return [
        _held(board.project, index, refusal)
        for index, held in [*by_item.items(), (None, account.run.held)]
        for refusal in held.values()
    ]


def _failures(board: Board, account: Account) -> Iterator[Entry]:
    for item in board.plan.items:
        record = board.record(item)
        if record.state != "failed" or record.routes or item.done:
            continue
        red = [check for check in account.on(board, item).checks.values() if check.exit]
        details = [line for line in record.findings if line not in record.summary]
        details += [f"Its edits are set aside in {record.kept}"] if record.kept else []
        yield Entry(
            f"Item {item.index} ({title(item)}): {record.summary}",
            details,
            output=red[0].output if red else _printed_by(board, item),
        )


def _printed_by(board: Board, item: Item) -> str:
    """A failed command's output, without the line on top that repeats its summary."""
    output = board.folder.shown_output(board.keys[item.index]) if item.traits.is_command else ""
    return output.partition("\n")[2]


def _questions(board: Board, _: Account) -> Iterator[Entry]:
    for item in board.plan.items:
        if (record := board.record(item)).state == "waiting" and not item.done:
            yield Entry(f"Item {item.index}: {record.question}", command=board.answer_command(item))


def _held_entries(board: Board, account: Account) -> Iterator[Entry]:
    for held in held_commands(board, account):
        who = f"Item {held.item}" if held.item else "An agent"
        folder = os.path.relpath(held.folder, board.project.root)
        place = "the project's folder" if folder == os.curdir else folder
        if not held.paste:
            yield Entry(f"{who}, in {place}, with the tool {held.tool}:", output=held.command)
        elif MASK in held.paste:
            yield Entry(f"{who}, in {place} (a credential is masked):", command=held.paste)
        else:
            yield Entry(f"{who}, in {place}:", command=held.paste)


def _decisions(board: Board, account: Account) -> Iterator[Entry]:
    for item in board.plan.items:
        for said in account.on(board, item).decisions:
            details = [f"{name.title()}: {said[name]}" for name in ("fork", "why", "reversal")]
            yield Entry(f"Item {item.index}: {said['decision']}", details)


def _missed(board: Board, _: Account) -> Iterator[Entry]:
    return (Entry(str(missed)) for missed in reversed(missed_snapshots(board.project.root)))


def _stashes(board: Board, account: Account) -> Iterator[Entry]:
    """Those that an agent left and the person has not popped or dropped since."""
    present: list[str] = []
    with suppress(GitError):
        if account.stashes:
            present = git(board.project.root, "stash", "list", "--format=%H").split()
    for stash in account.stashes:
        if stash.commit in present:
            item = board.by_key.get(stash.key)
            who = f"Item {item.index}" if item else "An agent"
            command = f"git stash show -p 'stash@{{{present.index(stash.commit)}}}'"
            yield Entry(f"{who} left a stash: {stash.message}", command=command)


_CONCERNS = {
    "Failed": _failures,
    "Waiting for your answer": _questions,
    "Held for you": _held_entries,
    "Decided for you": _decisions,
    "Missed snapshots": _missed,
    "Stashes left behind": _stashes,
}


def concerns(board: Board, account: Account) -> list[Concern]:
    found = (Concern(name, list(entries(board, account))) for name, entries in _CONCERNS.items())
    return [concern for concern in found if concern.entries]
