"""Keeps what each item changed, for staging, `diff`, `commit` and recovery."""

from leopold_hooks.engine.standing.board import Board
from leopold_hooks.git.trees import Change, pack, patch, unpack
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.records import Record

_NAMED = 8


def save_changes(board: Board, top: str, changes: list[Change]) -> str:
    return board.folder.save_changes(changes, pack(top, changes)) if changes else ""


def list_changes(board: Board, record: Record) -> list[Change]:
    return [Change(*row) for row in board.folder.changes(record.changes)] if record.changes else []


def load_changes(board: Board, top: str, record: Record) -> list[Change]:
    """Like `list_changes`, and gives git back any content that it has pruned."""
    if record.changes:
        unpack(top, board.folder.packed_contents(record.changes))
    return list_changes(board, record)


def keep_as_patch(board: Board, top: str, index: int, changes: list[Change]) -> str:
    """A patch that `git apply` takes."""
    return board.folder.keep_patch(index, patch(top, changes, "--binary")) if changes else ""


def uncommitted_records(board: Board) -> list[Record]:
    """Of the items that ended and whose changes are in the work tree, in the order of ending."""
    records = (board.records | board.adopted).values()
    found = (r for r in records if r.has_ended and r.changes and not (r.kept or r.commit))
    return sorted(found, key=lambda record: record.order)


def name_files(paths: list[str]) -> str:
    more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(map(one_line, paths[:_NAMED])) + more
