"""Gives an item a place to work, and takes stock of that place when the item stops."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.work_tree import MainTree, SavedChanges
from leopold_hooks.git.replay import replay, stage
from leopold_hooks.git.repository import Repository, find_repository, resolve
from leopold_hooks.git.safe_write import write_files
from leopold_hooks.git.trees import ABSENT, Change, Moment, capture, compose, entries_of, reverse
from leopold_hooks.git.worktrees import add_worktree, remove_worktree
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import name_files
from leopold_hooks.progress import Progress
from leopold_hooks.store.records import ItemRecord
from leopold_hooks.store.state import ALLOWS_VARIABLE, ITEM_VARIABLE


@dataclass
class Job:
    """An item at work. `item` is as it was at the start; `key` follows it through edits."""

    item: Item
    #: What an earlier run left: its answer from the person, its failure, its kept patch.
    earlier: ItemRecord
    main: MainTree
    repository: Repository  # the main tree's, or that of a worktree of its own
    cwd: Path
    #: The tree from which it started, and what it had changed in the main tree before that.
    before: str
    carried: list[Change] = field(default_factory=list)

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
        return self.repository is not self.main.repository

    def changes(self) -> list[Change]:
        """What the item has changed so far."""
        now = capture(self.repository).files
        return compose(self.carried, self.main.work_between(self.before, now))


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

    def can_have_worktree(self, item: Item) -> bool:
        """An item that has begun in the main tree stays there. A worktree needs a commit."""
        record = self.board.record(item)
        has_begun_here = record.changes and not record.apart
        has_commit = resolve(self.main.repository.top, "HEAD") is not None
        return item.traits.is_work and not has_begun_here and has_commit

    def start(self, item: Item, *, in_worktree: bool = False) -> Job:
        board, repository = self.board, self.main.repository
        earlier = board.record(item)
        self.progress.say(f"▸ {item.index}. {title(item)}", "bold")
        # A gate answers for this try alone, since what changed before may be the person's.
        begun = self.saved.load(earlier) if item.traits.may_edit else []
        if begun and not earlier.apart:
            begun = self._still_in_tree(begun)
            stage(repository, reverse(begun))  # if it was staged, it is unfinished again
        if in_worktree:
            before = capture(repository).files
            repository = add_worktree(repository, board.folder.worktree(earlier.key), before)
            board.log("worktree_created", item=item.index, path=repository.top)
        else:
            before = self.main.enter()
        job = Job(item, earlier, self.main, repository, self._folder_in(repository), before)
        job.cwd.mkdir(parents=True, exist_ok=True)
        if earlier.apart:
            _carry_in(job, begun)
        else:
            job.carried = begun
        board.save(job.earlier.started(before, self.saved.save(job.carried), apart=in_worktree))
        board.routing.start(item.index)
        self.progress.show(job.task, "running")
        return job

    def take_up(self, item: Item, staged: str | None) -> Job:
        """The job of an item that another process started in the main tree."""
        record, repository = self.board.record(item), self.main.repository
        self.main.enter(Moment(record.before, staged))
        cwd, carried = self._folder_in(repository), self.saved.load(record)
        return Job(item, record.put_down(), self.main, repository, cwd, record.before, carried)

    def finish(self, job: Job) -> list[Change]:
        """Take the item out of its place, and return all that it changed."""
        self.progress.show(job.task, None)
        if job.is_in_worktree:
            return job.changes()
        return compose(job.carried, self.main.leave(may_stage=job.item.traits.is_command))

    def suspend(self, job: Job, question: str = "") -> None:
        """Leave the item open with its work. With a question for the person, stage that work."""
        repository, changes, is_apart = self.main.repository, self.finish(job), job.is_in_worktree
        if question and is_apart:
            landing = replay(repository.top, changes, capture(repository).files)
            if not landing.conflicts:
                changes, is_apart = landing.changes, False
                write_files(repository, changes, f"bring in {job.task}", item=job.item.index)
                self.main.discount(changes)
        if question and not is_apart:
            stage(repository, changes)
        self._save_unfinished(replace(job.earlier.put_down(question), apart=is_apart), changes)
        self.board.reroute()
        if job.is_in_worktree:
            self.clear_worktree(self.board.folder.worktree(job.key))

    def collect_cut_off(self, record: ItemRecord) -> None:
        """Keep what an item changed until a crash as its own, so that it goes on from there."""
        board, place, top = self.board, self.main.repository, self.main.repository.top
        if record.apart and ((folder := board.folder.worktree(record.key)) / ".git").exists():
            place = find_repository(str(folder)) or place
        has_trace = resolve(top, f"{record.before}^{{tree}}") and record.apart == (place.top != top)
        since = self.main.work_between(record.before, capture(place).files) if has_trace else []
        changes = compose(self.saved.load(record), since)
        if item := board.by_key.get(record.key):
            board.log("item_cut_off", item=item.text, index=item.index)
            message = f"Item {item.index} was cut off."
            if changes:
                message += f" It keeps its changes to {name_files([c.path for c in changes])}."
            self.progress.say(message, "yellow")
        self._save_unfinished(record.put_down(), changes)

    def clear_worktree(self, folder: Path) -> None:
        remove_worktree(self.main.repository, folder)
        self.board.log("worktree_removed", path=str(folder))

    def _folder_in(self, repository: Repository) -> Path:
        """The project's folder in a work tree, since it need not be the repository's root."""
        inside = os.path.relpath(self.board.project.root, self.main.repository.top)
        return Path(repository.top, inside)

    def _still_in_tree(self, changes: list[Change]) -> list[Change]:
        """The changes without those that the person has taken back or stashed."""
        repository = self.main.repository
        entries = entries_of(repository.top, capture(repository).files)
        return [change for change in changes if entries.get(change.path, ABSENT) != change.old]

    def _save_unfinished(self, record: ItemRecord, changes: list[Change]) -> None:
        """Work from a worktree also becomes a patch, since the item may never be taken up again."""
        if record.apart and changes:
            item = self.board.by_key.get(record.key)
            kept = self.saved.keep_as_patch(item.index if item else 0, changes)
            record = replace(record, kept=kept)
            self.progress.say(f"  The work so far is kept in {kept}.")
        elif changes:
            record = replace(record, kept="")  # these are in the tree, unlike an earlier attempt's
        self.board.save(replace(record, changes=self.saved.save(changes)))


def _carry_in(job: Job, changes: list[Change]) -> None:
    """Bring in what the item did in a worktree that is gone, if it still fits."""
    if changes and not replay(job.repository.top, changes, job.before).conflicts:
        write_files(job.repository, changes, f"take up {job.task}", item=job.item.index)
        job.earlier = replace(job.earlier, kept="")
