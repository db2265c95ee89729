"""What needs the person after a run, most pressing first. Every view of a run lists the same."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.status import OUTSIDE, left_to_person
from leopold_hooks.engine.vanished import vanished_work
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import find_repository
from leopold_hooks.git.run import GitError, git
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.morning.account import Account
from leopold_hooks.morning.held import held_commands
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.secrets import MASK
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.store.logged import masked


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


def _failures(board: Board, account: Account) -> Iterator[Entry]:
    for item in board.items:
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


def _wiped(board: Board, account: Account) -> Iterator[Entry]:
    """What a run found gone, until it is back. In the order in which the patches apply."""
    records = [r for r in board.uncommitted() if r.vanished and r.key in board.by_key]
    if not (records and (repository := find_repository(board.project.root))):
        return
    saved, vanished = SavedChanges(board.folder, repository.top), vanished_work(board, repository)
    for record in records:
        item, gone = board.by_key[record.key], {c.path for c in vanished.get(record.key, ())}
        for kept, files in account.on(board, item).wiped.items():
            if missing := [path for path in files if path in gone]:
                text = f"Item {item.index}: its changes to {name_files(missing)} are gone."
                yield Entry(text, command=saved.apply_command(kept, "--index"))


def _questions(board: Board, _: Account) -> Iterator[Entry]:
    for item in board.items:
        if (record := board.record(item)).state == "waiting" and not item.done:
            yield Entry(f"Item {item.index}: {record.question}", command=board.answer_command(item))
    for index in board.doubted:
        text = f"Item {index} was ticked while another item's agent worked. Untick it, or confirm:"
        yield Entry(text, command=board.command("answer", index))


def _held_entries(board: Board, account: Account) -> Iterator[Entry]:
    for held in held_commands(board, account):
        who = f"Item {held.item}" if held.item else "An agent"
        folder = os.path.relpath(held.folder, board.project.root)
        place = "the project's folder" if folder == os.curdir else folder
        if not held.paste:
            yield Entry(f"{who}, in {place}, with {held.tool}: {one_line(held.command)}")
        elif MASK in held.paste:
            yield Entry(f"{who}, in {place} (a credential is masked):", command=held.paste)
        else:
            yield Entry(f"{who}, in {place}:", command=held.paste)


def _decisions(board: Board, account: Account) -> Iterator[Entry]:
    for item in board.items:
        for said in account.on(board, item).decisions:
            details = [f"{name.title()}: {said[name]}" for name in ("fork", "why", "reversal")]
            yield Entry(f"Item {item.index}: {said['decision']}", details)


def _boxes(board: Board, _: Account) -> Iterator[Entry]:
    for left in sorted(left_to_person(board.tasks), key=lambda left: left.reason == OUTSIDE):
        yield Entry(f"Line {left.line}: {left.text} ({left.reason})")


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


def _unstaged(board: Board, account: Account) -> Iterator[Entry]:
    for item in board.items:
        if not board.record(item).commit:
            notes = account.on(board, item).unstaged
            yield from (Entry(f"Item {item.index}: {note}") for note in notes)


_CONCERNS = {
    "Failed": _failures,
    "Wiped work": _wiped,
    "Waiting for your answer": _questions,
    "Held for you": _held_entries,
    "Decided for you": _decisions,
    "Left to you": _boxes,
    "Missed snapshots": _missed,
    "Stashes left behind": _stashes,
    "Not staged": _unstaged,
}


def _masked(entry: Entry) -> Entry:
    text, details = one_line(masked(entry.text)), [one_line(masked(d)) for d in entry.details]
    return Entry(text, details, entry.command, masked(entry.output))


def concerns(board: Board, account: Account, but: Collection[str] = ()) -> list[Concern]:
    """With credentials masked. `but` has the headings to leave out."""
    found = (
        Concern(heading, list(map(_masked, entries(board, account))))
        for heading, entries in _CONCERNS.items()
        if heading not in but
    )
    return [concern for concern in found if concern.entries]
