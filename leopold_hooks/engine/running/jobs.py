"""Starts an item in its work tree, and puts one down that cannot go on for now."""

from dataclasses import replace
from pathlib import Path

from leopold_hooks.engine.running.run import READ_ONLY, Job, Run
from leopold_hooks.engine.runtime.stops import Halt
from leopold_hooks.engine.standing.board import title
from leopold_hooks.engine.standing.changes import keep_as_patch, load_changes, save_changes
from leopold_hooks.git.replay import replay, stage, write_files
from leopold_hooks.git.repository import resolve
from leopold_hooks.git.trees import ABSENT, Change, capture, compose, entries_of, reverse
from leopold_hooks.git.worktrees import add_worktree, remove_worktree
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.records import Record


def works_apart(run: Run, item: Item) -> bool:
    """An item that has begun in the main tree stays there. A worktree needs a commit."""
    record = run.board.record(item)
    has_begun_here = record.changes and not record.apart
    return (
        run.settings.parallel > 1
        and item.kind == "work"
        and not has_begun_here
        and resolve(run.main.repository.top, "HEAD") is not None
    )


def _carry_in(job: Job, changes: list[Change]) -> None:
    """Bring in what the item did in a worktree that is gone, if it still fits."""
    if changes and not replay(job.repository.top, changes, job.before).conflicts:
        write_files(job.repository, changes)
        job.earlier = replace(job.earlier, kept="")


def _still_in_tree(run: Run, changes: list[Change]) -> list[Change]:
    """Without those that the person has taken back or stashed."""
    repository = run.main.repository
    entries = entries_of(repository.top, capture(repository).files)
    return [change for change in changes if entries.get(change.path, ABSENT) != change.old]


def start_job(run: Run, item: Item, *, apart: bool = False) -> Job:
    board, repository = run.board, run.main.repository
    earlier = board.record(item)
    run.progress.say(f"▸ {item.index}. {title(item)}", "bold")
    # A gate answers for this try alone, since what changed before may be the person's.
    begun = [] if item.kind in READ_ONLY else load_changes(board, repository.top, earlier)
    if begun and not earlier.apart:
        begun = _still_in_tree(run, begun)
        stage(repository, reverse(begun))  # if it was staged, it is unfinished again
    if apart:
        before = capture(repository).files
        repository = add_worktree(repository, board.folder.worktree(earlier.key), before)
        run.log("worktree_created", item=item.index, path=repository.top)
    else:
        before = run.main.enter()
    job = Job(item, earlier.key, earlier, apart, repository, run.folder_in(repository), before)
    job.cwd.mkdir(parents=True, exist_ok=True)
    if earlier.apart:
        _carry_in(job, begun)
    else:
        job.carried = begun
    changes = save_changes(board, repository.top, job.carried)
    board.save(replace(job.earlier, state="running", before=before, apart=apart, changes=changes))
    board.routing.start(item.index)
    run.progress.show(job.task, "running")
    return job


def end_job(run: Run, job: Job) -> list[Change]:
    """All that the item changed."""
    run.progress.show(job.task, None)
    if job.is_apart:
        return run.changes_of(job)
    return compose(job.carried, run.main.leave(may_stage=job.item.kind == "tool"))


def clear_worktree(run: Run, folder: Path) -> None:
    remove_worktree(run.main.repository, folder)
    run.log("worktree_removed", path=str(folder))


def save_unfinished(run: Run, record: Record, changes: list[Change]) -> None:
    """Work from a worktree also becomes a patch, since the item may never be taken up again."""
    board, top = run.board, run.main.repository.top
    if record.apart and changes:
        item = board.by_key.get(record.key)
        record = replace(record, kept=keep_as_patch(board, top, item.index if item else 0, changes))
        run.progress.say(f"  The work so far is kept in {record.kept}.")
    elif changes:
        record = replace(record, kept="")  # these are in the tree, unlike an earlier attempt's
    board.save(replace(record, before="", changes=save_changes(board, top, changes)))


def suspend(run: Run, job: Job, halt: Halt) -> None:
    """The item stays open with its work. If it waits for the person, that work is staged."""
    repository, changes, is_apart = run.main.repository, end_job(run, job), job.is_apart
    if halt.question and is_apart:
        landing = replay(repository.top, changes, capture(repository).files)
        if not landing.conflicts:
            changes, is_apart = landing.changes, False
            write_files(repository, changes)
            run.main.discount(changes)
    if halt.question and not is_apart:
        stage(repository, changes)
    record = replace(job.earlier, state="open", question=halt.question, apart=is_apart)
    save_unfinished(run, replace(record, state="waiting") if halt.question else record, changes)
    run.board.reroute()
    if job.is_apart:
        clear_worktree(run, run.board.folder.worktree(job.key))
