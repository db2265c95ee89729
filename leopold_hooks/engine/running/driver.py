"""`leopold run`: takes a plan through headless sessions and commands."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from leopold_hooks.engine.running.lifecycle import as_halt, begin, end, seated_run
from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.running.scheduler import Scheduler
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.stops import Halt
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.graph.route import Status
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client
from leopold_hooks.parsing.settings import Settings


@contextmanager
def _cancelled_by_signals(run: Run) -> Iterator[None]:
    """The run ends at a safe point. A signal that `nohup` ignores stays ignored."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda *_: run.processes.cancel()) for n in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def check_redo(board: Board, redo: Sequence[int]) -> None:
    for index in redo:
        if board.routing.status[board.item(index).index] is Status.SKIPPED:
            raise InputError(f"Item {index} was skipped. Redo the item that routed away from it.")


def _client_for(board: Board, settings: Settings, reopened: set[int]) -> Client | None:
    """A missing client is found before the run starts, and only if an item may need it."""
    routing = board.routing
    by_person = ("tool", "human") if settings.autonomy == "ask" else ("tool",)
    may_run = reopened | {item.index for item in routing.having(Status.OPEN)}
    if any(routing.items[index].kind not in by_person for index in may_run):
        return find_client(settings.harness, board.folder.project.root)
    return None


def drive(
    board: Board,
    settings: Settings,
    progress: Progress,
    *,
    fresh: bool = False,
    redo: Sequence[int] = (),
) -> Halt:
    """Run the plan until it ends or pauses, and say why it did."""
    reopened = {*redo, *board.routing.unhandled}
    if fresh or reopened:
        reopened |= {item.index for item in board.plan.items if not item.done}
    client = _client_for(board, settings, reopened)
    if client and settings.budget_usd is not None and not client.reports_cost:
        progress.say(f"{client.name} reports no cost, so the budget cannot stop it.", "yellow")
    owner = {"engine": "driver", "pid": os.getpid(), "harness": client and client.name}
    with seated_run(board, settings, progress) as run, _cancelled_by_signals(run):
        run.found_client = client
        board.is_live = True
        try:
            begin(run, dict(owner), fresh=fresh, redo=redo)
            halt = Scheduler(run).run_plan()
        except (LeopoldError, OSError) as error:
            halt = as_halt(error)
        board.is_live = False
        board.reroute()
        end(run, halt)
    return halt
