"""`leopold revise`: a worker changes an ended item as the person's note asks.

It is a short run of its own, with the lock, the checks and the review of any other. If the worker
does not succeed, its edits become a patch and the item is as it was.
"""

from collections.abc import Collection
from contextlib import nullcontext
from copy import copy
from typing import TYPE_CHECKING

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.driver import conduct, perform
from leopold_hooks.engine.jobs import CUT_SHORT, Ending, Job
from leopold_hooks.engine.run import Run
from leopold_hooks.engine.stops import Halt, RunEnd, Stop
from leopold_hooks.errors import InputError
from leopold_hooks.git.replay import set_staged, stage
from leopold_hooks.git.safe_write import take_back
from leopold_hooks.git.trees import Change, all_changes, staged_tree
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client
from leopold_hooks.morning.account import NO_NOTE
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import Progress
from leopold_hooks.store.logged import masked
from leopold_hooks.store.state import State

if TYPE_CHECKING:
    from leopold_hooks.store.state import Owner


def _check(board: Board, item: Item, note: str) -> None:
    record, name = board.record(item), f"Item {item.index}"
    redo = board.resume_command("--redo", item.index)
    if not (item.traits.is_work or item.traits.judges_diff):
        raise InputError(f"{name} is a @{item.kind}, which no worker revises. `{redo}` repeats it.")
    if record.dropped:
        raise InputError(
            f"{name} is dropped. `leopold undo` takes that back; `{redo}` does it anew."
        )
    if not (record.has_ended or record.changes or record.note):
        raise InputError(f"{name} has not run. Write your note under it in the plan.")
    if record.commit:
        raise InputError(
            f"{name} is committed as {record.commit[:10]}. For a change on top of that: "
            "`leopold run --task TEXT`."
        )
    if not note and record.state != "failed":
        example = board.command("revise", item.index, "what to change")
        raise InputError(f"Say what is to change: {example}")


def _as_work(judge: Item) -> Item:
    """The item as a worker gets it, who mends what it found and reports none of its signals."""
    work = copy(judge)
    work.kind, work.routes, work.emits = "work", (), ()
    return work


class _Revision:
    def __init__(self, run: Run, item: Item, note: str) -> None:
        self._run = run
        self._board = run.board
        self._item = item
        self._note = note
        self._before = run.board.record(item)
        self._staged = staged_tree(run.jobs.main.repository)

    def carry_out(self) -> RunEnd:
        run, item, before = self._run, self._item, self._before
        run.jobs.list_dirty()
        # Only an item's own unfinished work answers for checks that are red already.
        owes_checks = item.traits.is_work and before.state != "done"
        with nullcontext() if owes_checks else run.checks.excusing_red():
            self._log("revised", note=masked(self._note), actor="user")
            run.settler.reopen([item])
            self._board.save(before.to_revise(self._note))
            job = run.jobs.start(item if item.traits.is_work else _as_work(item))
            ending = self._perform(job)
        attempt = job.place.work_since(job.start).changes
        if not ending.ok:
            return self._take_back(job, ending, attempt)
        if item.traits.judges_diff:
            self._keep_fixes(job, ending.summary)
            job = run.jobs.start(item)
            ending = self._perform(job)
        self._board.refresh()  # the person may have edited the plan meanwhile
        run.settler.settle(job, ending)
        self._stage_as_before(job, {change.path for change in attempt})
        if self._board.records[job.key].state == "done":
            return RunEnd(Stop.REVISED, f"Item {item.index} is revised.{self._if_rerouted()}")
        again = self._board.command("revise", item.index, "NOTE")
        return RunEnd(Stop.NOT_REVISED, f"Item {item.index} still fails. `{again}` goes on.")

    def _stage_as_before(self, job: Job, touched: Collection[str] = ()) -> None:
        """The item is staged anew, but what the person has unstaged of it is not to come back."""
        top, now = job.repository.top, staged_tree(job.repository)
        if self._staged and now and self._before.state == "done":
            paths = {change.path for change in job.carried}.difference(touched)
            set_staged(top, [c for c in all_changes(top, now, self._staged) if c.path in paths])

    def _if_rerouted(self) -> str:
        """A sentence if work was done on a route that the item no longer takes."""
        board = self._board
        now = {target for _, target in board.records[self._before.key].routes}
        left = (board.by_key.get(target) for _, target in self._before.routes if target not in now)
        if not (item := next((item for item in left if item and item.done), None)):
            return ""
        drop = board.command("drop", item.index)
        return f" It no longer routes to item {item.index}, whose work stays until `{drop}`."

    def _log(self, event: str, **fields: object) -> None:
        self._board.log(event, index=self._item.index, key=self._before.key, **fields)

    def _perform(self, job: Job) -> Ending:
        """After a halt the item stays open with the note, so that any run can go on with it."""
        try:
            return perform(self._run, job)
        except Halt as halt:
            if job.item.kind == self._item.kind:
                self._run.jobs.suspend(job, halt.question)
            else:
                self._keep_fixes(job, CUT_SHORT, halt.question)
            raise

    def _keep_fixes(self, job: Job, summary: str, question: str = "") -> None:
        board, jobs, summary = self._board, self._run.jobs, one_line(masked(summary))
        jobs.keep_fixes(job.earlier, jobs.finish(job).changes, summary)
        board.save(self._before.to_revise(self._note).put_down(question))
        board.reroute()
        jobs.progress.say(f"  Mended: {summary}")

    def _take_back(self, job: Job, ending: Ending, attempt: list[Change]) -> RunEnd:
        board, jobs, before, index = self._board, self._run.jobs, self._before, self._item.index
        jobs.finish(job)
        kept = jobs.saved.keep_as_patch(index, attempt)
        reason, staged = f"take back the revision of item {index}", job.earlier.staged_before
        take_back(job.repository, attempt, reason, staged_before=staged, item=index)
        if before.state == "done" or before.routes:
            stage(job.repository, job.carried)
        self._stage_as_before(job)
        board.save(before)
        board.bus.write(before.signals, index)
        board.set_tick(before.key, done=before.state == "done")
        summary = one_line(masked(ending.summary), 500).rstrip(".")
        self._log("revision_failed", summary=summary, kept=kept)
        cause = f"The revision failed: {summary}. Item {index} is as it was."
        return RunEnd(Stop.NOT_REVISED, f"{cause} The attempt is kept in {kept}" if kept else cause)


def revise(
    board: Board,
    settings: Settings,
    progress: Progress,
    index: int,
    note: str,
    client: Client | None = None,
) -> tuple[RunEnd, str]:
    """Returns how the revision ended, and the words for the person."""
    note = note.strip()
    _check(board, board.item(index), note)
    state = State(board.project)
    resume = state.resume if state.plan == board.folder.plan else []

    def work(run: Run, owner: "Owner") -> RunEnd:
        run.take_over(owner, resume or ["run"])
        return _Revision(run, board.item(index), note or NO_NOTE).carry_out()

    client = client or find_client(settings.harness, board.project.root)
    return conduct(board, settings, progress, client, work)
