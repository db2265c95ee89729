"""The one way in which an item ends, and the way back.

The record is written first and marked pending. All that follows from it can be done twice, so
after a crash the next run finishes it.
"""

from collections.abc import Iterable
from dataclasses import replace

from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.jobs import Ending, Job, Jobs
from leopold_hooks.engine.stops import Halt, Stop
from leopold_hooks.git.moves import not_committed_since
from leopold_hooks.git.replay import stage
from leopold_hooks.git.repository import resolve
from leopold_hooks.git.safe_write import Written, take_back
from leopold_hooks.git.trees import ABSENT, Change, compose, entries_on_disk, staged_entries
from leopold_hooks.graph.outcomes import matching_routes
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.plan.model import EXIT, Item, Route
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.store.logged import masked
from leopold_hooks.store.records import ItemRecord

_SUMMARY_WIDTH = 4000


def routes_taken(board: Board, item: Item, ending: Ending) -> list[Route]:
    others = dict(board.signals)
    if item.traits.is_command:
        others.pop(EXIT, None)  # an earlier command's
    own = {key: value for key, value in ending.signals.items() if key in item.emitted_keys}
    return matching_routes(item, others | own, ok=ending.ok, blocked=ending.blocked)


def _failed(ending: Ending, why: str, paths: list[str]) -> Ending:
    """The ending of an item that reported success, and whose work has not arrived."""
    summary = f"{why}: {name_files(paths)}"
    return Ending(False, summary, ending.output, findings=ending.findings)


class Settler:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._board = jobs.board
        self._main = jobs.main
        self._saved = jobs.saved
        self._say = jobs.progress.say

    def settle(self, job: Job, ending: Ending) -> None:
        """End a job: bring its work home, record its outcome and act on that.

        Halts, with the job suspended, if its work cannot be told from the person's git.
        """
        board, jobs = self._board, self._jobs
        work = jobs.finish(job)
        if not (work.edits.is_clear or job.runs_git):
            jobs.suspend(job)
            raise self._cannot_tell(job, sorted(work.edits.unclear))
        changes, stuck = work.changes, job.unmerged_files()
        if ending.ok and stuck:
            ending = _failed(ending, "its work was left in another worktree", stuck)
        if ending.ok and job.is_in_worktree:
            landing = jobs.worktrees.landing(job.key, changes)
            if stuck := landing.stuck:
                ending = _failed(ending, "these cannot leave its worktree", stuck)
            elif landing.conflicts:
                self._try_again(job, changes, landing.conflicts)
                jobs.clear_worktree(job)
                return
            else:
                jobs.worktrees.land_nested(job.key, job.item.index, landing)
                changes = landing.changes
        head = work.now.status.head
        if job.is_in_worktree:
            head = resolve(self._main.repository.top, "HEAD") or ""
        record = replace(job.earlier, apart=job.is_in_worktree, kept="", commit="", head=head)
        if item := board.by_key.get(job.key):
            self.conclude(item, record, ending, changes)
        elif item := board.annotated(job.key):
            record = replace(record, key=board.keys[item.index], text=title(item))
            self.conclude(item, record, ending, changes)
            board.save(ItemRecord(job.key, job.earlier.text))
            board.reroute()
        else:
            self._say(f"  {job.task} left the plan while it ran; nothing is ticked for it.")
            self.conclude(job.item, record, ending, changes)
        jobs.clear_worktree(job, stays=bool(stuck))

    def _cannot_tell(self, job: Job, paths: list[str]) -> Halt:
        where = f"in {name_files(paths)}" if paths else "until the merge or rebase has ended"
        return Halt(
            Stop.GIT_MOVED,
            f"HEAD or the stash moved while {job.task} ran, and its work cannot be told from that "
            f"{where}. Nothing was staged or set aside. See `git status` and `git stash list`. "
            "If the item is done, tick it and stage its files yourself.",
        )

    def conclude(
        self, item: Item, record: ItemRecord, ending: Ending, changes: list[Change]
    ) -> None:
        """Record the outcome, test the routes once, and act on both."""
        board = self._board
        signals = self._accepted_signals(item, ending.signals)
        # A command's routes read its own exit status, even when the bus is full.
        own_exit = {EXIT: ending.signals[EXIT]} if item.traits.is_command and ending.signals else {}
        routes = routes_taken(board, item, replace(ending, signals=signals | own_exit))
        record = board.with_routes(record, routes).ended(
            ok=ending.ok,
            summary=one_line(masked(ending.summary), _SUMMARY_WIDTH),
            signals=signals,
            findings=ending.findings,
            changes=self._saved.save(changes),
        )
        board.signals |= signals
        if record.key in board.by_key:
            board.routing.settle(item.index, board.latch(item, record), signals)
        if (record.apart and not ending.ok) or (changes and self._is_set_aside(item, record)):
            self._name({"These hold your edits too, and stay as they are": record.shared})
            changes = [change for change in changes if change.path not in record.shared]
            kept = self._saved.keep_as_patch(item.index, changes)
            record = replace(record, kept=kept, changes=self._saved.save(changes), shared=[])
        if ending.output is not None:
            board.folder.save_output(record.key, ending.output)
        if not ending.ok and not routes:
            board.folder.mark_output_failed(record.key, record.summary)
        self._announce(item, board.save(record), routes)
        self._carry_out(record, changes)

    def recover(self) -> None:
        """Finish or undo what a crash left half done."""
        records = list(self._board.records.values())
        for record in records:
            if record.state == "running":
                self._jobs.collect_cut_off(record)
        for record in records:
            if record.pending:
                self._carry_out(record, self._saved.load(record))
        self._jobs.clear_old_worktrees()
        self._board.reroute()

    def reopen(self, items: Iterable[Item]) -> None:
        """Forget how the items ended. What they changed in the tree is still theirs."""
        board = self._board
        for item in items:
            record = board.record(item)
            others = (other for other in board.records.values() if other.key != record.key)
            board.bus.withdraw(record.signals.keys() - {key for r in others for key in r.signals})
            # The tick goes first: a crash in between then pauses the run, and adopts nothing.
            board.set_tick(record.key, done=False)
            board.save(record.reopened(keeps_place=self._is_built_on(record)))
        board.reroute()

    def _is_built_on(self, record: ItemRecord) -> bool:
        """Whether an item that ended later changed one of its files, so must be committed later."""
        paths = {change.path for change in self._saved.listed(record)}
        later = (other for other in self._board.uncommitted() if other.order > record.order)
        return any(change.path in paths for other in later for change in self._saved.listed(other))

    def _accepted_signals(self, item: Item, signals: dict[str, str]) -> dict[str, str]:
        declared = {key: value for key, value in signals.items() if key in item.emitted_keys}
        refused = dict.fromkeys(signals.keys() - declared.keys(), "the item declares no such @emit")
        refused |= self._board.bus.refusals(declared, item.index)
        for key, reason in refused.items():
            self._board.log("signal_refused", item=item.index, key=one_line(key, 80), reason=reason)
            self._say(f"  Signal {one_line(key, 80)} is refused: {reason}.", "yellow")
        return {key: value for key, value in declared.items() if key not in refused}

    def _is_set_aside(self, item: Item, record: ItemRecord) -> bool:
        """Whether a failed item's edits must leave the tree, because other items go on.

        A command's handler is the exception: what was left, a report or a half-migrated database,
        is what it works on. Nor do files leave while a command is in the tree: they may be its own.
        """
        is_for_handler = record.routes and item.traits.is_command
        if record.state != "failed" or is_for_handler or self._main.occupants:
            return False
        routing = self._board.routing
        return not routing.is_halted and bool(routing.next() or routing.having(Status.RUNNING))

    def _announce(self, item: Item, record: ItemRecord, routes: list[Route]) -> None:
        log, is_done = self._board.log, record.state == "done"
        facts = {
            "item": item.text,
            "index": item.index,
            "key": record.key,
            "summary": record.summary,
        }
        if record.signals:
            log("signals", item=item.index, signals=self._board.shown(record.signals))
        for route in routes:
            edge = {"from": item.index, "to": route.target, "when": route.when}
            log("route", **edge, status="ok" if is_done else "fail", why=record.summary)
        if is_done:
            log("item_done", **facts, open_left=len(self._board.routing.having(Status.OPEN)))
        elif routes:
            log("item_routed", **facts, to=[route.target for route in routes])
        else:
            log("item_failed", **facts)
        mark, style = ("✓", "green") if is_done else ("✗", "red")
        onward = "".join(f" → {route.target} ({route.when})" for route in routes)
        self._say(f"{mark} {item.index}. {record.summary or record.state}{onward}", style)

    def _carry_out(self, record: ItemRecord, changes: list[Change]) -> None:
        """Bring the bus, the files, the index and the tick in line with a pending record."""
        board, repository = self._board, self._main.repository
        item = board.by_key.get(record.key)
        index = item.index if item else 0
        board.bus.write(record.signals, index)
        if record.kept and not record.apart:
            # After a crash, the person may have committed them.
            leaving = not_committed_since(repository.top, record.head, changes)
            reason, before = f"set aside item {index}", record.staged_before
            written = take_back(repository, leaving, reason, staged_before=before, item=index)
            self._account_for(written)
        elif record.apart and not record.kept:
            written = self._jobs.worktrees.land(record.key, index, changes)
            self._account_for(written)
            if written.left_alone:
                kept = self._saved.keep_as_patch(index, changes)
                self._say(f"  The item's version is kept in {kept}.", "yellow")
        if record.kept:
            command = self._saved.apply_command(record.kept)
            self._say(f"  Its edits are set aside. `{command}` brings them back.")
        elif (changes or record.still_staged) and (record.state == "done" or record.routes):
            record = self._stage(record, changes)
        board.set_tick(record.key, done=record.state == "done")
        board.save(record.carried_out())

    def _stage(self, record: ItemRecord, changes: list[Change]) -> ItemRecord:
        """Returns the record with what the index got."""
        repository, still = self._main.repository, record.still_staged
        on_disk = entries_on_disk(repository, [*still, *record.shared])
        fresh = [change for change in changes if change.path not in still]
        since = [Change(path, entry, on_disk.get(path, ABSENT)) for path, entry in still.items()]
        unstaged = stage(repository, fresh + compose(since))
        entries = staged_entries(repository.top)
        whole = [path for path in record.shared if entries.get(path) == on_disk.get(path)]
        self._name_shared_files(changes, unstaged, whole)
        # These changes have been told from the lines that touch them.
        told_apart = {p for p, _, new in changes if p in still and new != on_disk.get(p, ABSENT)}
        return replace(
            record,
            shared=[path for path in record.shared if path not in told_apart],
            staged_as={p: entry for p, _, new in fresh if (entry := entries.get(p, ABSENT)) != new},
            staged_before={p: entry for p, entry in record.staged_before.items() if p not in still},
            still_staged={},
        )

    def _account_for(self, written: Written) -> None:
        self._main.discount(written.changes)
        notes = {
            "Changed meanwhile, and left alone": written.left_alone,
            "What a filter hid in these is only in `leopold undo --list`": written.stripped,
        }
        self._name(notes)

    def _name(self, notes: dict[str, list[str]]) -> None:
        for note, paths in notes.items():
            if paths:
                self._say(f"  {note}: {name_files(paths)}", "yellow")

    def _name_shared_files(
        self, changes: list[Change], unstaged: list[str], whole: list[str]
    ) -> None:
        dirty = {change.path for change in self._main.dirty}
        deleted = [path for path, _, new in changes if path in dirty and not new]
        unstaged = [path for path in unstaged if path not in deleted]
        shared = sorted(dirty & {change.path for change in changes} - {*deleted, *unstaged})
        whole = [path for path in shared if path in whole]
        shared = [path for path in shared if path not in whole]
        notes = {
            "It deleted files that held your edits (see `leopold undo --list`)": deleted,
            "You had edited these too, and only the item's part is staged": shared,
            "You had edited the item's own lines, so your edits are staged with it": whole,
            "These stay unstaged, because of earlier edits or an unfinished merge": unstaged,
        }
        self._name(notes)

    def _try_again(self, job: Job, changes: list[Change], conflicts: list[str]) -> None:
        board, item = self._board, job.item
        kept = self._saved.keep_as_patch(item.index, changes)
        summary = f"its changes conflict with newer work in {name_files(conflicts)}"
        board.save(job.earlier.conflicted(summary, kept))
        board.reroute()
        board.log("merge_conflict", item=item.text, index=item.index, files=conflicts, kept=kept)
        self._say(f"↻ {item.index}. {summary}. It is tried again; see {kept}", "yellow")
