"""`leopold drop`: takes an item's work out of the tree, and has later runs pass over the item."""

from dataclasses import dataclass

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.run import Run
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.moves import not_committed_since, renamed_since, stashed_changes
from leopold_hooks.git.replay import merged, replay
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.safe_write import fit, take_back
from leopold_hooks.git.snapshot.take import take_snapshot
from leopold_hooks.git.status import read_status
from leopold_hooks.git.trees import (
    Change,
    changes_between,
    compose,
    head_tree,
    is_gitlink,
    reverse,
    staged_tree,
)
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.store.bus import BUS
from leopold_hooks.store.records import ItemRecord


@dataclass(frozen=True)
class Drop:
    item: Item
    #: The records whose changes are in the tree, and those changes.
    records: list[ItemRecord]
    changes: list[Change]


def _is_in_tree(record: ItemRecord) -> bool:
    return bool(record.changes) and not (record.kept or record.apart)


def _sharing_files(board: Board, saved: SavedChanges, drop: Drop) -> dict[str, str]:
    """Why each record whose work came later builds on the item's, by key."""
    paths, own = {c.path for c in drop.changes}, {record.key for record in drop.records}
    first = min((record.order for record in drop.records if record.order), default=None)
    reasons = {}
    for other in board.records.values():
        is_later = first is not None and (not other.order or other.order > first)
        if not is_later or other.key in own or not _is_in_tree(other):
            continue
        if shared := sorted(paths.intersection(c.path for c in saved.listed(other))):
            reasons[other.key] = f"changed {name_files(shared, 3)} too"
    return reasons


def _depending(board: Board, item: Item) -> dict[str, str]:
    """The same for the finished items that the plan makes depend on it. File order is no reason."""
    signals, reasons = board.record(item).signals.keys() & dict(item.emits).keys(), {}
    for other in board.items:
        record = board.record(other)
        if other is item or record.state != "done":
            continue
        if any(set(board.plan.items[n - 1].after).intersection(item.boxes) for n in other.boxes):
            reasons[record.key] = "comes after it"
        elif item.index in board.routing.routed_from.get(other.index, ()):
            reasons[record.key] = "was routed to from it"
        elif needed := sorted(signals.intersection(other.needs)):
            reasons[record.key] = f"needs its signal {needed[0]}"
    return reasons


def _refuse_if_built_on(board: Board, saved: SavedChanges, drop: Drop) -> None:
    reasons = _depending(board, drop.item) | _sharing_files(board, saved, drop)
    owners = {r.key: f"item {item.index}" for item in board.items for r in board.records_of(item)}
    named = [
        f"{owners.get(key) or repr(one_line(board.records[key].text))} {reason}"
        for key, reason in reasons.items()
    ]
    if named:
        revise = board.command("revise", drop.item.index, "NOTE")
        raise LeopoldError(
            f"Nothing was changed, since later work builds on item {drop.item.index}: "
            f"{'; '.join(named)}. Drop that first, the latest first, or use `{revise}`."
        )


def _obstacles(repository: Repository, drop: Drop) -> dict[str, set[str]]:
    """The paths from which the work would not leave whole, by the reason."""
    top, undoing, staged = repository.top, reverse(drop.changes), staged_tree(repository)
    if staged is None:
        return {"cannot be unstaged while there are conflicts in": {*read_status(top).unmerged}}
    leaving, conflicts = fit(repository, undoing)
    edited = {*conflicts, *(path for record in drop.records for path in record.shared)}
    edited.update(renamed_since(top, drop.changes, staged))
    in_index = {change.path for change in changes_between(top, head_tree(top), staged)}
    # These may never have been staged, because of the person's earlier edits.
    in_index -= {path for record in drop.records for path in record.staged_before}
    edited.update(in_index.intersection(replay(top, undoing, staged).conflicts))
    away = {change.path: change for change in drop.changes}
    for change in leaving:
        del away[change.path]
    stashes = stashed_changes(top) if away else []
    return {
        "moves a submodule, which is for you to move back:": {
            change.path for change in drop.changes if is_gitlink(change)
        },
        "cannot be told from later edits in": edited,
        "is in a stash, which `git stash pop` brings back:": {
            path for path, _, new in stashes if path in away and merged(top, new, away[path]) == new
        },
    }


def plan_drop(board: Board, repository: Repository, index: int) -> Drop:
    """What dropping an item takes out. Raises if that cannot be done whole, and writes nothing."""
    item, saved = board.item(index), SavedChanges(board.folder, repository.top)
    if board.record(item).dropped:
        redo = board.resume_command("--redo", item.index)
        raise InputError(f"Item {item.index} is dropped already. `{redo}` does it again.")
    records = [record for record in board.records_of(item) if _is_in_tree(record)]
    for record in records:
        changes = saved.load(record)
        if record.commit or not_committed_since(repository.top, record.head, changes) != changes:
            raise LeopoldError(
                f"Work of item {item.index} is committed, so nothing was changed. "
                f"`git revert {record.commit[:10] or 'COMMIT'}` takes a commit back."
            )
    drop = Drop(item, records, compose(*map(saved.load, records)))
    _refuse_if_built_on(board, saved, drop)
    for reason, paths in _obstacles(repository, drop).items():
        if paths:
            raise LeopoldError(
                f"Nothing was changed, since the work of item {item.index} {reason} "
                f"{name_files(sorted(paths))}. `{board.command('diff', item.index)}` shows it."
            )
    return drop


def drop_item(run: Run, index: int) -> str:
    """Returns the path of the patch that holds its changes, if it has any."""
    board, repository = run.board, run.jobs.main.repository
    run.settler.recover()
    run.open_records()
    drop = plan_drop(board, repository, index)
    index, records = drop.item.index, board.records_of(drop.item)
    kept = run.jobs.saved.keep_as_patch(index, drop.changes) or records[0].kept
    # With these in the snapshot, `undo` brings back the tick, the record and the signals too.
    buses = board.project.path(BUS), str(board.folder.path / BUS)
    also = [board.path, str(board.folder.records), *buses]
    reason = f"leopold drop {index}"
    staged = {p: entry for r in reversed(drop.records) for p, entry in r.staged_before.items()}
    written = take_back(
        repository, drop.changes, reason, staged_before=staged, item=index, also=also
    )
    if not written.changes:
        take_snapshot(repository.top, reason, paths=also, item=index)
    run.settler.reopen([drop.item])
    for record in records:
        board.save(record.taken_out(kept))
    board.log("dropped", index=index, key=records[0].key, kept=kept, actor="user")
    return kept
