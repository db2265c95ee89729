"""Asks a repository questions, from where one git command would run. It changes nothing."""

from __future__ import annotations

import os
from functools import cached_property

from leopold_hooks.git.repository import list_worktrees
from leopold_hooks.git.run import GitError, git
from leopold_hooks.parsing.shell.command import UNKNOWN

_PASSIVE = (
    *("--no-optional-locks", "-c", "core.fsmonitor=false"),
    *("-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false"),
)


def existing_folder(path: str) -> str:
    """The nearest folder at or above a path that is there already."""
    path = path[:4096]  # no longer one can exist
    while not os.path.isdir(path):
        path = os.path.dirname(path) or "/"
    return path


class View:
    def __init__(self, folder: str, location: dict[str, str] | None = None) -> None:
        self.folder = existing_folder(folder)
        self.location = location or {}

    def ask(self, *words: str, stdin: str = "") -> str:
        env = {**self.location, "LC_ALL": "C"}
        return git(self.folder, *_PASSIVE, *words, env=env, stdin=os.fsencode(stdin))

    def ask_or_nothing(self, *words: str) -> str:
        """For questions that git answers with a failure when there is no such thing."""
        try:
            return "" if any(UNKNOWN in word for word in words) else self.ask(*words)
        except GitError:
            return ""

    @cached_property
    def _paths(self) -> list[str]:
        asked = ("rev-parse", "--path-format=absolute", "--git-common-dir")
        answer = self.ask_or_nothing(*asked, "--show-toplevel") or self.ask_or_nothing(*asked)
        return [*answer.split("\n"), ""]

    @property
    def common_dir(self) -> str:
        """Empty outside a repository."""
        return self._paths[0]

    @property
    def top(self) -> str:
        """Empty where there is no work tree."""
        return self._paths[1]

    @cached_property
    def at_top(self) -> View:
        return View(self.top or self.folder, self.location)

    @cached_property
    def config(self) -> dict[str, list[str]]:
        """Every value of each key, which is in lower case."""
        config: dict[str, list[str]] = {}
        for entry in self.ask_or_nothing("config", "--list", "-z").split("\0"):
            key, newline, value = entry.partition("\n")
            config.setdefault(key.lower(), []).append(value if newline else "true")
        return config

    @cached_property
    def worktrees(self) -> list[dict[str, str]]:
        """Each has `worktree`, and may have `HEAD` and `branch`. The main one comes first."""
        return list_worktrees(self.folder, dict(self.location)) if self.common_dir else []

    def commit(self, revision: str) -> str:
        """The commit that a revision names, or nothing."""
        name = "@{-1}" if revision == "-" else revision
        return self.ask_or_nothing(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        )

    def contains(self, tip: str, commit: str) -> bool:
        return bool(tip and commit) and self.ask_or_nothing("merge-base", tip, commit) == commit

    def blobs_on_disk(self, paths: list[str]) -> dict[str, str]:
        """The names that the content of these files would have in git. Paths start at the top."""
        files = [
            path
            for path in paths
            if os.path.isfile(full := os.path.join(self.top, path)) and not os.path.islink(full)
        ]
        hashes = self.at_top.ask_or_nothing("hash-object", "--", *files) if files else ""
        return dict(zip(files, hashes.split(), strict=False))
