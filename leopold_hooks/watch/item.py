"""One task, as the values that the page shows."""

import os
import tempfile
from dataclasses import asdict
from textwrap import dedent

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.run import git
from leopold_hooks.git.trees import patch
from leopold_hooks.graph.route import Status
from leopold_hooks.morning.account import Account, Refusal
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.parsing.text import plain_lines
from leopold_hooks.picture.sketch import sentence, wrapped_lines
from leopold_hooks.store.files import Json
from leopold_hooks.store.journal import read_rows
from leopold_hooks.store.logged import Logged, known_secrets
from leopold_hooks.store.records import ItemRecord
from leopold_hooks.store.run_folder import CUT, RunFolder

_ACTIVITY_BYTES = 40_000
_LONGEST_TEXT = 20_000
_LONGEST_DIFF = 200_000
_OBJECT_FORMATS = {40: "sha1", 64: "sha256"}  # by the length of an id


def shown(text: str) -> str:
    """An agent's or a program's text, without colour codes or credentials."""
    return mask_secrets("\n".join(plain_lines(text)), known_secrets())


def key_of(board: Board, task: Item) -> str:
    """That of its record, which stays as it is if the task is reworded while it runs."""
    return board.reworded.get(task.index) or board.keys[task.index]


def state_of(board: Board, task: Item) -> str:
    """The router's status, but an open task that waits for the person says so."""
    status = board.routing.status[task.index]
    is_asked = task.index in board.doubted or board.record(task).state == "waiting"
    return "waiting" if status is Status.OPEN and is_asked else status


def look_of(board: Board, task: Item) -> str:
    """Its state, but a failure that a route has taken up is `handled`."""
    latch = board.routing.latches.get(task.index)
    return "handled" if latch and not latch.ok and latch.targets else state_of(board, task)


def record_of_diff(board: Board, task: Item) -> ItemRecord:
    """A judge's diff is what was mended for it."""
    return board.records_of(task)[-1]


def refusal_view(refusal: Refusal) -> Json:
    return asdict(refusal) | {"command": "\n".join(plain_lines(refusal.command))}


def latest_actions(board: Board, task: Item) -> list[Json]:
    """The end of what its agents said and ran. The run masked it as it wrote it."""
    path = board.folder.log_path(key_of(board, task), "activity")
    size = path.stat().st_size if path.exists() else 0
    rows, _ = read_rows(str(path), max(0, size - _ACTIVITY_BYTES))
    return [
        {name: "\n".join(plain_lines(row.word(name))) for name in ("ts", "role", "type", "text")}
        for row in map(Logged, rows)
    ]


def _body(board: Board, task: Item) -> str:
    """What the plan says of the task beyond its sentence."""
    wrapped = len(wrapped_lines(task))
    if task.is_section or len(task.boxes) > 1:
        text = board.tasks.text_of((task.span[0] + 1 + wrapped, task.span[1]))
    else:
        text = "\n".join(task.details.split("\n")[wrapped:])
    return dedent(text).strip("\n")[:_LONGEST_TEXT]


def _output(board: Board, key: str) -> Json:
    """The output's start and end, and where the rest is if there is more."""
    output = board.folder.shown_output(key)
    whole = board.folder.output_path(key)
    if output.startswith("<error: ") and board.folder.log_path(key, "failed").exists():
        whole = board.folder.log_path(key, "failed")
    path = os.path.relpath(whole, board.project.root) if CUT in output else ""
    return {"output": output, "whole_output": path}


def _told(board: Board, account: Account, task: Item) -> Json:
    """What the log tells of the task."""
    told = account.on(board, task)
    return {
        "checks": [asdict(each) | {"output": shown(each.output)} for each in told.checks.values()],
        "reviews": [asdict(review) for review in told.reviews],
        "effort": told.effort,
        "decisions": told.decisions,
        "revisions": told.notes,
        "refusals": [refusal_view(refusal) for refusal in reversed(told.refusals)],
        "sessions": [asdict(session) for session in told.sessions.values() if session.resume],
        "spend": str(told.spend),
    }


def item_view(board: Board, account: Account, task: Item, reason: str) -> Json:
    record, key = board.record(task), key_of(board, task)
    taken = {when for when, _ in record.routes} if task.index in board.routing.latches else set()
    signals = board.shown(board.signals)
    return {
        "index": task.index,
        "key": key,
        "kind": task.kind,
        "label": task.label,
        "text": task.text,
        "sentence": sentence(task),
        "command": task.command,
        "details": task.details,
        "body": _body(board, task),
        "boxes": task.boxes,
        "optional": task.is_optional,
        "state": state_of(board, task),
        "look": look_of(board, task),
        "reason": shown(reason),
        "scenarios": task.scenarios,
        "after": task.after,
        "routes": [
            {"when": route.when, "target": route.target, "taken": route.when in taken}
            for route in task.routes
        ],
        "emitted": board.shown(record.signals),
        "emits": task.emits,
        "needs": {name: signals.get(name) for name in task.needs},
        "findings": [shown(finding) for finding in record.findings],
        "answers": record.answers,
        "changes": record_of_diff(board, task).changes,
        "actions": latest_actions(board, task) if key in board.records else [],
        "commands": {name: board.command(name, task.index) for name in ("diff", "logs")},
        **_output(board, key),
        **_told(board, account, task),
    }


def diff_view(folder: RunFolder, record: ItemRecord) -> Json:
    """Making a patch writes objects, so it is made in a scratch repository."""
    with tempfile.TemporaryDirectory(prefix="leopold-diff-") as scratch:
        saved = SavedChanges(folder, scratch)
        first = saved.listed(record)[0]
        digits = len((first.old or first.new).split()[1])
        git(scratch, "init", "-q", "--template=", f"--object-format={_OBJECT_FORMATS[digits]}")
        text = patch(scratch, saved.load(record)).decode(errors="replace")
    is_cut = len(text) > _LONGEST_DIFF
    start = text[:_LONGEST_DIFF].rpartition("\n")[0]
    return {"changes": record.changes, "text": shown(start.replace("\r\n", "\n")), "is_cut": is_cut}
