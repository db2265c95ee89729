"""`records.jsonl`: what is known of each item. An item's last row counts.

The methods of `ItemRecord` are the only ways from one state to another:

    open, waiting --started----------> running
    running ------put_down-----------> open, or waiting with a question
    running ------conflicted---------> open
    waiting ------answered-----------> open
    running, waiting --ended---------> done or failed, and pending until `carried_out`
    open ---------ticked_by_hand-----> done, until `unticked_by_hand`
    open ---------ticked_in_doubt----> open, until it is `ended` by an answer or unticked
    open ---------failed_elsewhere---> failed
    any but running --taken_out------> open and dropped
    done, failed -to_revise----------> open, with a note
    open, done ---mended-------------> done; only for the record of a judge's fixes
    done, failed, dropped -reopened--> open
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

from leopold_hooks.atomic import write_atomic
from leopold_hooks.store.journal import append_row, read_rows
from leopold_hooks.store.logged import is_secret
from leopold_hooks.store.run_folder import RunFolder


@dataclass(frozen=True)
class ItemRecord:
    key: str
    text: str = ""
    state: Literal["open", "running", "waiting", "done", "failed"] = "open"
    summary: str = ""
    #: The routes that it took, each as [condition, key of the target].
    routes: list[list[str]] = field(default_factory=list)
    signals: dict[str, str] = field(default_factory=dict)
    #: Those that held a secret, which a later process may not know for one.
    secret_signals: list[str] = field(default_factory=list)
    #: Its place in the order in which items ended.
    order: int = 0
    #: What remains to be done after it ended, for a resume to finish: bus, index, tick.
    pending: bool = False
    #: It was ticked by hand, or in another clone.
    adopted: bool = False
    #: The keys that such an item lacks, and its routes need.
    owed: list[str] = field(default_factory=list)
    #: The tree from which a running item started in the main work tree.
    before: str = ""
    #: What else held at that moment: the index, HEAD, the stashes and the nested repositories.
    start: dict[str, Any] = field(default_factory=dict)
    #: The repositories and worktrees that its tries have made in the main tree.
    nested: list[str] = field(default_factory=list)
    #: The name of its saved changes, and where they are not in the work tree, their patch.
    changes: str = ""
    kept: str = ""
    #: Its files in which the person has edited its own lines between two tries.
    shared: list[str] = field(default_factory=list)
    #: The commit that was HEAD when its changes were saved.
    head: str = ""
    #: The entry that the index had for a file of its own, where the person had unstaged changes.
    staged_before: dict[str, str] = field(default_factory=dict)
    #: The entry that the index got for a file of its own, where that is not just its version.
    staged_as: dict[str, str] = field(default_factory=dict)
    #: Until it is done again: its files whose earlier lines could not be unstaged, because others'
    #: lines touch them. Each has the entry that the file had then, and only the rest is to stage.
    still_staged: dict[str, str] = field(default_factory=dict)
    #: Its files that an earlier item's commit has left to it, and that therefore go whole.
    inherited: list[str] = field(default_factory=list)
    #: Its files that were in a stash when `leopold commit` came to it.
    stashed: list[str] = field(default_factory=list)
    #: Its files whose changes had left the repository when a run ended.
    vanished: list[str] = field(default_factory=list)
    #: Its changes were made in a worktree.
    apart: bool = False
    #: What it waits to hear from the person, and each earlier [question, answer].
    question: str = ""
    answers: list[list[str]] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    #: While an agent works on it: which of its boxes were ticked already, by place, and the keys
    #: of the items above and below it, by which it is found if it is reworded.
    ticked_before: list[int] = field(default_factory=list)
    neighbours: list[str] = field(default_factory=list)
    is_command: bool = False
    #: Until it is ticked: the words of the boxes that its agent was given.
    steps: list[str] = field(default_factory=list)
    #: It was ticked while another item's agent worked, and the person has yet to confirm that.
    doubted: bool = False
    #: The checks that it left red with a failing test. The plan cannot finish until they pass.
    left_red: list[str] = field(default_factory=list)
    #: Its agent's wording for the commit.
    subject: str = ""
    commit: str = ""
    #: The tree of the index when a hook last refused its commit.
    refused_at: str = ""
    #: The person took it out, and runs pass over it until `--redo`.
    dropped: bool = False
    #: What the person asked to have changed, until that is done, and the summary from before.
    note: str = ""
    earlier_summary: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")

    def started(self, before: str, changes: str, *, apart: bool) -> Self:
        return replace(self, state="running", before=before, changes=changes, apart=apart)

    def put_down(self, question: str = "") -> Self:
        return replace(
            self, state="waiting" if question else "open", question=question, before="", start={}
        )

    def conflicted(self, summary: str, kept: str) -> Self:
        return replace(self.put_down(), summary=summary, kept=kept, changes="", apart=False)

    def answered(self, answer: str) -> Self:
        return replace(self.put_down(), answers=[*self.answers, [self.question, answer]])

    def latched(self, routes: list[list[str]], order: int) -> Self:
        """With the routes that it takes, and a place in the order unless it has kept one."""
        return replace(self, routes=routes, order=self.order or order, before="", start={})

    def ended(
        self, *, ok: bool, summary: str, signals: dict[str, str], findings: list[str], changes: str
    ) -> Self:
        if ok and self.earlier_summary:
            summary = f"{self.earlier_summary.rstrip('.')}. Revised: {summary}"
        return replace(
            self,
            state="done" if ok else "failed",
            summary=summary,
            note="" if ok else self.note,
            earlier_summary="",
            signals=signals,
            secret_signals=[key for key, value in signals.items() if is_secret(key, value)],
            findings=findings,
            changes=changes,
            owed=[],
            question="",
            adopted=False,
            doubted=False,
            pending=True,
        )

    def carried_out(self) -> Self:
        return replace(self, pending=False, steps=[], apart=self.apart and bool(self.kept))

    def ticked_by_hand(self, signals: dict[str, str], owed: list[str]) -> Self:
        return replace(self, state="done", summary="", signals=signals, owed=owed, adopted=True)

    def ticked_in_doubt(self) -> Self:
        return replace(self, doubted=True)

    def unticked_by_hand(self) -> Self:
        return type(self)(self.key, self.text, changes=self.changes, kept=self.kept, head=self.head)

    def failed_elsewhere(self, summary: str) -> Self:
        return replace(self, state="failed", summary=summary, adopted=True)

    def to_revise(self, note: str) -> Self:
        """Open again, and sure of its place in the order: later items may need it to work."""
        summary = self.summary if self.state == "done" else self.earlier_summary
        reopened = self.reopened(keeps_place=True)
        return replace(reopened, note=note, earlier_summary=summary, subject=self.subject)

    def mended(self, summary: str, subject: str, changes: str) -> Self:
        """With more of what a worker has fixed for a judge."""
        summary, subject = f"{self.summary} {summary}".strip(), self.subject or subject
        return replace(self, state="done", summary=summary, subject=subject, changes=changes)

    def taken_out(self, kept: str) -> Self:
        """Dropped, with its changes in the patch `kept` and not in the tree."""
        return type(self)(self.key, self.text, changes=self.changes, kept=kept, dropped=True)

    def reopened(self, *, keeps_place: bool) -> Self:
        """Open again, with what is still in the tree and with what its failure taught."""
        is_in_tree, has_failed = not (self.kept or self.commit), self.state == "failed"
        return type(self)(
            self.key,
            self.text,
            summary=self.summary if has_failed and not self.adopted else "",
            findings=self.findings if has_failed else [],
            answers=self.answers if has_failed else [],
            note=self.note if has_failed else "",
            order=self.order if is_in_tree and keeps_place else 0,
            changes=self.changes if is_in_tree else "",
            kept=self.kept,
            nested=self.nested if has_failed else [],
            shared=self.shared if is_in_tree else [],
            staged_before=self.staged_before if is_in_tree else {},
            still_staged=self.still_staged if is_in_tree else {},
            inherited=self.inherited if is_in_tree else [],
            head=self.head if is_in_tree else "",
        )


_FIELDS = {known.name for known in fields(ItemRecord)}


def fixes_key(key: str) -> str:
    """The key of the record that holds what `revise` has mended for a gate or a verify."""
    return f"{key}-fix"


def read_records(folder: RunFolder) -> dict[str, ItemRecord]:
    rows, _ = read_rows(str(folder.records))
    latest = {row["key"]: row for row in rows if "key" in row}
    return {
        key: ItemRecord(**{name: row[name] for name in row.keys() & _FIELDS})
        for key, row in latest.items()
    }


def write_record(folder: RunFolder, record: ItemRecord) -> None:
    append_row(str(folder.records), {name: value for name, value in vars(record).items() if value})


def read_shape(folder: RunFolder) -> str:
    """The shape that the plan's run was told to use. The first release knew only `box`."""
    try:
        return (folder.path / "shape").read_text("utf-8").strip()
    except FileNotFoundError:
        return "box" if folder.records.exists() else ""


def write_shape(folder: RunFolder, shape: str) -> None:
    write_atomic(str(folder.path / "shape"), f"{shape}\n".encode(), durable=False)
