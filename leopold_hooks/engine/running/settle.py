"""The one way in which an item ends.

The record is written first and marked pending. All that follows from it can be done twice, so
after a crash the next run finishes it.
"""

from dataclasses import replace

from leopold_hooks.engine.running.jobs import clear_worktree, end_job
from leopold_hooks.engine.running.run import Ending, Job, Run
from leopold_hooks.engine.standing.changes import (
    keep_as_patch,
    load_changes,
    name_files,
    save_changes,
)
from leopold_hooks.git.replay import replay, stage, write_files
from leopold_hooks.git.trees import Change, capture, reverse
from leopold_hooks.graph.outcomes import matching_routes
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.plan.model import EXIT, Item, Route
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.records import Record

_SUMMARY_WIDTH = 500


def routes_taken(run: Run, item: Item, ending: Ending) -> list[Route]:
    others = {k: v for k, v in run.board.signals.items() if (item.kind, k) != ("tool", EXIT)}
    own = {key: value for key, value in ending.signals.items() if key in item.emitted_keys}
    return matching_routes(item, others | own, ok=ending.ok, blocked=ending.blocked)


def _accepted_signals(run: Run, item: Item, signals: dict[str, str]) -> dict[str, str]:
    declared = {key: value for key, value in signals.items() if key in item.emitted_keys}
    refused = dict.fromkeys(signals.keys() - declared.keys(), "the item declares no such @emit")
    refused |= run.board.bus.refusals(declared, item.index)
    for key, reason in refused.items():
        run.log("signal_refused", item=item.index, key=one_line(key, 80), reason=reason)
        run.progress.say(f"  Signal {one_line(key, 80)} is refused: {reason}.", "yellow")
    return {key: value for key, value in declared.items() if key not in refused}


def _is_set_aside(run: Run, item: Item, record: Record) -> bool:
    """Whether a failed item's edits must leave the tree, because other items go on.

    A tool's handler is the exception: what the tool left, a report or a half-migrated database,
    is what it works on. Nor do files leave while another tool is in the tree: they may be its own.
    """
    if record.state != "failed" or (record.routes and item.kind == "tool") or run.main.occupants:
        return False
    routing = run.board.routing
    return not routing.is_halted and bool(routing.next() or routing.having(Status.RUNNING))


def conclude(run: Run, item: Item, record: Record, ending: Ending, changes: list[Change]) -> None:
    """Record the outcome, test the routes once, and act on both."""
    board, top = run.board, run.main.repository.top
    signals = _accepted_signals(run, item, ending.signals)
    # A tool's routes read its own exit status, even when the bus is full.
    own_exit = {EXIT: ending.signals[EXIT]} if item.kind == "tool" and ending.signals else {}
    routes = routes_taken(run, item, replace(ending, signals=signals | own_exit))
    record = replace(
        board.ending(record, routes),
        state="done" if ending.ok else "failed",
        summary=one_line(mask_secrets(ending.summary), _SUMMARY_WIDTH),
        signals=signals,
        findings=ending.findings,
        changes=save_changes(board, top, changes),
        owed=[],
        pending=True,
    )
    board.signals |= signals
    if record.key in board.by_key:
        board.routing.settle(item.index, board.latch(item, record), signals)
    is_kept = (record.apart and not ending.ok) or (changes and _is_set_aside(run, item, record))
    if is_kept:
        record = replace(record, kept=keep_as_patch(board, top, item.index, changes))
    if ending.output is not None:
        board.folder.save_output(record.key, ending.output)
    if not ending.ok and not routes:
        board.folder.mark_output_failed(record.key, record.summary)
    _announce(run, item, board.save(record), routes)
    carry_out(run, record, changes)


def _announce(run: Run, item: Item, record: Record, routes: list[Route]) -> None:
    is_done = record.state == "done"
    facts = {"item": item.text, "index": item.index, "summary": record.summary}
    if record.signals:
        run.log("signals", item=item.index, signals=record.signals)
    for route in routes:
        edge = {"from": item.index, "to": route.target, "when": route.when}
        run.log("route", **edge, status="ok" if is_done else "fail", why=record.summary)
    if is_done:
        run.log("item_done", **facts, open_left=len(run.board.routing.having(Status.OPEN)))
    elif routes:
        run.log("item_routed", **facts, to=[route.target for route in routes])
    else:
        run.log("item_failed", **facts)
    mark, style = ("✓", "green") if is_done else ("✗", "red")
    onward = "".join(f" → {route.target} ({route.when})" for route in routes)
    run.progress.say(f"{mark} {item.index}. {record.summary or record.state}{onward}", style)


def _name_shared_files(run: Run, changes: list[Change], unstaged: list[str]) -> None:
    dirty = {change.path for change in run.main.dirty}
    deleted = [path for path, _, new in changes if path in dirty and not new]
    unstaged = [path for path in unstaged if path not in deleted]
    shared = sorted(dirty & {change.path for change in changes} - {*deleted, *unstaged})
    if deleted:
        message = "It deleted files that held your edits (see `leopold undo --list`)"
        run.progress.say(f"  {message}: {name_files(deleted)}", "yellow")
    if shared:
        message = "You had edited these too, and only the item's part is staged"
        run.progress.say(f"  {message}: {name_files(shared)}", "yellow")
    if unstaged:
        message = "These stay unstaged, because of earlier edits to them or an unfinished merge"
        run.progress.say(f"  {message}: {name_files(unstaged)}", "yellow")


def _moves(record: Record, changes: list[Change]) -> list[Change]:
    """What the main tree lacks: kept work must leave it, and other work must enter it."""
    if record.apart:
        return [] if record.kept else changes
    return reverse(changes) if record.kept else []


def carry_out(run: Run, record: Record, changes: list[Change] | None = None) -> None:
    """Bring the bus, the files, the index and the tick in line with a pending record."""
    board, repository = run.board, run.main.repository
    if changes is None:
        changes = load_changes(board, repository.top, record)
    item = board.by_key.get(record.key)
    board.bus.write(record.signals, item.index if item else 0)
    if moved := _moves(record, changes):
        if left := write_files(repository, moved):
            run.progress.say(f"  Changed meanwhile, and left alone: {name_files(left)}", "yellow")
        run.main.discount(moved)
    if record.kept:
        stage(repository, moved)  # it may have staged its edits itself
        run.progress.say(f"  Its edits are set aside. `git apply {record.kept}` brings them back.")
    elif changes and (record.state == "done" or record.routes):
        _name_shared_files(run, changes, stage(repository, changes))
    board.set_tick(record.key, done=record.state == "done")
    board.save(replace(record, pending=False, apart=record.apart and bool(record.kept)))


def _try_again(run: Run, job: Job, changes: list[Change], conflicts: list[str]) -> None:
    kept = keep_as_patch(run.board, run.main.repository.top, job.item.index, changes)
    summary = f"its changes conflict with newer work in {name_files(conflicts)}"
    run.board.save(replace(job.earlier, summary=summary, kept=kept, changes="", apart=False))
    run.board.reroute()
    run.log("merge_conflict", item=job.item.text, index=job.item.index, files=conflicts, kept=kept)
    run.progress.say(f"↻ {job.item.index}. {summary}. It is tried again; see {kept}", "yellow")


def settle(run: Run, job: Job, ending: Ending) -> None:
    repository = run.main.repository
    changes, conflicts = end_job(run, job), list[str]()
    if job.is_apart and ending.ok and changes:
        landing = replay(repository.top, changes, capture(repository).files)
        conflicts = landing.conflicts
        changes = changes if conflicts else landing.changes
    if conflicts:
        _try_again(run, job, changes, conflicts)
    else:
        if job.key not in run.board.by_key:
            run.progress.say(f"  {job.task} left the plan while it ran; nothing is ticked for it.")
        was = job.earlier
        record = Record(job.key, was.text, order=was.order, apart=job.is_apart, answers=was.answers)
        conclude(run, run.board.by_key.get(job.key, job.item), record, ending, changes)
    if job.is_apart:
        clear_worktree(run, run.board.folder.worktree(job.key))
