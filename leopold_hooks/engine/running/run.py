"""What both engines hold while they run a plan."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from leopold_hooks.engine.running.main_tree import MainTree
from leopold_hooks.engine.runtime.sessions import Runtime
from leopold_hooks.engine.standing.board import Board
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.trees import Change, capture, compose
from leopold_hooks.harness.session import Access
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.records import Record

READ_ONLY: dict[str, Access] = {"verify": "verify", "gate": "read", "feedback": "read"}


@dataclass(kw_only=True)
class Run(Runtime):
    board: Board
    main: MainTree
    #: The checks that have failed since before any agent worked.
    red_checks: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.variables["LEOPOLD_OUT"] = str(self.board.folder.numbered_outputs)

    def folder_in(self, repository: Repository) -> Path:
        """The project's folder in a work tree, since it need not be the repository's root."""
        return Path(repository.top, os.path.relpath(self.project.root, self.main.repository.top))

    def changes_of(self, job: "Job") -> list[Change]:
        """What an item has changed so far."""
        now = capture(job.repository).files
        return compose(job.carried, self.main.work_between(job.before, now))


@dataclass
class Job:
    """An item on its way. `item` is as it was at the start; `key` follows it through edits."""

    item: Item
    key: str
    #: What an earlier run left: its answer from the person, its failure, its kept patch.
    earlier: Record
    is_apart: bool  # it works in a worktree of its own
    repository: Repository
    cwd: Path
    #: The tree from which it started, and what it had changed in the main tree before that.
    before: str
    carried: list[Change] = field(default_factory=list)

    @property
    def task(self) -> str:
        return f"item {self.item.index}"


@dataclass(frozen=True)
class Ending:
    """How an item came out. A tool's output is on disk already, so its `output` is None."""

    ok: bool
    summary: str
    output: str | None = None
    signals: dict[str, str] = field(default_factory=dict)
    blocked: bool = False
    findings: list[str] = field(default_factory=list)
