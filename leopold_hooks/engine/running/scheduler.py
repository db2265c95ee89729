"""Starts items as the router frees them. Items work in threads; all settling is done here."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from leopold_hooks.engine.nodes.tools import run_tool
from leopold_hooks.engine.running.frontier import follow_edits, next_item, outcome
from leopold_hooks.engine.running.jobs import start_job, suspend, works_apart
from leopold_hooks.engine.running.run import Ending, Job, Run
from leopold_hooks.engine.running.settle import settle
from leopold_hooks.engine.runtime.stops import Halt
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.state import ALLOW_PUSH, has_token
from leopold_hooks.wiring.lock import follow_push_token

_LOOK_FOR_NEW_ITEMS = 1.0  # seconds


def _perform(run: Run, job: Job) -> Ending:
    if job.item.kind == "tool":
        return run_tool(run, job)
    from leopold_hooks.engine.nodes.agents import run_agent  # slow to load, and tools do without it

    return run_agent(run, job)


def _has_tree_to_itself(job: Job) -> bool:
    return not job.is_apart and job.item.kind != "tool"


class Scheduler:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._jobs: dict[Future[Ending], Job] = {}
        self._halt: Halt | None = None
        self._may_push = False

    def run_plan(self) -> Halt:
        """After a halt nothing starts, and the items that are running come to their end."""
        with ThreadPoolExecutor(self._run.settings.parallel) as pool:
            try:
                while self._start_items(pool):
                    self._settle_next()
            except BaseException:
                self._run.processes.cancel()
                raise
        return self._halt or outcome(self._run.board)

    def _start_items(self, pool: ThreadPoolExecutor) -> bool:
        """Whether anything is running."""
        run = self._run
        try:
            while not self._halt and len(self._jobs) < run.settings.parallel:
                # `demote` must find the item either still open or recorded as running.
                with exclusive(run.project):
                    item = next_item(run)
                    if item is None or not self._has_room(item):
                        break
                    job = start_job(run, item, apart=works_apart(run, item))
                self._jobs[pool.submit(_perform, run, job)] = job
        except Halt as halt:
            self._halt = halt
        return bool(self._jobs)

    def _has_room(self, item: Item) -> bool:
        if works_apart(self._run, item):
            return True
        if item.kind == "tool":
            return not any(map(_has_tree_to_itself, self._jobs.values()))
        return not self._run.main.occupants

    def _settle_next(self) -> None:
        # No other item's work may land in the main tree while a gate looks at it.
        alone = [future for future, job in self._jobs.items() if _has_tree_to_itself(job)]
        finished, _ = wait(alone or self._jobs, _LOOK_FOR_NEW_ITEMS, FIRST_COMPLETED)
        self._follow_push_token()
        if not finished:
            return
        future = min(finished, key=lambda future: self._jobs[future].item.index)
        run, job = self._run, self._jobs.pop(future)
        try:
            follow_edits(run)
        except Halt as halt:
            self._halt = self._halt or halt
        try:
            settle(run, job, future.result())
        except Halt as halt:
            self._halt = self._halt or halt
            suspend(run, job, halt)
        self._move_starting_points()

    def _follow_push_token(self) -> None:
        """The person may have touched the token by hand."""
        if self._may_push != has_token(self._run.project, ALLOW_PUSH):
            self._may_push = not self._may_push
            follow_push_token(self._run.project)

    def _move_starting_points(self) -> None:
        """After a crash, a tool that is still running must not be given what others changed."""
        board, files = self._run.board, self._run.main.moment.files
        for job in self._jobs.values():
            if not job.is_apart and board.records[job.key].before != files:
                board.save(replace(board.records[job.key], before=files))
