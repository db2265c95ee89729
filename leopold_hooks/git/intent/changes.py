"""The uncommitted work in one work tree, as the earlier commands of the line leave it."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.view import View
from leopold_hooks.harness.registry import of_any_client
from leopold_hooks.parsing.shell.command import UNKNOWN, Command

STAGED, UNSTAGED, UNTRACKED, SAVED = "staged", "unstaged", "untracked", "saved"
TRACKED = (STAGED, UNSTAGED)
UNCOMMITTED = (*TRACKED, UNTRACKED)
EVERYTHING = [":/"]

_CACHES = (".pyc", ".pyo", ".DS_Store")
_BUILD_PRODUCTS = (
    *(".a", ".class", ".coverage", ".dll", ".dylib", ".eslintcache", ".exe", ".jar", ".log"),
    *(".map", ".o", ".obj", ".out", ".pid", ".so", ".swp", ".tmp", ".tsbuildinfo"),
)
_WIRING = tuple(f"/{name}" for name in of_any_client("project_files"))
_MAX_PATHSPECS = 1000


class Work:
    """`blob` is empty for content that is on disk only. The path starts at the top."""

    def __init__(self, path: str, place: str, blob: str = "", stash: str = "") -> None:
        self.path = path
        self.place = place
        self.blob = blob
        #: The stash from which the line brings it, if it is not there yet.
        self.stash = stash


class Move:
    """A command that takes work from some places to another, as `add` and `stash` do."""

    def __init__(self, view: View, pathspecs: list[str], places: tuple[str, ...], to: str) -> None:
        self.view = view
        self.pathspecs = pathspecs
        self.places = places
        self.to = to
        #: A stash that it applies instead.
        self.stash = ""
        self.command: Command | None = None


def pending_work(
    view: View, pathspecs: list[str], places: tuple[str, ...], moves: list[Move]
) -> list[Work]:
    """The changes that are in one of `places` after the moves."""
    changes, stashes = _status(view, pathspecs), []
    for move in moves:
        if move.stash:
            stashes.append(move.stash)
            changes += _stashed(view, pathspecs, move.stash)
        elif changes:
            applied = [w for stash in stashes for w in _stashed(move.view, move.pathspecs, stash)]
            covered = {change.path for change in [*_status(move.view, move.pathspecs), *applied]}
            for change in changes:
                if change.place in move.places and change.path in covered:
                    change.place = move.to
    return [change for change in changes if change.place in places]


def is_valuable_if_ignored(path: str) -> bool:
    """A single ignored file such as `.env` is work. An ignored folder can be built again."""
    is_remade = path.endswith(("/", *_CACHES, *_BUILD_PRODUCTS, *_WIRING)) or "/.leopold/" in path
    return not is_remade and _has_content(path)


def as_pathspecs(words: list[str]) -> list[str]:
    """What cannot be worked out may be any path."""
    if len(words) > _MAX_PATHSPECS or any(word.startswith(UNKNOWN) for word in words):
        return EVERYTHING
    return [word.replace(UNKNOWN, "*") for word in words if word] or [":(exclude)*"]


def _has_content(path: str) -> bool:
    return os.path.lexists(path) and os.lstat(path).st_size > 0


def _stashed(view: View, pathspecs: list[str], stash: str) -> list[Work]:
    """The work that applying a stash brings. Its third parent has the untracked files."""
    changes, words = [], ("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames")
    for commits in ([f"{stash}^", stash], [f"{stash}^3"]):
        fields = view.ask_or_nothing(*words, *commits, "--", *as_pathspecs(pathspecs)).split("\0")
        for raw, path in zip(fields[::2], fields[1::2], strict=False):
            *_, blob, mark = raw.split()
            if mark != "D":
                place = UNTRACKED if len(commits) == 1 else STAGED if mark == "A" else UNSTAGED
                changes.append(Work(path, place, blob, stash))
    return changes


def _status(view: View, pathspecs: list[str]) -> list[Work]:
    """Deleting or renaming a file loses no content, and a conflict can be made again."""
    words = ("status", "--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules")
    changes, committed = [], set()
    for entry in view.ask(*words, "--", *as_pathspecs(pathspecs)).split("\0"):
        if entry.startswith("? ") and not entry.endswith(_CACHES):
            changes.append(Work(entry[2:], UNTRACKED))
        elif entry.startswith("1 "):
            _, marks, *_, head_blob, index_blob, path = entry.split(" ", 8)
            committed.add(head_blob)
            if marks[0] not in ".D":
                changes.append(Work(path, STAGED, index_blob))
            if marks[1] not in ".D":
                changes.append(Work(path, UNSTAGED))
    return [
        change
        for change in changes
        if (
            change.blob not in committed
            if change.blob
            else _has_content(f"{view.top}/{change.path}")
        )
    ]
