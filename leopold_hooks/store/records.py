"""`records.jsonl`: what is known of each item. An item's last row counts."""

from dataclasses import dataclass, field, fields
from typing import Literal

from leopold_hooks.store.journal import append_row, read_rows
from leopold_hooks.store.run_folder import RunFolder


@dataclass(frozen=True)
class Record:
    key: str
    text: str = ""
    state: Literal["open", "running", "waiting", "done", "failed"] = "open"
    summary: str = ""
    #: The routes that it took, each as [condition, key of the target].
    routes: list[list[str]] = field(default_factory=list)
    signals: dict[str, str] = field(default_factory=dict)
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
    #: The name of its saved changes, and where they are not in the work tree, their patch.
    changes: str = ""
    kept: str = ""
    #: Its changes were made in a worktree.
    apart: bool = False
    #: What it waits to hear from the person, and each earlier [question, answer].
    question: str = ""
    answers: list[list[str]] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    commit: str = ""
    #: The tree of the files when a hook last refused its commit.
    refused_at: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed")


_FIELDS = {known.name for known in fields(Record)}


def read_records(folder: RunFolder) -> dict[str, Record]:
    rows, _ = read_rows(str(folder.records))
    latest = {row["key"]: row for row in rows if "key" in row}
    return {
        key: Record(**{name: row[name] for name in row.keys() & _FIELDS})
        for key, row in latest.items()
    }


def write_record(folder: RunFolder, record: Record) -> None:
    append_row(str(folder.records), {name: value for name, value in vars(record).items() if value})
