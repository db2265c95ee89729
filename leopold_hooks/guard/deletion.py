"""Deleting by hand what git would refuse to: the `outside` class, `.git` and worktrees."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.branches import drop_stashes
from leopold_hooks.git.intent.changes import EVERYTHING, STAGED
from leopold_hooks.git.intent.forecast import Forecast, is_within
from leopold_hooks.guard.writes import Write

_HISTORY = ("objects", "objects/pack", "refs", "packed-refs", "HEAD")


def vital_folders(project_root: str) -> dict[str, str]:
    """Each with the words for it. The widest comes first."""
    home = os.path.realpath(os.path.expanduser("~"))
    folders = {"/": "everything", home: "the home folder"}
    return {**folders, project_root: "the whole project"} | folders if project_root else folders


def wipes(write: Write, folder: str) -> bool:
    """Whether a recursive deletion takes the folder, or empties it as `folder/*` does."""
    inside = folder.rstrip("/") + "/*"
    return write.is_deep and (write.covers(folder) or write.path in (inside, inside + "*"))


def play_deletion(write: Write, git: Forecast) -> None:
    """Notes the work that goes with the repository's own folder, a part of it, or a worktree."""
    common = git.view.common_dir
    if not common:
        return
    if write.covers(common) or any(write.names(f"{common}/{name}") for name in _HISTORY):
        _lose_history(git)
    elif write.covers(f"{common}/logs/refs/stash") or write.covers(f"{common}/refs/stash"):
        drop_stashes(git)
    elif is_within(write.path, f"{common}/refs"):
        for ref in [ref for ref in git.refs.tips if write.covers(f"{common}/{ref}")]:
            git.move_ref(ref)
    for tree in git.view.worktrees[1:]:
        if wipes(write, tree["worktree"]):
            git.lose_worktree(tree["worktree"])


def _lose_history(git: Forecast) -> None:
    remote = [tip for ref, tip in git.refs.tips.items() if ref.startswith("refs/remotes/")]
    lost = git.refs.unheld(git.refs.holders, remote)
    git.lose_commits([commit.split()[0] for commit in lost], "this repository")
    if not lost:
        git.lose_files(git.work(EVERYTHING, (STAGED,)))
