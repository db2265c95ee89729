"""`leopold commit`: one commit for each finished item, with the repository's hooks running."""

import os
import re
import subprocess
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leopold_hooks.engine.board import Board, labelled_text
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.replay import replay, set_staged
from leopold_hooks.git.repository import Repository, latest_subjects, resolve
from leopold_hooks.git.run import git
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    all_changes,
    capture,
    changes_between,
    entries_of,
    head_tree,
    scratch_index,
    staged_tree,
    tree_with,
)
from leopold_hooks.parsing.subjects import first_sentence, subject_for
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.records import ItemRecord

_HOOK_CONFIG = ".pre-commit-config.yaml"
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def committable(board: Board) -> list[ItemRecord]:
    return [r for r in board.uncommitted() if r.state == "done" or r.routes]


def _name(board: Board, record: ItemRecord) -> str:
    item = board.by_key.get(record.key)
    return f"item {item.index}" if item else f'"{record.text}"'


def commit_message(board: Board, record: ItemRecord, log: Sequence[str]) -> str:
    """`log` holds the repository's latest subjects, whose style this one follows."""
    item = board.by_key.get(record.key)
    text = one_line(labelled_text(item) if item else record.text)
    gist = re.split(r"(?i)\W+done when:", text)[0] or text
    if item and item.command:
        subject = subject_for([f"Run {item.command}"], log)
    else:
        subject = subject_for(
            [record.subject] if record.subject else [gist, first_sentence(record.summary)], log
        )
    body = [part for part in (text, record.summary) if part.casefold() not in subject.casefold()]
    return "\n\n".join(
        [
            subject,
            *(
                textwrap.fill(part, 72, break_long_words=False, break_on_hyphens=False)
                for part in body
            ),
        ]
    )


class Committer:
    def __init__(self, board: Board, repository: Repository, *, edit: bool = False) -> None:
        self._board = board
        self._repository = repository
        self._top = repository.top
        self._edit = edit
        self._log = latest_subjects(self._top, 20)
        self._queue = committable(board)
        saved = SavedChanges(board.folder, self._top)
        self._changes = {record.key: saved.load(record) for record in self._queue}

    def commit(self, indices: Sequence[int]) -> Iterator[str]:
        """Commits the items, or all, in the order in which they ended. Yields lines to print."""
        board, git_dir = self._board, self._repository.git_dir
        if any(os.path.exists(os.path.join(git_dir, name)) for name in _UNFINISHED):
            raise LeopoldError("A merge or rebase is in progress. Finish or abort it first.")
        wanted = {board.keys[board.item(index).index] for index in indices}
        if lacking := [board.by_key[key].index for key in wanted - self._changes.keys()]:
            raise InputError(f"Item {min(lacking)} has no finished, uncommitted work.")
        if not self._queue:
            yield "No finished item has uncommitted work."
        for record in list(self._queue):
            if record.key in wanted or not wanted:
                yield from self._commit_one(record)
                self._queue.remove(record)
        if self._changes:
            yield "These commits leave out the plan and its ticks."

    def _paths(self, records: list[ItemRecord]) -> set[str]:
        return {change.path for record in records for change in self._changes[record.key]}

    def _tree_for(self, record: ItemRecord, head: str, files: str) -> tuple[str, list[str]]:
        """HEAD with the item's changes, and the paths that had to be left out."""
        top, place = self._top, self._queue.index(record)
        # A file that is as in HEAD was committed by hand or taken back, unless a later item did it.
        live = {change.path for change in all_changes(top, head, files)}
        wanted = live | self._paths(self._queue[place + 1 :])
        changes = [change for change in self._changes[record.key] if change.path in wanted]
        applied, conflicts = replay(top, changes, head)
        for earlier in self._queue[:place]:
            if self._paths([earlier]).intersection(conflicts):
                mine, theirs = _name(self._board, record), _name(self._board, earlier)
                raise LeopoldError(f"Commit {theirs} first: {mine} builds on it.")
        return tree_with(top, head, applied), [path for path in conflicts if path in live]

    def _with_fixes(self, record: ItemRecord, tree: str, files: str) -> str:
        """Adds what was done to the item's files since a hook refused them."""
        top, own = self._top, self._paths([record])
        if not (record.refused_at and resolve(top, f"{record.refused_at}^{{tree}}")):
            return tree
        fixes = [c for c in changes_between(top, record.refused_at, files) if c.path in own]
        return tree_with(top, tree, replay(top, fixes, tree).changes)

    def _commit_one(self, record: ItemRecord) -> Iterator[str]:
        board, top, name = self._board, self._top, _name(self._board, record)
        head, files = head_tree(top), capture(self._repository).files
        unfixed, left_out = self._tree_for(record, head, files)
        tree = self._with_fixes(record, unfixed, files)
        if left_out:
            yield f"Left out of {name}, since they hold your edits too: {name_files(left_out)}"
        message = commit_message(board, record, self._log)
        if tree != head and not self._git_commit(tree, message):
            board.save(replace(record, refused_at=record.refused_at or files))
            raise LeopoldError(f"git refused the commit of {name}. {self._advice(tree, files)}")
        commit = resolve(top, "HEAD") or head
        self._catch_index_up(head, unfixed)
        board.save(replace(record, commit=commit, refused_at=""))
        if tree == head:
            yield f"Nothing of {name} is left to commit."
        else:
            log_event(board.project, "committed", text=record.text, commit=commit, actor="user")
            yield f"{commit[:10]} {name}: {message.splitlines()[0]}"

    def _advice(self, tree: str, files: str) -> str:
        changes = changes_between(self._top, tree, files)
        if any(change.path == _HOOK_CONFIG and change.old for change in changes):
            # pre-commit then asks for `git add`, which does not reach the item's own index.
            return (
                f"pre-commit does not run while {_HOOK_CONFIG} has uncommitted changes: "
                f"`git commit :/{_HOOK_CONFIG}` first, then `leopold commit`."
            )
        return (
            "Mend what it reports, then `leopold commit` goes on from there, "
            "with your fixes to that item's files."
        )

    def _git_commit(self, tree: str, message: str) -> bool:
        """From an index of its own, so that what else is staged stays out."""
        with scratch_index(self._repository) as index:
            git(self._top, "read-tree", "--reset", tree, env=index)
            options = ["--edit"] if self._edit else ["--cleanup=whitespace"]
            command = ["git", "commit", "--quiet", *options, "--message", message]
            return subprocess.run(command, cwd=self._top, env=os.environ | index).returncode == 0

    def _catch_index_up(self, old_head: str, unfixed: str) -> None:
        """An entry that holds less than the new commit would read as a staged revert."""
        top, staged = self._top, staged_tree(self._repository)
        if staged is None:
            return
        entries, meant = entries_of(top, staged), entries_of(top, unfixed)
        behind = [
            Change(path, present, new)
            for path, old, new in all_changes(top, old_head, head_tree(top))
            if (present := entries.get(path, ABSENT)) in (old, meant.get(path, ABSENT))
        ]
        set_staged(top, behind)
