"""Commits a part of what is staged, with the person's hooks running."""

import os
import subprocess
from collections.abc import Collection

from leopold_hooks.git.replay import set_staged, stage
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.run import git
from leopold_hooks.git.safe_write import keeping_unrecorded
from leopold_hooks.git.trees import (
    all_changes,
    entries_on_disk,
    head_tree,
    nul_joined,
    scratch_index,
)


def commit_tree(
    repository: Repository,
    tree: str,
    message: str,
    *,
    edit: bool,
    hidden: Collection[str],
    halfway: Collection[str],
) -> bool:
    """From an index of its own, so that what else is staged stays out. False if git refuses.

    To a hook the rest looks unstaged, and it may stash that. It finds no change in the `hidden`
    files. The `halfway` ones are committed in an earlier version than is on disk.
    """
    top = repository.top
    with scratch_index(repository) as index, keeping_unrecorded(repository, halfway):
        git(top, "read-tree", "--reset", tree, env=index)
        if hidden:
            hiding = ("update-index", "--skip-worktree", "-z", "--stdin")
            git(top, *hiding, env=index, stdin=nul_joined(hidden))
        options = ["--edit"] if edit else ["--cleanup=whitespace"]
        command = ["git", "commit", "--quiet", *options, "--message", message]
        return subprocess.run(command, cwd=top, env=os.environ | index).returncode == 0


def take_up_hooks_edits(repository: Repository, tree: str) -> list[str]:
    """Stage what a hook staged in the commit of `tree`, or its revert would be staged.

    Returns those paths.
    """
    top = repository.top
    edits = all_changes(top, tree, head_tree(top))
    conflicts = stage(repository, edits) if edits else []
    # A hook's `git add` takes the file from the disk, and so with all that was staged of it.
    on_disk = entries_on_disk(repository, conflicts)
    set_staged(top, [c for c in edits if on_disk.get(c.path) == c.new])
    return [change.path for change in edits]
