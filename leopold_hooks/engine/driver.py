"""`leopold run`: starts items as the router frees them, in headless sessions and commands.

Items work in threads. The main thread alone starts and settles them.
"""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.exchange import Exchange
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.processes import Processes, kept_awake
from leopold_hooks.engine.review import Reviewer, judging_session
from leopold_hooks.engine.run import Run, follow_edits, seated_run
from leopold_hooks.engine.session import Launcher, Session, SessionError
from leopold_hooks.engine.stops import Halt, RunEnd, end_after
from leopold_hooks.engine.tools import run_tool
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.snapshot.missed import MissedNews
from leopold_hooks.graph.route import Status
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client, Request
from leopold_hooks.lock import follow_push_token, refuse_if_in_session
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.progress import Progress
from leopold_hooks.store.activity import ActivityLog
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import ALLOW_PUSH, DRIVER, State, has_token

if TYPE_CHECKING:
    from leopold_hooks.store.state import Owner

_LOOK_FOR_NEW_ITEMS = 1.0  # seconds


def _set_up_worktree(run: Run, job: Job) -> Ending | None:
    """Run `worktree_setup`, and return the item's ending if that fails."""
    launcher, log = run.launcher, run.board.folder.log_path(job.key, "setup")
    launcher.progress.show(job.task, "worktree_setup")
    command = launcher.settings.worktree_setup
    if run.jobs.set_up(job, lambda: launcher.shell(command, job.cwd, log) == 0):
        return None
    output = read_excerpt(log, 2000)
    return Ending(ok=False, summary=f"worktree_setup failed: {output}", output=output)


def _attempt(launcher: Launcher, job: Job, exchange: Exchange, activity: ActivityLog) -> Ending:
    """Take an agent item through one fresh session."""
    step: str | Ending = exchange.open()
    traits, settings = job.item.traits, launcher.settings
    if traits.may_edit:
        level = exchange.effort.level
        request = Request(
            "", job.cwd, "write", model=settings.model, effort=level, env=job.variables
        )
        session = Session(launcher, job.task, request, activity)
    else:
        session = judging_session(launcher, job, traits.access, exchange.effort, activity)
    try:
        while isinstance(step, str):
            launcher.progress.show(job.task, f"{launcher.client().name} is working")
            step = exchange.hear(session.say(step))
    except SessionError as error:
        return exchange.end(str(error))
    return step


def perform(run: Run, job: Job) -> Ending:
    """Do an item's work, with all its attempts. Nothing is settled."""
    board, launcher, settings = run.board, run.launcher, run.settings
    if job.item.traits.is_command:
        return run_tool(board, launcher, job)
    needs_set_up = job.is_in_worktree and settings.worktree_setup
    if needs_set_up and (failure := _set_up_worktree(run, job)):
        return failure
    reviewer = Reviewer(board, launcher, job) if settings.review else None
    exchange = Exchange(run, job, reviewer=reviewer)
    activity = ActivityLog(board.folder, job.item.index, job.key)
    while exchange.retries(ending := _attempt(launcher, job, exchange, activity)):
        pass
    return ending


def _has_tree_to_itself(job: Job) -> bool:
    return not (job.is_in_worktree or job.item.traits.is_command)


class Scheduler:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._board = run.board
        self._jobs: dict[Future[Ending], Job] = {}
        self._end: RunEnd | None = None
        self._may_push = False
        began = State(self._board.project).started_at
        self._missed = MissedNews(run.jobs.main.repository.common_dir, began)

    def run_plan(self) -> RunEnd:
        """Run until nothing can start. After a halt, the running items come to their end."""
        with ThreadPoolExecutor(self._run.settings.parallel) as pool:
            try:
                while self._start_items(pool):
                    self._settle_next()
            except BaseException:
                self._run.launcher.processes.cancel()
                raise
        return self._end or self._run.outcome()

    def _start_items(self, pool: ThreadPoolExecutor) -> bool:
        """Start what there is room for, and say whether anything is running."""
        run = self._run
        try:
            while not self._end and len(self._jobs) < run.settings.parallel:
                # `demote` must find the item either still open or recorded as running.
                with exclusive(self._board.project):
                    if (item := run.next_item()) is None:
                        break
                    in_worktree = run.settings.parallel > 1 and run.jobs.prepare_worktree(item)
                    if not (in_worktree or self._has_room_in_main_tree(item)):
                        break
                    job = run.jobs.start(item, in_worktree=in_worktree)
                self._jobs[pool.submit(perform, run, job)] = job
        except Halt as halt:
            self._end = halt.end
        return bool(self._jobs)

    def _has_room_in_main_tree(self, item: Item) -> bool:
        if item.traits.is_command:
            return not any(map(_has_tree_to_itself, self._jobs.values()))
        return not self._run.jobs.main.occupants

    def _settle_next(self) -> None:
        # No other item's work may land in the main tree while a gate looks at it.
        alone = [future for future, job in self._jobs.items() if _has_tree_to_itself(job)]
        finished, _ = wait(alone or self._jobs, _LOOK_FOR_NEW_ITEMS, FIRST_COMPLETED)
        self._follow_push_token()
        for missed in self._missed.fresh():
            self._run.progress.say(str(missed), "yellow")
        if not finished:
            return
        future = min(finished, key=lambda future: self._jobs[future].item.index)
        job = self._jobs.pop(future)
        try:
            follow_edits(self._board)
        except Halt as halt:
            self._end = self._end or halt.end
        try:
            self._run.settler.settle(job, future.result())
        except Halt as halt:
            self._end = self._end or halt.end
            self._run.jobs.suspend(job, halt.question)
        self._run.jobs.move_starting_points(self._jobs.values())

    def _follow_push_token(self) -> None:
        """Follow the token, which the person may have touched by hand."""
        if self._may_push != has_token(self._board.project, ALLOW_PUSH):
            self._may_push = not self._may_push
            follow_push_token(self._board.project)


@contextmanager
def _cancelled_by_signals(processes: Processes) -> Iterator[None]:
    """End the run at a safe point. A signal that `nohup` ignores stays ignored."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda *_: processes.cancel()) for n in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def check_redo(board: Board, redo: Sequence[int]) -> None:
    for index in redo:
        if board.routing.status[index] is Status.SKIPPED and index not in board.left_out:
            raise InputError(f"Item {index} was skipped. Redo the item that routed away from it.")


def choose(board: Board, items: Sequence[Item]) -> None:
    """Leave all other items out of the run."""
    chosen, routing = {item.index for item in items}, board.routing
    for item in items if board.tasks.shape == "box" else ():
        needed = {
            *item.after,
            *(n for key in routing.missing_keys(item) for n in routing.emitters[key]),
        }
        unmet = [
            n
            for n in sorted(needed - chosen)
            if routing.status[n] is Status.OPEN or n in routing.unhandled
        ]
        if unmet and not item.done:
            raise InputError(f"Item {item.index} waits for item {unmet[0]}. Choose that too.")
    board.only = {board.keys[item.index] for item in items}
    board.reroute()


def _needs_client(board: Board, settings: Settings, reopens: bool, redo: Sequence[int]) -> bool:
    may_run = [*board.routing.having(Status.OPEN), *map(board.item, redo)]
    if reopens or board.routing.unhandled:
        may_run += [item for item in board.items if not item.done]
    return not all(
        item.traits.is_command or (item.traits.asks_person and settings.autonomy == "ask")
        for item in may_run
    )


def drive(
    board: Board,
    settings: Settings,
    progress: Progress,
    *,
    flags: Sequence[str] = (),
    fresh: bool = False,
    redo: Sequence[int] = (),
    client: Client | None = None,
) -> tuple[RunEnd, str]:
    """Run the plan until it ends or pauses. Returns why it did, and the words for the person.

    `flags` are those that the command to resume it must repeat.
    """
    if client is None and _needs_client(board, settings, fresh or bool(redo), redo):
        refuse_if_in_session(board.project)  # which matters more than a missing client
        client = find_client(settings.harness, board.project.root)

    def work(run: Run, owner: "Owner") -> RunEnd:
        run.begin(owner, ["run", *flags], fresh=fresh, redo=redo)
        return Scheduler(run).run_plan()

    return conduct(board, settings, progress, client, work)


def conduct(
    board: Board,
    settings: Settings,
    progress: Progress,
    client: Client | None,
    work: Callable[[Run, "Owner"], RunEnd],
) -> tuple[RunEnd, str]:
    """Do `work` as the project's one driver, and end in good order whatever becomes of it."""
    refuse_if_in_session(board.project)
    if client and settings.review_harness:
        find_client(settings.review_harness, board.project.root)  # before any work is paid for
    if client and settings.budget_usd is not None and not client.reports_cost:
        progress.say(f"{client.name} reports no cost, so only budget_tokens stops it.", "yellow")
    harness = client.name if client else None
    with (
        seated_run(board, settings, progress) as run,
        kept_awake(),
        _cancelled_by_signals(run.launcher.processes),
    ):
        run.launcher.found_client = client
        board.is_live = True
        try:
            owner: Owner = {"engine": DRIVER, "pid": os.getpid(), "harness": harness}
            end = work(run, owner)
        except (LeopoldError, OSError) as error:
            end = end_after(error)
        board.is_live = False
        board.reroute()
        return end, run.end(end)
