"""Deleting by hand what git would refuse to: the `outside` class, `.git` and worktrees."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.changes import EVERYTHING, STAGED
from leopold_hooks.git.intent.forecast import Forecast, is_within
from leopold_hooks.guard.writes import Write

_HISTORY = ("objects", "refs", "refs/heads", "logs", "packed-refs", "HEAD")


def vital_folder(write: Write, project_root: str) -> str:
    """Names the root, home or project folder that a recursive deletion would take or empty."""
    home = os.path.realpath(os.path.expanduser("~"))
    places = {project_root: "the whole project", home: "the home folder", "/": "everything"}
    for folder, name in reversed(places.items()):
        above = Write(write.path, is_deep=True)
        emptied = write.path.removesuffix("*").removesuffix("*")
        is_emptied = emptied != write.path and emptied == folder.rstrip("/") + "/"
        is_inside = write.path != folder and is_within(write.path, folder)
        if folder and (is_emptied or (not is_inside and above.hits(folder))):
            return name
    return ""


def play_deletion(write: Write, git: Forecast) -> None:
    """Notes the work that goes with the repository's own folder, a part of it, or a worktree."""
    common = git.view.common_dir
    if not common:
        return
    parts = [f"{common}/{name}" for name in _HISTORY]
    is_whole = write.is_deep and not is_within(write.path, common) and write.hits(common)
    if (
        is_whole
        or any(map(write.names, [common, *parts]))
        or is_within(write.path, parts[0] + "/pack")
    ):
        _lose_history(git)
    elif write.names(f"{common}/logs/refs/stash") or write.names(f"{common}/refs/stash"):
        from leopold_hooks.git.intent.branches import drop_stashes

        drop_stashes(git)
    for ref in list(git.refs.tips) if is_within(write.path, parts[1]) else ():
        if write.hits(f"{common}/{ref}"):
            git.move_ref(ref)
    for tree in git.view.worktrees[1:] if write.is_deep else ():
        top = tree["worktree"]
        if (write.path == top or not is_within(write.path, top)) and write.hits(top):
            git.lose_worktree(top)


def _lose_history(git: Forecast) -> None:
    remote = [tip for ref, tip in git.refs.tips.items() if ref.startswith("refs/remotes/")]
    lost = git.refs.unheld(git.refs.holders, remote)
    git.lose_commits([commit.split()[0] for commit in lost], "this repository")
    if not lost:
        git.lose_files(git.work(EVERYTHING, (STAGED,)))
