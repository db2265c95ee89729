"""Reads HEAD, the branches, the stashes and a merge or rebase in progress."""

from __future__ import annotations

import os

from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.store import Store, fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Refs

STASH = "refs/stash"
OPERATION_FILES = (
    *("MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "MERGE_AUTOSTASH", "SQUASH_MSG"),
    *("CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"),
)
OPERATION_FOLDERS = ("rebase-apply", "rebase-merge", "sequencer")


def read_refs(store: Store) -> Refs:
    form = "--format=%(objectname) %(refname) %(symref) %(HEAD)"
    head, tips = "", {}
    for line in filter(None, store.real_git("for-each-ref", form, "refs/heads", STASH).split("\n")):
        commit, name, alias_of, mark = line.split(" ", 3)
        if not alias_of:
            tips[name] = commit
        if mark == "*":
            head = name
    stashes = []
    if tips.pop(STASH, None):
        log = ("log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", STASH, "--")
        stashes = [entry.split(" ", 1) for entry in fields(store.real_git(*log))]
    return {
        "head": head or _unborn_or_detached_head(store),
        "branches": tips,
        "stashes": stashes,
        "operation": _read_operation(store.git_dir),
    }


def _unborn_or_detached_head(store: Store) -> str:
    try:
        return store.real_git("symbolic-ref", "--quiet", "HEAD")
    except GitError:
        return store.real_git("rev-parse", "HEAD")


def _read_operation(git_dir: str) -> dict[str, str]:
    paths = [os.path.join(git_dir, name) for name in OPERATION_FILES]
    for name in OPERATION_FOLDERS:
        for folder, _, names in os.walk(os.path.join(git_dir, name)):
            paths += (os.path.join(folder, name) for name in names)
    contents = {}
    for path in filter(os.path.isfile, paths):
        with open(path, "rb") as file:
            contents[os.path.relpath(path, git_dir)] = file.read().decode("latin-1")
    return contents
