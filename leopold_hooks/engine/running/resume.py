"""Brings the records up to date before anything starts."""

from collections.abc import Iterable
from dataclasses import replace

from leopold_hooks.engine.running.jobs import clear_worktree, save_unfinished
from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.running.settle import carry_out
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.engine.standing.changes import (
    list_changes,
    load_changes,
    name_files,
    uncommitted_records,
)
from leopold_hooks.git.repository import find_repository, resolve
from leopold_hooks.git.trees import capture, compose
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.amendment_budget import open_budget
from leopold_hooks.store.records import Record


def open_records(run: Run, *, fresh: bool = False) -> None:
    """Make the plan's run folder. Another plan's records and bus are archived first."""
    board = run.board
    anew = fresh or board.is_another_plan
    open_budget(board.folder.project, board.folder.plan, anew=anew)
    if anew:
        board.bus.park()
        if archive := board.folder.archive():
            run.progress.say(f"The earlier records and patches are now in {archive}.")
        board.folder.create()
        board.load()
    board.folder.create()
    follow_plan(board)


def follow_plan(board: Board) -> None:
    """Latch what new ticks imply, and number the outputs as the plan does now."""
    for record in list(board.adopted.values()):
        if not record.owed:
            board.bus.write(record.signals, board.by_key[record.key].index)
            board.save(record)
    board.folder.number_outputs(board.keys.items())


def _collect_cut_off(run: Run, record: Record) -> None:
    """What an item changed until the crash stays its own, and it goes on from there."""
    place, top = run.main.repository, run.main.repository.top
    if record.apart and ((folder := run.board.folder.worktree(record.key)) / ".git").exists():
        place = find_repository(str(folder)) or place
    has_trace = resolve(top, f"{record.before}^{{tree}}") and record.apart == (place.top != top)
    since = run.main.work_between(record.before, capture(place).files) if has_trace else []
    changes = compose(load_changes(run.board, top, record), since)
    if item := run.board.by_key.get(record.key):
        files = f" It keeps its changes to {name_files([c.path for c in changes])}." * bool(changes)
        run.log("item_cut_off", item=item.text, index=item.index)
        run.progress.say(f"Item {item.index} was cut off.{files}", "yellow")
    save_unfinished(run, replace(record, state="open"), changes)


def recover(run: Run) -> None:
    """Finish or undo what a crash left half done."""
    records = list(run.board.records.values())
    for record in records:
        if record.state == "running":
            _collect_cut_off(run, record)
    for record in records:
        if record.pending:
            carry_out(run, record)
    for folder in run.board.folder.worktrees():
        clear_worktree(run, folder)
    run.board.reroute()


def _is_built_on(board: Board, record: Record) -> bool:
    """Whether an item that ended later changed one of its files, and must be committed later."""
    paths = {change.path for change in list_changes(board, record)}
    later = (other for other in uncommitted_records(board) if other.order > record.order)
    return any(change.path in paths for other in later for change in list_changes(board, other))


def reopen(board: Board, items: Iterable[Item]) -> None:
    """Forget how the items ended. What they changed in the tree is still theirs."""
    for item in items:
        record = board.record(item)
        others = (other for other in board.records.values() if other.key != record.key)
        board.bus.withdraw(record.signals.keys() - {key for r in others for key in r.signals})
        # The tick goes first: a crash in between then pauses the run, and adopts nothing.
        board.set_tick(record.key, done=False)
        is_in_tree = not (record.kept or record.commit)
        board.save(
            Record(
                record.key,
                record.text,
                summary=record.summary if record.state == "failed" and not record.adopted else "",
                findings=record.findings if record.state == "failed" else [],
                order=record.order if is_in_tree and _is_built_on(board, record) else 0,
                changes=record.changes if is_in_tree else "",
                kept=record.kept,
                answers=record.answers if record.state == "failed" else [],
            )
        )
    board.reroute()


def retry_failures(board: Board) -> None:
    reopen(board, [board.routing.items[index] for index in board.routing.unhandled])
