"""`leopold commit`: splits what is staged into one commit for each finished item."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from leopold_hooks.engine.board import Board, labelled_text
from leopold_hooks.engine.repo_hooks import PRE_COMMIT, uses_pre_commit
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.moves import committed_since, renamed_since, stashed_changes
from leopold_hooks.git.part_commit import commit_tree, take_up_hooks_edits
from leopold_hooks.git.replay import merged, stage
from leopold_hooks.git.repository import Repository, latest_commit_to, latest_subjects, resolve
from leopold_hooks.git.safe_write import is_blocked
from leopold_hooks.git.snapshot.take import take_snapshot
from leopold_hooks.git.split import Share, Splitter, Touch
from leopold_hooks.git.trees import (
    ABSENT,
    Change,
    all_changes,
    changes_between,
    entries_of,
    entries_on_disk,
    head_tree,
    is_merging,
    staged_entries,
    staged_tree,
    tree_with,
)
from leopold_hooks.parsing.subjects import first_sentence, subject_for
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.records import ItemRecord, fixes_key

_MOST_PATHS = 1000  # on one command line


def committable(board: Board) -> list[ItemRecord]:
    return [r for r in board.uncommitted() if r.state == "done" or r.routes]


def _name(board: Board, record: ItemRecord) -> str:
    judges = (item for key, item in board.by_key.items() if fixes_key(key) == record.key)
    item = board.by_key.get(record.key) or next(judges, None)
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
    """The index is the truth. The records only say which item a staged change belongs to."""

    def __init__(self, board: Board, repository: Repository, *, edit: bool = False) -> None:
        self._board = board
        self._repository = repository
        self._top = repository.top
        self._edit = edit
        self._log = latest_subjects(self._top, 20)
        self._queue = {record.key: record for record in committable(board)}
        self._saved = saved = SavedChanges(board.folder, self._top)
        self._changes = {key: saved.load(record) for key, record in self._queue.items()}
        self._unfinished: dict[str, list[Change]] = {}
        for record in board.records.values():
            if not (record.key in self._queue or record.kept or record.commit):
                for change in saved.load(record):
                    self._unfinished.setdefault(change.path, []).append(change)
        self._unsplit = {path for record in self._queue.values() for path in record.inherited}
        #: The items that have no commit of their own, each with the files that it waits for.
        self._riding: dict[str, set[str]] = {}

    def commit(self, indices: Sequence[int]) -> Iterator[str]:
        """Commits the items, or all, in the order in which they ended. Yields lines to print."""
        board = self._board
        if is_merging(self._repository) or staged_tree(self._repository) is None:
            raise LeopoldError("A merge or rebase is in progress. Finish or abort it first.")
        wanted: set[str] = set()
        for item in map(board.item, sorted(indices)):
            if not (own := self._queue.keys() & {r.key for r in board.records_of(item)}):
                raise InputError(f"Item {item.index} has no finished, uncommitted work.")
            wanted |= own
        if not self._queue:
            yield "No finished item has uncommitted work."
            return
        with suppress(LeopoldError, OSError):  # hooks may rewrite files; a commit loses nothing
            take_snapshot(self._top, "leopold commit")
        self._forget_what_is_committed()
        yield from self._stage_what_left_the_stash()
        yield from self._follow_renames()
        for key in list(self._queue):
            if key in wanted or not wanted:
                yield from self._commit_one(self._queue[key])
        rest = changes_between(self._top, head_tree(self._top), self._staged_tree())
        if others := sorted({change.path for change in rest} - self._touches().keys()):
            yield f"Still staged, and no finished item's: {name_files(others)}"
        yield "These commits leave out the plan and its ticks."

    def _staged_tree(self) -> str:
        if tree := staged_tree(self._repository):
            return tree
        raise LeopoldError("The index has conflicts. Resolve them first.")

    def _save(self, record: ItemRecord) -> None:
        self._queue[record.key] = self._board.save(record)

    def _forget_what_is_committed(self) -> None:
        """Leave out the changes that reached the history by hand, or through a rebase."""
        top, staged, settled = self._top, staged_entries(self._top), dict[str, str]()
        entries_since = cache(partial(committed_since, top))
        for key, record in reversed(self._queue.items()):
            since = entries_since(record.head)
            for change in self._changes[key]:
                if (head := since.get(change.path)) is not None:
                    result = merged(top, head, change)
                    if result == head or (
                        result is None and staged.get(change.path, ABSENT) == head
                    ):
                        settled[change.path] = head
            # A later item's commit holds an earlier one's lines, unless that worked again since.
            gone = {p for p, head in settled.items() if p in since or staged.get(p, ABSENT) == head}
            self._changes[key] = [c for c in self._changes[key] if c.path not in gone]

    def _stage_what_left_the_stash(self) -> Iterator[str]:
        """`git stash pop` unstages, which is not the person's word against the change."""
        touches = self._touches()
        away = sorted(
            {p for record in self._queue.values() for p in record.stashed} & touches.keys()
        )
        on_disk, staged = entries_on_disk(self._repository, away), staged_entries(self._top)
        back = [
            path
            for path in away
            if (entry := on_disk.get(path, ABSENT)) != staged.get(path, ABSENT)
            and merged(self._top, entry, touches[path][-1].change) == entry
        ]
        for key in self._queue if back else ():
            stage(self._repository, [c for c in self._changes[key] if c.path in back])
        if back:
            yield f"Back from the stash, and staged again: {name_files(back)}"

    def _follow_renames(self) -> Iterator[str]:
        """Both halves of a rename go into the last item that touched the file."""
        top, touches = self._top, self._touches()
        ends = [each[-1].change for each in touches.values()]
        if not (renamed := renamed_since(top, ends, self._staged_tree())):
            return
        never_committed = renamed.keys() - entries_of(top, head_tree(top)).keys()
        for key, changes in self._changes.items():
            changes += (new for old, new in renamed.items() if touches[old][-1].key == key)
            changes[:] = (change for change in changes if change.path not in never_committed)
        yield f"Renamed since, and taken under the new name: {name_files(sorted(renamed))}"

    def _touches(self) -> dict[str, list[Touch]]:
        touches: dict[str, list[Touch]] = {}
        for key, record in self._queue.items():
            for change in self._changes[key]:
                staged = record.staged_as.get(change.path, change.new)
                touches.setdefault(change.path, []).append(Touch(key, change, staged))
        return touches

    def _share(self, record: ItemRecord, head: str) -> Share:
        top, touches = self._top, self._touches()
        # Unlike the index's listing, its tree lacks what `git add -N` has only announced.
        entries = (entries_of(top, head), entries_of(top, self._staged_tree()))
        splitter = Splitter(top, *entries, touches, self._unfinished, self._unsplit)
        share = splitter.share(record.key, self._changes[record.key])
        for path in (*share.premature, *share.whole):
            for key in (touch.key for touch in touches[path]):
                if key == record.key:
                    break
                if path in share.premature or splitter.share(key, self._changes[key]).changes:
                    mine, theirs = _name(self._board, record), _name(self._board, self._queue[key])
                    raise LeopoldError(f"Commit {theirs} first: {mine} builds on it.")
        return share

    def _commit_one(self, record: ItemRecord) -> Iterator[str]:
        board, top, name = self._board, self._top, _name(self._board, record)
        head, message = head_tree(top), commit_message(board, record, self._log)
        share = self._share(record, head)
        tree = tree_with(top, head, share.changes)
        if share.changes and not self._git_commit(tree, message, share):
            staged = self._staged_tree()
            if record.refused_at == staged and share.halfway:
                # A version that no file holds any more cannot be mended, by a person or a hook.
                self._unsplit.update(share.halfway)
                yield f"{name} was refused again, so these stay whole: {name_files(share.halfway)}"
                yield from self._commit_one(record)
                return
            self._save(replace(record, refused_at=staged))
            raise LeopoldError(f"git refused the commit of {name}. {self._advice(record, share)}")
        if share.changes:
            commit = resolve(top, "HEAD") or ""
            by_hooks = take_up_hooks_edits(self._repository, tree)
            log_event(board.project, "committed", text=record.text, commit=commit, actor="user")
            yield f"{commit[:10]} {name}: {latest_subjects(top, 1)[0]}"
            if by_hooks:
                yield f"  A hook staged its own version of these for it: {name_files(by_hooks)}"
                self._forget_what_is_committed()
        else:  # it may have been committed by hand, and HEAD may have moved on
            paths = [change.path for change in self._saved.listed(record)]
            commit = latest_commit_to(top, paths[:_MOST_PATHS])
        in_stashes = {change.path for change in stashed_changes(top)} if share.unstaged else set()
        stashed = sorted(in_stashes.intersection(share.unstaged))
        yield from self._describe(record, share, stashed)
        self._note_outcome(replace(record, refused_at="", stashed=stashed), share, commit)

    def _describe(self, record: ItemRecord, share: Share, stashed: list[str]) -> Iterator[str]:
        name, unstaged = _name(self._board, record), [p for p in share.unstaged if p not in stashed]
        notes = {
            f"Changed since {name}, and committed as they were staged": share.whole,
            f"Changed since, so these go whole with a later item than {name}": share.passed_on,
            f"Left out of {name}, since they are not staged": unstaged,
            f"Left out of {name} until `git stash pop` brings them back": stashed,
        }
        yield from (f"  {note}: {name_files(paths)}" for note, paths in notes.items() if paths)
        if not (share.changes or share.passed_on or share.unstaged):
            yield f"Nothing of {name} is left to commit."
        elif not (share.changes or share.passed_on or stashed):
            yield f"Nothing of {name} is staged. `git add` its files, or `leopold drop` it."

    def _note_outcome(self, record: ItemRecord, share: Share, commit: str) -> None:
        """An item is committed once all of it that is staged has reached the history."""
        self._save(record)
        if share.changes:
            self._pass_on(share.passed_on)
        if not record.stashed and (share.changes or share.passed_on or not share.unstaged):
            self._riding[record.key] = set() if share.changes else set(share.passed_on)
        for key, paths in list(self._riding.items()):
            paths.difference_update(share.whole)
            if not paths:
                self._board.save(replace(self._queue.pop(key), commit=commit, inherited=[]))
                del self._riding[key]
        if share.changes:
            self._changes[record.key] = [
                c for c in self._changes[record.key] if c.path in record.stashed
            ]

    def _pass_on(self, paths: list[str]) -> None:
        """Without this note, a committed item's lines in them would pass for the person's."""
        self._unsplit.update(paths)
        for key, record in self._queue.items():
            if shared := [change.path for change in self._changes[key] if change.path in paths]:
                self._save(replace(record, inherited=sorted({*record.inherited, *shared})))

    def _git_commit(self, tree: str, message: str, share: Share) -> bool:
        repository, top = self._repository, self._top
        own = {change.path for change in share.changes}
        # pre-commit would stash later items' edits but not their new files, such as tests that
        # need those edits. It would also delete a folder that has taken a file's place.
        rest = all_changes(top, tree, self._staged_tree()) if uses_pre_commit(top) else []
        hidden = [
            path
            for path, old, _ in rest
            if old and (path not in own or path == PRE_COMMIT or is_blocked(repository, path))
        ]
        return commit_tree(
            repository, tree, message, edit=self._edit, hidden=hidden, halfway=share.halfway
        )

    def _advice(self, record: ItemRecord, share: Share) -> str:
        paths = [change.path for change in self._changes[record.key]]
        on_disk = entries_on_disk(self._repository, [*paths, PRE_COMMIT])
        staged = staged_entries(self._top)
        if staged.get(PRE_COMMIT) not in (None, on_disk.get(PRE_COMMIT)):
            return (
                f"pre-commit does not run while {PRE_COMMIT} has unstaged changes: "
                f"`git add :/{PRE_COMMIT}` first, then `leopold commit`."
            )
        advice = (
            "Mend what it reports and `git add` that, then `leopold commit` goes on from there."
        )
        if share.halfway:
            advice += (
                " If nothing is amiss, just run it again: the files that later items change too "
                f"then go whole with those ({name_files(share.halfway)})."
            )
        if edited := [path for path in paths if on_disk.get(path) != staged.get(path)]:
            advice += f" These have edits that are not staged: {name_files(edited)}"
        return advice
