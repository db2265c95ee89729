"""The next item of a run, or the reason for which there is none."""

import time
from dataclasses import replace

from leopold_hooks.engine.nodes.person import needs_person
from leopold_hooks.engine.running.resume import follow_plan
from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.engine.standing.board import Board, labelled_text, title
from leopold_hooks.errors import InputError
from leopold_hooks.graph.route import Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.model import Item

_SAVING_TIME = 0.2  # seconds in which an editor finishes writing a file


def _has_changed(board: Board) -> bool:
    try:
        return board.refresh()
    except InputError:
        return True


def follow_edits(run: Run) -> None:
    """Take up what the person did to the plan. Halts if the run cannot go on with it."""
    board = run.board
    if not _has_changed(board) and not board.is_edited:
        return
    try:
        time.sleep(_SAVING_TIME)
        board.refresh()
    except InputError as error:
        raise Halt(Stop.INVALID_PLAN, str(error)) from None
    board.is_edited = False
    if findings := validate(board.plan):
        first = findings[0]
        message = f"An edit broke the plan, at line {first.line}: {first.message}"
        raise Halt(Stop.INVALID_PLAN, f"{message} `leopold graph` shows how to mend it.")
    follow_plan(board)
    raise_if_unticked(board)


def raise_if_unticked(board: Board) -> None:
    if unticked := board.unticked():
        numbers = ", ".join(str(item.index) for item in unticked)
        raise Halt(
            Stop.UNTICKED,
            f"Item {numbers} is recorded as done but is not ticked (`git stash` can do that). "
            f"Tick it, or do it again with `leopold run --redo {unticked[0].index}`. "
            "`leopold run --fresh` does every unticked item again.",
        )


def next_item(run: Run) -> Item | None:
    """Halts where the run must pause before that item."""
    follow_edits(run)
    run.processes.raise_if_cancelled()
    item = run.board.routing.next()
    if item is None:
        return None
    run.meter.raise_if_stopped()
    record = run.board.record(item)
    if run.settings.autonomy == "ask" and (item.kind == "human" or record.state == "waiting"):
        halt = needs_person(run, item, record.question or labelled_text(item))
        run.board.save(replace(record, state="waiting", question=halt.question))
        raise halt
    if item.kind != "tool":
        run.meter.raise_if_no_attempt_is_left()
    return item


def outcome(board: Board) -> Halt:
    """How a run ends when nothing runs and nothing can start."""
    routing = board.routing
    if routing.unhandled:
        item = routing.items[routing.unhandled[0]]
        return Halt(
            Stop.FAILED, f"Item {item.index} failed ({title(item)}). `leopold run` tries it again."
        )
    if stranded := routing.having(Status.OPEN):
        numbers = ", ".join(str(item.index) for item in stranded[:10])
        return Halt(Stop.STRANDED, f"Stranded: item {numbers}. Nothing more can start.")
    is_all_done = all(status is Status.DONE for status in routing.status.values())
    return Halt(Stop.COMPLETE if is_all_done else Stop.ROUTED_COMPLETE, "The plan is finished.")
