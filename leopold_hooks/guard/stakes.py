"""The files that a call names, which its snapshot saves before all others."""

from __future__ import annotations

import os

from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.protected import work_tree_top
from leopold_hooks.guard.verdict import Verdict
from leopold_hooks.guard.writes import Write, is_traceable, real_path, takes_paths
from leopold_hooks.parsing.shell.command import Command, resolve_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.harness.payloads import ToolCall
    from leopold_hooks.store.project import Project

_MAX_WORDS = 200


class Stakes:
    """Absolute paths that exist."""

    def __init__(self) -> None:
        #: Each with the part of the line that deletes it.
        self.deleted: dict[str, str] = {}
        self.written: set[str] = set()
        #: Operands of programs of which nothing is known.
        self.mentioned: set[str] = set()

    def see(self, command: Command, writes: list[Write]) -> None:
        for write in writes:
            paths = existing(write.path)
            if write.deletes:
                self.deleted |= dict.fromkeys(paths, command.source)
            elif not write.is_deep:
                self.written.update(filter(os.path.isfile, paths))
        is_known = takes_paths(command.program) or command.program == "git"
        for word in () if is_known else command.words[1:_MAX_WORDS]:
            path = resolve_path(command.cwd, word.rpartition("=")[2])
            if is_traceable(path) and os.path.isfile(path):
                self.mentioned.add(os.path.realpath(path))

    def deleted_within(self, places: list[str]) -> dict[str, str]:
        """The places that are deleted, and what is deleted in them."""
        folders = tuple(f"{place.rstrip('/')}/" for place in places)
        found = {path: part for path, part in self.deleted.items() if path.startswith(folders)}
        for place in folders if self.deleted else ():
            above = place
            while (above := os.path.dirname(above)) != "/":
                if above in self.deleted:
                    found[place[:-1]] = self.deleted[above]
        return found


def before_edit(call: ToolCall, project: Project | None) -> Verdict:
    """An edit tool needs a snapshot if it overwrites content that the last commit lacks."""
    verdict = Verdict()
    verdict.stakes = Stakes()
    homes = [
        work_tree_top(os.path.realpath(call.cwd)),
        work_tree_top(project.root) if project else "",
    ]
    folders = []
    for name in call.paths:
        path = real_path(call.cwd, os.path.expanduser(name))
        folder = _snapshot_folder(path, homes) if os.path.isfile(path) else ""
        if folder and not _is_committed(path):
            folders.append(folder)
            verdict.stakes.written.add(path)
    if folders and Policy(project).settings.snapshots:
        verdict.snapshot_folders = list(dict.fromkeys(folders))
    return verdict


def _snapshot_folder(path: str, homes: list[str]) -> str:
    """A linked worktree has its own snapshots. A submodule's file goes into its parent's."""
    from leopold_hooks.git.snapshot.inner import is_linked_worktree

    top = work_tree_top(path)
    home = next((home for home in homes if home and path.startswith(f"{home}/")), "")
    return top if is_linked_worktree(top) else home


def _is_committed(path: str) -> bool:
    """Whether the commit at HEAD has the file byte for byte."""
    from leopold_hooks.git.run import GitError, git

    folder, name = os.path.split(path)
    try:
        committed = git(folder, "rev-parse", "--verify", "--quiet", f"HEAD:./{name}")
        return committed == git(folder, "hash-object", "--no-filters", "--", name)
    except GitError:
        return False


def existing(pattern: str) -> list[str]:
    """What a path or a glob stands for."""
    if not is_traceable(pattern):
        return []
    if os.path.lexists(pattern):
        return [pattern]
    if not any(wildcard in pattern for wildcard in "*?["):
        return []
    from glob import glob

    return glob(pattern)
