"""The uncommitted files of submodules and nested repositories. Their own git holds the rest."""

from __future__ import annotations

import os

from leopold_hooks.git.run import GitError, GitTimeoutError, git
from leopold_hooks.git.snapshot.store import GITLINK, Store, fields, read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_STATUS = (
    *("status", "--porcelain", "-z"),
    *("--untracked-files=all", "--ignore-submodules=all", "--no-renames"),
)
_PASSIVE = ("--no-optional-locks", "-c", "core.fsmonitor=false")


def is_linked_worktree(folder: str) -> bool:
    return os.path.isfile(f"{folder}/.git") and b"/worktrees/" in read_file(f"{folder}/.git")


def uncommitted_in(store: Store, folders: Iterable[str]) -> dict[str, list[str]]:
    """For each repository among the folders or within them. A linked worktree is left out."""
    found, pending = {}, sorted(folders)
    while pending:
        folder = pending.pop()
        full = f"{store.top}/{folder[:-1]}"
        if not os.path.exists(f"{full}/.git") or is_linked_worktree(full):
            continue
        try:
            paths = [folder + name for name in _listed(store, full)]
        except GitTimeoutError:
            raise
        except GitError:
            continue
        found[folder] = [path for path in paths if not path.endswith("/")]
        pending += (path for path in paths if path.endswith("/"))
    return found


def _listed(store: Store, folder: str) -> list[str]:
    """Edits come before new files. The repositories in it end with a slash."""

    def ask(*words: str) -> list[str]:
        env = {"GIT_CEILING_DIRECTORIES": os.path.dirname(folder), "NOTHING": ""}
        return fields(git(folder, *_PASSIVE, *words, env=env, deadline=store.deadline))

    # It may have come out of an archive, so none of the programs that it names may run.
    keys = ask("config", "--list", "--name-only", "-z")
    unset = [f"--config-env={key}=NOTHING" for key in keys if key.startswith("filter.")]
    names = [row[3:] for row in ask(*unset, *_STATUS)]
    if os.path.exists(f"{folder}/.gitmodules"):
        rows = ask("ls-files", "-z", "--stage")
        names += (row.partition("\t")[2] + "/" for row in rows if row.startswith(GITLINK))
    return names
