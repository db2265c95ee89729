"""A run from its beginning to its end, as both engines share it."""

import os
import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leopold_hooks.engine.board import DROPPED, NOT_CHOSEN, OPTIONAL, Board, labelled_text, title
from leopold_hooks.engine.checks import Checks
from leopold_hooks.engine.jobs import Jobs
from leopold_hooks.engine.meter import Meter
from leopold_hooks.engine.processes import Processes
from leopold_hooks.engine.session import Launcher
from leopold_hooks.engine.settle import Settler
from leopold_hooks.engine.status import ask_to_confirm
from leopold_hooks.engine.stops import Halt, RunEnd, Stop
from leopold_hooks.engine.vanished import name_vanished_work
from leopold_hooks.engine.work_tree import MainTree
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.graph.report import format_findings
from leopold_hooks.graph.route import Status
from leopold_hooks.graph.validate import validate
from leopold_hooks.lock import after_orphans, give_back, take_seat, turn_on
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.plan_check import check_plan
from leopold_hooks.progress import Progress
from leopold_hooks.store.journal import timestamp
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import open_budget
from leopold_hooks.store.records import write_shape
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.settings import misspelt_settings, prose_warnings, read_brief
from leopold_hooks.store.state import STOP, State, has_token, update_state

if TYPE_CHECKING:
    from leopold_hooks.store.state import Owner

_ON_STOP_LIMIT = 60
_ATTEMPTS_EACH = 2  # for each open item, when max_iterations is not set
_SAVING_TIME = 0.2  # seconds in which an editor finishes writing a file


def preflight(project: Project, path: str, settings: Settings) -> Board:
    """Refuse what cannot run, before anything is spent or changed."""
    board = Board(project, path, settings)
    require_repository(project.root)
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only, so no item could be ticked. Make it writable.")
    for name in ("MISSION.md", "CHARTER.md"):
        read_brief(project, name)
    report = check_plan(path, board.text, board.plan, project, tasks=board.tasks)
    findings = format_findings(os.path.relpath(path), report)
    for text in filter(
        None, (findings.rstrip(), *misspelt_settings(project), *prose_warnings(project))
    ):
        print(text, file=sys.stderr)
    if report.diagnostics:
        if os.path.isdir(project.path()):  # a dry run makes none
            ensure_ignored(project)
            board.log("preflight_rejected", diagnostics=[f.code for f in report.diagnostics])
        raise Halt(Stop.INVALID_PLAN, "The plan is invalid, so nothing was started.")
    if not board.items:
        name = os.path.relpath(path)
        task = f"Read {name}, and split the work that it describes into steps"
        raise InputError(
            f"{name} has no task: no `- [ ]` box says what to do. To have the planner read it "
            f"and propose steps: {shlex.join(['leopold', 'plan', task])}"
        )
    return board


def wait_for_person(board: Board, item: Item, question: str) -> Halt:
    """Note that an item waits for an answer, and return the halt that says so."""
    question = one_line(question, 1000) or title(item)
    board.log("awaiting_human", item=item.index, key=board.keys.get(item.index), text=question)
    update_state(board.project, awaiting_item=item.index, awaiting_text=question)
    cause = f"Item {item.index} waits for you: {question}"
    advice = f"Give `{board.answer_command(item)}` or tick it."
    return Halt(Stop.NEEDS_PERSON, f"{cause} {advice}", question)


def _store_totals(project: Project, meter: Meter) -> None:
    update_state(
        project, iteration=meter.attempts, spent_usd=meter.spent_usd, spent_tokens=meter.tokens
    )


def _follow_plan(board: Board) -> None:
    """Latch what new ticks imply, and number the outputs as the plan does now."""
    for record in list(board.adopted.values()):
        if not record.owed:
            board.bus.write(record.signals, board.by_key[record.key].index)
        board.save(record)
    for key, item in board.by_key.items():
        if key in board.records and board.records[key].doubted and not item.done:
            board.save(board.record(item))
    board.folder.number_outputs(board.keys.items())


def _raise_if_unticked(board: Board) -> None:
    if unticked := board.unticked():
        numbers = ", ".join(str(item.index) for item in unticked)
        raise Halt(
            Stop.UNTICKED,
            f"Item {numbers} is recorded as done but is not ticked (`git stash` can do that). "
            f"Tick it, or do it again with `{board.resume_command('--redo', unticked[0].index)}`. "
            f"`{board.resume_command('--fresh')}` does every unticked item again.",
        )


def _has_changed(board: Board) -> bool:
    try:
        return board.refresh()
    except InputError:
        return True


def follow_edits(board: Board) -> None:
    """Take up what the person did to the plan. Halts if the run cannot go on with it."""
    if not _has_changed(board) and not board.is_edited:
        return
    try:
        time.sleep(_SAVING_TIME)
        board.refresh()
    except InputError as error:
        raise Halt(Stop.INVALID_PLAN, str(error)) from None
    board.is_edited = False
    if findings := validate(board.plan):
        cause = f"An edit broke the plan, at line {findings[0].line}: {findings[0].message}"
        raise Halt(Stop.INVALID_PLAN, f"{cause} `{board.command('graph')}` shows how to mend it.")
    _follow_plan(board)
    _raise_if_unticked(board)


def _open_outside(board: Board) -> set[str]:
    return {box.text for box in board.tasks.outside if not box.done}


def _finished(board: Board, open_outside: set[str]) -> RunEnd:
    """Say that the plan is finished, and in the same breath what no agent has done."""
    tasks, left_out = board.tasks, Counter(board.left_out.values())
    undone = {
        "dropped": left_out[DROPPED],
        "optional": left_out[OPTIONAL] + left_out[NOT_CHOSEN],
        "marked [-] or [~]": len(tasks.passed_over),
        "outside every task": sum(not box.done for box in tasks.outside),
        "outside every task but ticked during the run": sum(
            box.done and box.text in open_outside for box in tasks.outside
        ),
        "with no box to tick": len(tasks.without_boxes),
    }
    rest = ", ".join(f"{count} {what}" for what, count in undone.items() if count)
    was_routed = any(
        status is not Status.DONE and index not in board.left_out
        for index, status in board.routing.status.items()
    )
    cause = f"The plan's tasks are done. Not done: {rest}." if rest else "The plan is finished."
    return RunEnd(Stop.ROUTED_COMPLETE if was_routed else Stop.COMPLETE, cause)


class Run:
    """The parts that work on one plan. `seated_run` makes it."""

    def __init__(
        self, board: Board, settings: Settings, progress: Progress, processes: Processes
    ) -> None:
        project = board.project
        self.board = board
        self.settings = settings
        self.progress = progress
        self.meter = Meter(settings, partial(_store_totals, project))
        self.launcher = Launcher(
            project.root,
            settings,
            progress,
            self.meter,
            processes,
            variables={"LEOPOLD_OUT": str(board.folder.numbered_outputs)},
            log=board.log,
            is_asked_to_stop=partial(has_token, project, STOP),
        )
        main = MainTree(require_repository(project.root), board.folder, board.path)
        self.checks = Checks(board, self.launcher, main.repository.top)
        self.jobs = Jobs(board, main, progress)
        self.settler = Settler(self.jobs)
        self._open_outside = _open_outside(board)

    def begin(
        self,
        owner: "Owner",
        resume: Sequence[str],
        *,
        fresh: bool = False,
        redo: Sequence[int] = (),
    ) -> None:
        """Take over, and make ready to go through the plan: what failed is tried again."""
        board = self.board
        self.take_over(owner, resume, fresh=fresh)
        self.settler.reopen([board.item(index) for index in redo])
        self.settler.reopen([board.item(index) for index in board.routing.unhandled])
        _raise_if_unticked(board)
        if board.routing.next():
            self.jobs.list_dirty()
            self.checks.take_baseline()

    def take_over(self, owner: "Owner", resume: Sequence[str], *, fresh: bool = False) -> None:
        """Take the lock, and bring the records up to date. `resume` goes on with this run."""
        board, settings = self.board, self.settings
        if "max_iterations" not in vars(settings):
            open_items = len(board.routing.having(Status.OPEN))
            settings.max_iterations = max(settings.max_iterations, _ATTEMPTS_EACH * open_items)
        turn_on(
            board.project,
            owner=owner | {"claimed_at": timestamp()},
            plan=board.folder.plan,
            resume=list(resume),
            settings=vars(settings),
            iteration=0,
            max_iterations=settings.max_iterations,
            budget_usd=settings.budget_usd,
            spent_usd=0,
            spent_tokens=0,
            awaiting_item=None,
            awaiting_text=None,
        )
        board.log(
            "run_start",
            plan=board.folder.plan,
            engine=owner["engine"],
            provider=owner.get("harness"),
            parallel=settings.parallel,
            review=settings.review,
        )
        self.settler.recover()
        self.open_records(fresh=fresh)

    def open_records(self, *, fresh: bool = False) -> None:
        """Make the plan's run folder. Another plan's records and bus are archived first."""
        board = self.board
        anew = fresh or board.is_another_plan
        open_budget(board.project, board.folder.plan, anew=anew)
        if anew:
            self.settler.reopen(map(board.item, board.doubted))  # or the ticks would now count
            board.log("records_archived", plan=board.folder.plan)
            board.bus.park()
            if archive := board.folder.archive():
                self.progress.say(f"The earlier records and patches are now in {archive}.")
            board.folder.create()
            board.read_anew()
        board.folder.create()
        write_shape(board.folder, board.given_shape)
        _follow_plan(board)

    def next_item(self) -> Item | None:
        """The item to start now. Halts where the run must pause before it."""
        board = self.board
        follow_edits(board)
        self.launcher.processes.raise_if_cancelled()
        item = board.routing.next()
        if item is None:
            return None
        self.launcher.raise_if_stopped()
        record = board.record(item)
        is_for_person = item.traits.asks_person or record.state == "waiting"
        if is_for_person and self.settings.autonomy == "ask":
            halt = wait_for_person(board, item, record.question or labelled_text(item))
            board.save(record.put_down(halt.question))
            raise halt
        if not item.traits.is_command:
            self.meter.raise_if_no_attempt_is_left()
        return item

    def outcome(self) -> RunEnd:
        """How the run ends when nothing runs and nothing can start."""
        board, routing = self.board, self.board.routing
        if routing.unhandled:
            item = routing.items[routing.unhandled[0]]
            return RunEnd(Stop.FAILED, f"Item {item.index} failed ({title(item)}).")
        if board.doubted:
            return RunEnd(Stop.UNCONFIRMED, ask_to_confirm(board))
        if stranded := routing.having(Status.OPEN):
            numbers = ", ".join(str(item.index) for item in stranded[:10])
            return RunEnd(Stop.STRANDED, f"Stranded: item {numbers}. Nothing more can start.")
        if rest := [
            n
            for n, why in board.left_out.items()
            if why == NOT_CHOSEN and not board.item(n).is_optional
        ]:
            cause = f"The chosen items are done, and the plan has {len(rest)} more."
            return RunEnd(Stop.CHOSEN_COMPLETE, cause)
        return self._if_left_red() or _finished(board, self._open_outside)

    def _if_left_red(self) -> RunEnd | None:
        """The end of a run whose failing tests have not all been made to pass."""
        board = self.board
        owing = [r for r in board.records.values() if r.left_red and not r.dropped]
        if red := owing and self.checks.still_red({c for record in owing for c in record.left_red}):
            writer = next(record for record in owing if red[0].command in record.left_red)
            cause = f'`{red[0].command}` still fails, as it has since "{writer.text}".'
            return RunEnd(Stop.CHECK_RED, f"Every item is ticked, but {cause}")
        for record in owing:
            board.save(replace(record, left_red=[]))
        return None

    def end(self, end: RunEnd) -> str:
        """Give the lock back, and return the last words for the person."""
        board = self.board
        if board.only:
            self._forget_choice(end)
        with suppress(LeopoldError, OSError):  # the lock must be given back whatever happens
            for line in name_vanished_work(board, self.jobs.main.repository):
                self.progress.say(line, "yellow")
        message = end.message(board.resume_command())
        try:
            give_back(board.project, end.reason)
            board.log("stop", reason=end.reason, exit=end.exit_status, message=message)
        except OSError as error:
            warning = f"The end could not be recorded ({error.strerror}), so git may be locked"
            self.progress.say(f"{warning}: `leopold stop` unlocks it.", "yellow")
        board.folder.seal()
        if self.settings.on_stop:
            self._run_on_stop(end, message)
        return message

    def _forget_choice(self, end: RunEnd) -> None:
        """Show the whole plan again, and drop `--only` from the hints once it has served."""
        self.board.only = set()
        self.board.reroute()
        words = State(self.board.project).resume
        if end.exit_status == 0 and "--only" in words:
            place = words.index("--only")
            update_state(self.board.project, resume=words[:place] + words[place + 2 :])

    def _run_on_stop(self, end: RunEnd, message: str) -> None:
        board = self.board
        counts = Counter(board.routing.status.values())
        facts = {
            "STOP_REASON": end.reason,
            "EXIT_STATUS": end.exit_status,
            "MESSAGE": message,
            "PROJECT": board.project.root,
            "PLAN": board.path,
            "SPENT_USD": round(self.meter.spent_usd, 4),
            **{status.upper(): counts[status] for status in Status},
        }
        status = Processes().run(
            ["bash", "-c", self.settings.on_stop],
            cwd=Path(board.project.root),
            env={f"LEOPOLD_{name}": str(fact) for name, fact in facts.items()},
            timeout=_ON_STOP_LIMIT,
            output=Path(os.devnull),  # it must work on a full disk too
        )
        if status != 0:
            self.progress.say("The on_stop command failed.", "yellow")


@contextmanager
def seated_run(board: Board, settings: Settings, progress: Progress) -> Iterator[Run]:
    """A run that is the project's only one, with no process left of an earlier one."""
    require_repository(board.project.root)
    ensure_ignored(board.project)
    with take_seat(board.project), after_orphans(board.project) as witness:
        board.refresh()
        board.is_edited = False
        board.load()
        yield Run(board, settings, progress, Processes(witness))
