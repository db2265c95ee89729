"""How a run begins and ends, in either engine."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from leopold_hooks.engine.checker.check import check_plan
from leopold_hooks.engine.nodes.checks import take_baseline
from leopold_hooks.engine.running.frontier import raise_if_unticked
from leopold_hooks.engine.running.main_tree import MainTree
from leopold_hooks.engine.running.resume import open_records, recover, reopen, retry_failures
from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.runtime.meter import Meter
from leopold_hooks.engine.runtime.processes import Processes
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.engine.standing.changes import list_changes, name_files
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.trees import capture, head_tree
from leopold_hooks.graph.report import format_findings
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.store.driver_seat import after_orphans, take_seat
from leopold_hooks.store.events import log_event
from leopold_hooks.store.journal import timestamp
from leopold_hooks.store.lock import locked_at
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored
from leopold_hooks.store.settings import misspelt_settings, read_brief
from leopold_hooks.wiring.lock import turn_off, turn_on

_ON_STOP_LIMIT = 60


def preflight(project: Project, path: str, settings: Settings) -> Board:
    """Refuses what cannot run, before anything is spent or changed."""
    board = Board(project, path, settings.on_failure)
    require_repository(project.root)
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only, so no item could be ticked. Make it writable.")
    for name in ("MISSION.md", "CHARTER.md"):
        read_brief(project, name)
    report = check_plan(path, board.text, board.plan, project)
    findings = format_findings(os.path.relpath(path), report)
    for text in filter(None, (findings.rstrip(), *misspelt_settings(project))):
        print(text, file=sys.stderr)
    if report.diagnostics:
        ensure_ignored(project)
        log_event(project, "preflight_rejected", diagnostics=[f.code for f in report.diagnostics])
        raise Halt(Stop.INVALID_PLAN, "The plan is invalid, so nothing was started.")
    return board


@contextmanager
def seated_run(board: Board, settings: Settings, progress: Progress) -> Iterator[Run]:
    """A run that is the project's only one, with no process left of an earlier one."""
    project = board.folder.project
    main = MainTree(require_repository(project.root), board.path, locked_at(project))
    ensure_ignored(project)
    with take_seat(project), after_orphans(project) as witness:
        board.refresh()
        board.is_edited = False
        board.load()
        meter = Meter(project, settings)
        yield Run(project, settings, progress, Processes(witness), meter, board=board, main=main)


def _list_dirty(run: Run) -> None:
    """The changes in the tree that no item made."""
    board, top = run.board, run.main.repository.top
    changed = run.main.work_between(head_tree(top), capture(run.main.repository).files)
    in_tree = (record for record in board.records.values() if not (record.commit or record.kept))
    by_items = {(c.path, c.new) for record in in_tree for c in list_changes(board, record)}
    run.main.dirty = {change for change in changed if (change.path, change.new) not in by_items}
    if files := sorted(change.path for change in run.main.dirty):
        run.log("dirty_at_start", files=files)
        run.progress.say(f"Your uncommitted changes stay as they are: {name_files(files)}")


def begin(
    run: Run, owner: dict[str, object], *, fresh: bool = False, redo: Sequence[int] = ()
) -> None:
    board, settings = run.board, run.settings
    turn_on(
        run.project,
        owner={**owner, "claimed_at": timestamp()},
        plan=board.folder.plan,
        settings=vars(settings),
        iteration=0,
        max_iterations=settings.max_iterations,
        budget_usd=settings.budget_usd,
        spent_usd=0,
        spent_tokens=0,
        awaiting_item=None,
        awaiting_text=None,
    )
    run.log(
        "run_start",
        plan=board.folder.plan,
        engine=owner["engine"],
        provider=owner.get("harness"),
        parallel=settings.parallel,
        review=settings.review,
    )
    recover(run)
    run.main.began = locked_at(run.project)  # what was recovered belongs to the run before
    open_records(run, fresh=fresh)
    reopen(board, [board.routing.items[index] for index in redo])
    retry_failures(board)
    raise_if_unticked(board)
    if board.routing.next():
        _list_dirty(run)
        take_baseline(run)


def as_halt(error: LeopoldError | OSError) -> Halt:
    """Any expected failure ends the run in good order. The records let the next one go on."""
    if isinstance(error, Halt):
        return error
    cause = str(error)
    if isinstance(error, OSError):
        cause = f"{error.filename or 'A file cannot be written'}: {error.strerror}"
    return Halt(
        Stop.ERROR, f"{cause.rstrip('.')}. Mend that, then `leopold run` goes on from here."
    )


def _tell_person(run: Run, halt: Halt) -> None:
    counts = Counter(run.board.routing.status.values())
    facts = {
        "STOP_REASON": halt.reason,
        "EXIT_STATUS": halt.exit_status,
        "MESSAGE": halt,
        "PROJECT": run.project.root,
        "PLAN": run.board.path,
        "SPENT_USD": round(run.meter.spent_usd, 4),
        **{status.upper(): counts[status] for status in Status},
    }
    status = Processes().run(
        ["bash", "-c", run.settings.on_stop],
        cwd=Path(run.project.root),
        env={f"LEOPOLD_{name}": str(fact) for name, fact in facts.items()},
        timeout=_ON_STOP_LIMIT,
        output=Path(os.devnull),  # it must work on a full disk too
    )
    if status != 0:
        run.progress.say("The on_stop command failed.", "yellow")


def end(run: Run, halt: Halt) -> None:
    try:
        turn_off(run.project, halt.reason)
        run.log("stop", reason=halt.reason, exit=halt.exit_status, message=str(halt))
    except OSError as error:
        message = f"The end could not be recorded ({error.strerror}), so git may still be locked"
        run.progress.say(f"{message}: `leopold stop` unlocks it.", "yellow")
    if run.settings.on_stop:
        _tell_person(run, halt)
