"""Finds finished work that has left the repository, as a `git reset --hard` makes it.

So does a `git stash` that began just before an item's work arrived: it saves, and then resets.
"""

from collections.abc import Iterator
from dataclasses import replace

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.moves import not_committed_since, stashed_changes
from leopold_hooks.git.replay import merged
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    entries_of,
    entries_on_disk,
    head_tree,
    is_gitlink,
    staged_entries,
)
from leopold_hooks.parsing.text import name_files


def vanished_work(board: Board, repository: Repository) -> dict[str, list[Change]]:
    """The changes that are gone, by the key of each finished item that is not committed."""
    saved, finished = SavedChanges(board.folder, repository.top), board.uncommitted()
    unfinished = [r for r in board.records.values() if not (r.has_ended or r.kept or r.apart)]
    own = {
        record.key: not_committed_since(repository.top, record.head, saved.load(record))
        for record in (*finished, *unfinished)
    }
    vanished = _vanished(repository, [c for each in own.values() for c in each])
    return {r.key: [c for c in own[r.key] if c in vanished] for r in finished if r.state == "done"}


def name_vanished_work(board: Board, repository: Repository) -> Iterator[str]:
    """Keep it as a patch, and yield a line for each item. No file is named twice."""
    saved, vanished = SavedChanges(board.folder, repository.top), vanished_work(board, repository)
    for record in board.uncommitted():
        item = board.by_key.get(record.key)
        changes = [c for c in vanished.get(record.key, ()) if c.path not in record.vanished]
        if item and changes:
            kept, files = saved.keep_as_patch(item.index, changes), [c.path for c in changes]
            board.log("work_vanished", index=item.index, key=record.key, files=files, kept=kept)
            board.save(replace(record, vanished=[*record.vanished, *files]))
            command = saved.apply_command(kept, "--index")
            yield (
                f"Item {item.index} is done, but its changes to {name_files(files)} are not in the "
                f"files, the index, HEAD or a stash. `{command}` brings them back."
            )


def _vanished(repository: Repository, changes: list[Change]) -> set[Change]:
    """Those of the changes, oldest first, that neither the files, the index nor a stash has."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        if not is_gitlink(change):
            by_path.setdefault(change.path, []).append(change)
    top, on_disk = repository.top, entries_on_disk(repository, [*by_path])
    changed = [path for path in by_path if on_disk.get(path, ABSENT) != by_path[path][-1].new]
    if not (doubtful := {*changed, *(path for path in by_path if len(by_path[path]) > 1)}):
        return set()
    staged, head = staged_entries(top), entries_of(top, head_tree(top))
    versions = {path: {on_disk.get(path, ABSENT), staged.get(path, ABSENT)} for path in doubtful}
    for path, _, stashed in stashed_changes(top):
        versions.get(path, set()).add(stashed)
    found: set[Change] = set()
    for path, entries in versions.items():
        lacking = (_lacking(top, entry, head.get(path, ABSENT), by_path[path]) for entry in entries)
        found |= set.intersection(*lacking)
    return found


def _lacking(top: str, entry: str, committed: str, changes: list[Change]) -> set[Change]:
    """Those of a file's changes that `entry` is without, unless their lines were rewritten."""
    lacking = set()
    for change in reversed(changes):
        with_it = merged(top, entry, change)
        if with_it == entry:
            earlier = merged(top, entry, Change(change.path, change.new, change.old))
            if earlier is None:
                break
            entry = earlier
        elif with_it is not None or entry == committed:
            lacking.add(change)
        else:
            break
    return lacking
