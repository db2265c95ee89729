"""Gives an item a place to work, and takes stock of that place when the item stops."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.work_tree import MainTree, SavedChanges, Work, WorkTree
from leopold_hooks.engine.worktrees import Worktrees
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.left_out import LeftOut
from leopold_hooks.git.moves import not_committed_since
from leopold_hooks.git.replay import followed_by, stage, unstage
from leopold_hooks.git.repository import Repository, resolve
from leopold_hooks.git.safe_write import fit, write_files
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    Moment,
    changes_between,
    entries_of,
    entries_on_disk,
    head_tree,
    is_gitlink,
    reverse,
    staged_tree,
    tree_with,
    worktrees_inside,
)
from leopold_hooks.git.worktrees import unmerged_work
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.progress import Progress
from leopold_hooks.store.records import ItemRecord, fixes_key
from leopold_hooks.store.state import ALLOWS_VARIABLE, ITEM_VARIABLE

CUT_SHORT = "It was cut short."


@dataclass
class Job:
    """An item at work. `item` is as it was at the start; `key` follows it through edits."""

    item: Item
    #: What an earlier run left: its answer from the person, its failure, its kept patch.
    earlier: ItemRecord
    main: MainTree
    place: WorkTree  # the main tree, or a worktree of its own
    cwd: Path
    #: How its place was at the start, and what it had changed in the main tree before that.
    start: Moment
    carried: list[Change] = field(default_factory=list)
    #: Set once it has left its place.
    work: Work | None = None

    @property
    def repository(self) -> Repository:
        return self.place.repository

    @property
    def before(self) -> str:
        """The tree from which it started."""
        return self.start.files

    @property
    def key(self) -> str:
        return self.earlier.key

    @property
    def task(self) -> str:
        return f"item {self.item.index}"

    @property
    def variables(self) -> dict[str, str]:
        """What tells our hooks, in the item's sessions, which item they serve."""
        return {
            ITEM_VARIABLE: f"{self.item.index}:{self.key}",
            ALLOWS_VARIABLE: "\n".join(self.item.allows),
        }

    @property
    def is_in_worktree(self) -> bool:
        return self.place is not self.main

    @property
    def runs_git(self) -> bool:
        """Whether it is a command that names git, so that what git did is no surprise."""
        return bool(re.search(r"\bgit\b", self.item.command or ""))

    def changes(self, *, with_commits: bool = False) -> list[Change]:
        """What the item has changed so far. `with_commits` is for one that may have committed."""
        start = replace(self.start, refs=None) if with_commits else self.start
        return self.with_carried(self.place.work_since(start)).changes

    def with_carried(self, work: Work) -> Work:
        """The work together with that of earlier tries, as far as git has not taken that up."""
        top, carried = self.repository.top, self.carried
        if work.edits.moved and self.start.refs:
            work.edits.unclear.update(work.edits.stashed.intersection(c.path for c in carried))
            carried = not_committed_since(top, self.start.refs.head, carried)
            carried = _still_in_files(self.repository, carried)
        return replace(work, changes=followed_by(top, carried, work.changes))

    def unmerged_files(self) -> list[str]:
        """What a subagent has changed in a worktree of its own, and the item's place lacks."""
        names = set(worktrees_inside(self.repository)).difference(self.start.nested)
        if self.runs_git or not names:
            return []
        work = self.work or self.with_carried(self.place.work_since(self.start))
        top, edited = self.repository.top, {change.path for change in work.changes}
        return [
            p for name in sorted(names) for p in unmerged_work(top, name, work.now.files, edited)
        ]


@dataclass(frozen=True)
class Ending:
    """How an item came out. A command's output is on disk already, so its `output` is None."""

    ok: bool
    summary: str
    output: str | None = None
    signals: dict[str, str] = field(default_factory=dict)
    blocked: bool = False
    findings: list[str] = field(default_factory=list)


class Jobs:
    def __init__(self, board: Board, main: MainTree, progress: Progress) -> None:
        self.board = board
        self.main = main
        self.progress = progress
        self.saved = SavedChanges(board.folder, main.repository.top)
        self.worktrees = Worktrees(board, main, progress)

    def list_dirty(self) -> None:
        """Name the changes in the tree that no item made."""
        main, records = self.main, self.board.records.values()
        changed = main.uncommitted(head_tree(main.repository.top))
        in_tree = (record for record in records if not (record.commit or record.kept))
        by_items = {(c.path, c.new) for record in in_tree for c in self.saved.listed(record)}
        main.dirty = {change for change in changed if (change.path, change.new) not in by_items}
        if {change.path for change in main.dirty} & {path for path, _ in by_items}:
            together = {(c.path, c.new) for c in self.saved.added_up(self.board.uncommitted())}
            main.dirty = {c for c in main.dirty if (c.path, c.new) not in together}
        if files := sorted(change.path for change in main.dirty):
            self.board.log("dirty_at_start", files=files)
            self.progress.say(f"Your uncommitted changes stay as they are: {name_files(files)}")

    def prepare_worktree(self, item: Item) -> bool:
        """Make the item a worktree, if it can have one. One that has begun here stays here."""
        record = self.board.record(item)
        has_begun_here = record.changes and not record.apart
        is_free = item.traits.is_work and not has_begun_here
        return is_free and self.worktrees.create(record.key, item.index)

    def start(self, item: Item, *, in_worktree: bool = False) -> Job:
        board, repository = self.board, self.main.repository
        earlier = board.record(item)
        self.progress.say(f"▸ {item.index}. {title(item)}", "bold")
        # A gate answers for this try alone, since what changed before may be the person's.
        begun = self.saved.load(earlier) if item.traits.may_edit else []
        shared: list[str] = []
        if begun and not earlier.apart:
            begun = not_committed_since(repository.top, earlier.head, begun)
            begun = _still_in_files(repository, begun)
            inseparable = {*earlier.shared, *fit(repository, reverse(begun)).conflicts}
            shared = [change.path for change in begun if change.path in inseparable]
            stuck = unstage(repository, begun, earlier.staged_before)  # it is unfinished again
            on_disk = entries_on_disk(repository, stuck)
            still_staged = {path: on_disk.get(path, ABSENT) for path in stuck}
            earlier = replace(earlier, still_staged=still_staged | earlier.still_staged)
        earlier = replace(earlier, shared=shared)
        place = self.worktrees.place(earlier.key) if in_worktree else self.main
        if place is None:
            raise LeopoldError(f"The worktree of item {item.index} has been removed.")
        if in_worktree:
            start = place.look()
            self.worktrees.note_start(earlier.key, start.files)
        else:
            start = self.main.enter(own=[change.path for change in begun])
            start = replace(start, nested=[p for p in start.nested if p not in earlier.nested])
        job = Job(item, earlier, self.main, place, self._folder_in(place.repository), start)
        job.cwd.mkdir(parents=True, exist_ok=True)
        if earlier.apart:
            _carry_in(job, begun)
        else:
            job.carried = begun
        record = job.earlier.started(start.files, self.saved.save(job.carried), apart=in_worktree)
        board.save(replace(record, start=start.facts()))
        board.routing.start(item.index)
        self.progress.show(job.task, "running")
        return job

    def set_up(self, job: Job, command: Callable[[], bool]) -> bool:
        """Run a command in the job's worktree. What it leaves there is not the item's work."""
        top, before = job.repository.top, job.place.look()
        if not command():
            return False
        now = job.place.look()
        made = changes_between(top, before.files, now.files)
        job.start = replace(now, files=tree_with(top, job.before, made))
        ignored = dict.fromkeys(now.status.ignored, "")
        job.place.left_out = LeftOut(top, job.place.left_out.stamps | ignored)
        self.worktrees.note_start(job.key, job.before)
        self._store_start(job.key, job.start)
        return True

    def move_starting_points(self, jobs: Iterable[Job]) -> None:
        """See to it that, after a crash, a running command is not given what others changed."""
        for job in jobs:
            if not job.is_in_worktree:
                self._store_start(job.key, self.main.moment)

    def _store_start(self, key: str, start: Moment) -> None:
        record = self.board.records[key]
        if (moved := replace(record, before=start.files, start=start.facts())) != record:
            self.board.save(moved)

    def take_up(self, item: Item, staged: str | None) -> Job:
        """The job of an item that another process started in the main tree."""
        record, main = self.board.record(item), self.main
        start = main.enter(Moment.from_facts(record.before, record.start or {"staged": staged}))
        cwd, carried = self._folder_in(main.repository), self.saved.load(record)
        return Job(item, record.put_down(), main, main, cwd, start, carried)

    def finish(self, job: Job) -> Work:
        """Take the item out of its place, and return all that it changed."""
        if job.work is None:
            self.progress.show(job.task, None)
            if job.is_in_worktree:
                work = job.place.work_since(job.start)
            else:
                work = self.main.leave(may_stage=job.item.traits.is_command)
                job.earlier = _with_nested(job.earlier, job.start, work)
            job.work = job.with_carried(work)
            job.earlier = self._with_index(job.earlier, job.start, job.work.changes, job.place)
            self._tell(job.key, job.item.index, job.work, is_apart=job.is_in_worktree)
        return job.work

    def _with_index(
        self, record: ItemRecord, start: Moment, changes: list[Change], place: WorkTree
    ) -> ItemRecord:
        """Note where the main tree's index was without the state that the changes began from."""
        main = self.main.repository
        tree = start.staged if place is self.main else staged_tree(main)
        if not (tree and changes):
            return record
        entries = entries_of(main.top, tree)
        had = {p: entry for p, old, _ in changes if (entry := entries.get(p, ABSENT)) != old}
        return replace(record, staged_before=had)

    def _tell(self, key: str, index: int, work: Work, *, is_apart: bool) -> None:
        """Name what happened during the item, and is not taken as its work."""
        say = self.progress.say
        for stash, message in work.edits.stashes.items():
            self.board.log("stash_left", index=index, key=key, stash=stash, message=message)
            say(f"  A stash was left while item {index} ran: {one_line(message, 100)}", "yellow")
        notes = {
            "git": ("Git changed these meanwhile, and that is not the item's work", work.by_git),
            "unclear": ("Git and an edit both changed these", sorted(work.edits.unclear)),
            "ignored": ("These are ignored, large or caches, and stay unstaged", work.withheld),
            "repository": ("These are repositories of their own, and stay unstaged", work.nested),
        }
        if work.restaged:
            say(f"  Unstaged meanwhile, and staged again: {name_files(work.restaged)}", "yellow")
        for why, (note, paths) in notes.items():
            if paths and not (is_apart and why in ("ignored", "repository")):
                self.board.log("left_out", index=index, key=key, why=why, files=paths[:100])
                say(f"  {note}: {name_files(paths)}", "yellow")

    def suspend(self, job: Job, question: str = "") -> None:
        """Leave the item open with its work. With a question for the person, stage that work."""
        if self.board.records[job.key].state != "running":
            return
        changes, is_apart = self.finish(job).changes, job.is_in_worktree
        if question and is_apart:
            landing = self.worktrees.landing(job.key, changes)
            if not (landing.conflicts or landing.stuck):
                changes, is_apart = landing.changes, False
                self.worktrees.land_nested(job.key, job.item.index, landing)
                self.main.discount(self.worktrees.land(job.key, job.item.index, changes).changes)
        if question and not is_apart:
            stage(self.main.repository, changes)
        self._save_unfinished(replace(job.earlier.put_down(question), apart=is_apart), changes)
        self.board.reroute()
        self.clear_worktree(job)

    def collect_cut_off(self, record: ItemRecord) -> None:
        """Keep what an item changed until a crash as its own, so that it goes on from there."""
        board, top = self.board, self.main.repository.top
        place = self.worktrees.place(record.key) if record.apart else self.main
        item, changes = board.by_key.get(record.key), self.saved.load(record)
        start = Moment.from_facts(record.before, record.start)
        if start.refs and not record.apart:
            changes = not_committed_since(top, start.refs.head, changes)
        if place and resolve(top, f"{record.before}^{{tree}}"):
            work = place.work_since(start)
            changes = followed_by(top, changes, work.changes)
            if not record.apart:
                self.main.tidy_index(start, work, may_stage=True)
                record = _with_nested(record, start, work)
            record = self._with_index(record, start, changes, place)
            self._tell(record.key, item.index if item else 0, work, is_apart=record.apart)
        if item:
            board.log("item_cut_off", item=item.text, index=item.index)
            message = f"Item {item.index} was cut off."
            if changes:
                message += f" It keeps its changes to {name_files([c.path for c in changes])}."
            self.progress.say(message, "yellow")
            if changes and record.note and item.traits.judges_diff:  # in `leopold revise`
                self.keep_fixes(record, changes, CUT_SHORT)
                changes = []
        self._save_unfinished(record.put_down(), changes)

    def keep_fixes(self, judge: ItemRecord, changes: list[Change], summary: str) -> None:
        """A judge may change nothing, so what is mended for it has a record of its own."""
        board, repository, key = self.board, self.main.repository, fixes_key(judge.key)
        stage(repository, changes)
        fixes = board.records.get(key)
        if fixes is None or fixes.kept or fixes.commit:
            head = resolve(repository.top, "HEAD") or ""
            fixes = ItemRecord(key, f"Mend the findings of {judge.text}", head=head)
        changes = followed_by(repository.top, self.saved.load(fixes), changes)
        fixes = fixes.mended(summary, judge.subject, self.saved.save(changes))
        board.save(board.with_routes(fixes, []))

    def clear_worktree(self, job: Job, *, stays: bool = False) -> None:
        if job.is_in_worktree:
            folder, saved = self.board.folder.worktree(job.key), self.finish(job).changes
            self.worktrees.clear(folder, job.item.index, saved, stays=stays)

    def clear_old_worktrees(self) -> None:
        """Those that a crash left, once their items' changes are collected."""
        board = self.board
        keys = {board.folder.worktree(key): key for key in board.records}
        for folder in board.folder.worktrees():
            key = keys.get(folder, "")
            saved = self.saved.listed(board.records[key]) if key else []
            index = board.by_key[key].index if key in board.by_key else 0
            self.worktrees.clear(folder, index, saved)

    def _folder_in(self, repository: Repository) -> Path:
        """The project's folder in a work tree, since it need not be the repository's root."""
        inside = os.path.relpath(self.board.project.root, self.main.repository.top)
        return Path(repository.top, inside)

    def _save_unfinished(self, record: ItemRecord, changes: list[Change]) -> None:
        """Work from a worktree also becomes a patch, since the item may never be taken up again."""
        if record.apart and changes:
            item = self.board.by_key.get(record.key)
            kept = self.saved.keep_as_patch(item.index if item else 0, changes)
            record = replace(record, kept=kept)
            self.progress.say(f"  The work so far is kept in {kept}.")
        elif changes:
            record = replace(record, kept="")  # these are in the tree, unlike an earlier attempt's
        head = resolve(self.main.repository.top, "HEAD") or ""
        self.board.save(replace(record, changes=self.saved.save(changes), head=head))


def _with_nested(record: ItemRecord, start: Moment, work: Work) -> ItemRecord:
    """The next try answers for the work in these too."""
    return replace(record, nested=[path for path in work.now.nested if path not in start.nested])


def _still_in_files(repository: Repository, changes: list[Change]) -> list[Change]:
    """The changes without those that the person has taken back or stashed."""
    entries = entries_on_disk(repository, [change.path for change in changes])
    return [c for c in changes if is_gitlink(c) or entries.get(c.path, ABSENT) != c.old]


def _carry_in(job: Job, changes: list[Change]) -> None:
    """Bring in what the item did in a worktree that is gone, if it still fits."""
    if changes and not fit(job.repository, changes).conflicts:
        write_files(job.repository, changes, f"take up {job.task}", item=job.item.index)
        job.earlier = replace(job.earlier, kept="")
