"""`ledger.jsonl`: each decision, and in a later row whether it was right. Rows never change."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import FOLDER
from leopold_hooks.store.journal import append_row, read_rows, timestamp
from leopold_hooks.store.project import Project

LEDGER = "ledger.jsonl"


@dataclass(frozen=True)
class Entry:
    """A decision with its latest outcome, if it has one."""

    decision: dict[str, Any]
    outcome: dict[str, Any] | None


def _append(project: Project, kind: str, row_id: str, fields: Mapping[str, object]) -> None:
    row = {"kind": kind, "id": row_id, "ts": timestamp(), **fields}
    append_row(project.path(FOLDER, LEDGER), row)


def read_ledger(project: Project) -> list[Entry]:
    by_kind: dict[str, dict[str, dict[str, Any]]] = {"decision": {}, "outcome": {}}
    for row in read_rows(project.path(FOLDER, LEDGER))[0]:
        if row.get("kind") in ("decision", "outcome") and isinstance(row.get("id"), str):
            by_kind[row["kind"]][row["id"]] = row
    return [Entry(row, by_kind["outcome"].get(key)) for key, row in by_kind["decision"].items()]


def record_decision(project: Project, fields: Mapping[str, object]) -> None:
    _append(project, "decision", os.urandom(6).hex(), fields)


def record_outcome(project: Project, decision_id: str, correct: bool | None, note: str) -> None:
    if all(entry.decision["id"] != decision_id for entry in read_ledger(project)):
        raise InputError(
            f"The ledger has no decision {one_line(decision_id, 80)}. "
            "Run `leopold decisions outcome` to list them."
        )
    _append(
        project, "outcome", decision_id, {"correct": correct} | ({"note": note} if note else {})
    )
