"""Runs the repository's own pre-commit hooks on an item's files, as its commit will.

Only what the item can mend holds it back: not a hook that cannot be installed, nor one that
fails without the item's changes too.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import threading
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.jobs import Job
from leopold_hooks.engine.session import Launcher
from leopold_hooks.git.repository import hooks_path
from leopold_hooks.git.run import git
from leopold_hooks.git.trees import Change, reverse, scratch_index, tree_with, update_index

_PRE_COMMIT, _PREK = ".pre-commit-config.yaml", "prek.toml"
#: One judges the branch, and the other the plan.
_NOT_ABOUT_FILES = ("no-commit-to-branch", "leopold-graph")
_MOST_PASSES = 3  # one fixer may undo another's work for ever
_MOST_ARGUMENT_BYTES = 100_000
_RESULT = re.compile(r"(?m)^.*\.{3}.*(?:Failed|Passed|Skipped)$")
_FAILED_HOOK = re.compile(r"Failed\n\s*- hook id: (\S+)")
_NO_PROGRAM = re.compile(r"(?m)^\s*(?:- exit code: 127|Executable `.*` not found)$")

Config = dict[str, Any]


@dataclass(frozen=True)
class FailedHook:
    id: str
    output: str


def read_failures(output: str) -> list[FailedHook]:
    starts = [found.start() for found in _RESULT.finditer(output)]
    reports = (output[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
    return [
        FailedHook(found[1], report.strip())
        for report in reports
        if (found := _FAILED_HOOK.search(report))
    ]


def _each_alone(config: Config) -> Iterator[Config]:
    """The repositories of a configuration, with one entry for each hook that is about files."""
    for repo in config.get("repos") or ():
        for hook in repo.get("hooks") or ():
            if hook["id"] not in _NOT_ABOUT_FILES:
                yield repo | {"hooks": [hook]}


def _read_config(top: str) -> Config:
    import yaml  # slow to load

    if Path(top, _PREK).exists():
        return tomllib.loads(Path(top, _PREK).read_bytes().decode("utf-8-sig"))
    config: Config = yaml.safe_load(Path(top, _PRE_COMMIT).read_bytes())
    return config


def _batches(paths: Sequence[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for path in paths:
        if size > _MOST_ARGUMENT_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(f"./{path}" if path.startswith("-") else path)
        size += len(path)
    yield batch


@contextmanager
def _copy_without(job: Job, changes: list[Change]) -> Iterator[str]:
    """A throw-away repository with the files as they would be without the item."""
    top = job.repository.top
    tree = tree_with(top, job.before, reverse(changes))
    ignored = git(top, "ls-files", "-zoi", "--exclude-standard", "--directory").split("\0")[:-1]
    with tempfile.TemporaryDirectory(prefix="leopold-") as copy:
        branch = git(top, "branch", "--show-current") or "detached"
        form = git(top, "rev-parse", "--show-object-format")
        git(copy, "init", "-q", "--template=", f"--object-format={form}", "-b", branch)
        objects = os.path.join(job.repository.common_dir, "objects")
        Path(copy, ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        git(copy, "read-tree", "--reset", "-u", tree)
        for name in ignored:  # such as node_modules, where a hook may find its program
            if name.endswith("/"):
                with suppress(OSError):
                    Path(copy, name).symlink_to(Path(top, name))
        yield copy


class RepositoryHooks:
    def __init__(self, board: Board, launcher: Launcher, top: str) -> None:
        self._board = board
        self._launcher = launcher
        self._top = top
        self._lock = threading.Lock()
        self._installs: dict[str, bool] = {}
        self._told: set[str] = set()

    def run(self, job: Job) -> list[FailedHook]:
        """Let the fixers fix the item's files, and return the failures that are the item's."""
        top = job.repository.top
        if not any(Path(top, name).exists() for name in (_PREK, _PRE_COMMIT)):
            return []
        config = self._usable_config(top)
        if not (config and job.changes()):
            return []
        self._launcher.progress.show(job.task, "the repository's hooks")
        failures: list[FailedHook] = []
        for _ in range(_MOST_PASSES):
            changes = job.changes()
            failures = self._as_if_staged(job, config, changes, changes)
            if job.changes() == changes:
                break
        return [hook for hook in failures if self._is_the_items(job, config, hook)]

    def _tell_once(self, hook: str, reason: str) -> None:
        if hook not in self._told:
            self._told.add(hook)
            self._board.log("hook_passed_over", hook=hook, reason=reason)
            self._launcher.progress.say(f"  `{hook}` holds no item back: {reason}.", "yellow")

    def _program(self) -> list[str]:
        """prek where the repository is set up for it, and else the pre-commit that we come with."""
        hook = Path(hooks_path(self._top), "pre-commit")
        is_preks = Path(self._top, _PREK).exists() or (
            hook.is_file() and b"prek" in hook.read_bytes()
        )
        prek = shutil.which("prek") if is_preks else None
        return [prek] if prek else [sys.executable, "-P", "-m", "pre_commit"]

    def _call(
        self, top: str, config: Config, command: str, *words: str, env: Mapping[str, str] = {}
    ) -> tuple[int | None, str]:
        launcher = self._launcher
        with tempfile.TemporaryDirectory(prefix="leopold-") as folder:
            path, output = Path(folder, "hooks.yaml"), Path(folder, "output")
            path.write_text(json.dumps(config, default=str))  # JSON is YAML
            status = launcher.processes.run(
                [*self._program(), command, "--color=never", f"--config={path}", *words],
                cwd=Path(top),
                env={**launcher.environment, **env},
                timeout=launcher.settings.tool_timeout,
                output=output,
            )
            return status, output.read_text("utf-8", "replace")

    def _can_install(self, top: str, config: Config) -> bool:
        key = json.dumps(config, default=str)
        if key not in self._installs:
            self._installs[key] = self._call(top, config, "install-hooks")[0] == 0
        return self._installs[key]

    def _usable_config(self, top: str) -> Config | None:
        """The hooks that can be installed: one that cannot would keep all from running."""
        import yaml

        try:
            config = _read_config(top) | {"fail_fast": False}
            repos = list(_each_alone(config))
        except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError):
            self._tell_once("pre-commit", "its configuration cannot be read")
            return None
        with self._lock:
            if repos and not self._can_install(top, config | {"repos": repos}):
                repos = [r for r in repos if self._installs_alone(top, config, r)]
        return config | {"repos": repos} if repos else None

    def _installs_alone(self, top: str, config: Config, repo: Config) -> bool:
        # An unreachable repository is tried once, and not once for each of its hooks.
        is_usable = self._can_install(
            top, config | {"repos": [repo | {"hooks": []}]}
        ) and self._can_install(top, config | {"repos": [repo]})
        if not is_usable:
            self._tell_once(repo["hooks"][0]["id"], "it cannot be installed")
        return is_usable

    def _on_files(
        self, top: str, config: Config, paths: Sequence[str], env: Mapping[str, str] = {}
    ) -> list[FailedHook]:
        failures = []
        for batch in _batches(paths):
            status, output = self._call(top, config, "run", "--files", *batch, env=env)
            found = read_failures(output)
            if status != 0 and not found:
                self._tell_once("pre-commit", "it broke off, or ran out of time")
            failures += found
        return failures

    def _as_if_staged(
        self, job: Job, config: Config, changes: list[Change], chosen: list[Change]
    ) -> list[FailedHook]:
        """Run on the chosen files, with an index of our own in which the item's work is staged."""
        top = job.repository.top
        with scratch_index(job.repository) as index:
            update_index(top, changes, index)
            return self._on_files(top, config, [c.path for c in chosen if c.new], index)

    def _is_the_items(self, job: Job, config: Config, failed: FailedHook) -> bool:
        if _NO_PROGRAM.search(failed.output):
            self._tell_once(failed.id, "its program is missing")
            return False
        repos = [repo for repo in config["repos"] if repo["hooks"][0]["id"] == failed.id]
        alone, changes = config | {"repos": repos}, job.changes()
        if not self._failed_before(job, alone, changes):
            return True
        new = [change for change in changes if not change.old]
        on_new_files = self._as_if_staged(job, alone, changes, new) if new else []
        if any(change.path in hook.output for hook in on_new_files for change in new):
            return True
        self._tell_once(failed.id, "it fails without the item's changes too")
        return False

    def _failed_before(self, job: Job, config: Config, changes: list[Change]) -> bool:
        paths = [change.path for change in changes if change.old]
        with _copy_without(job, changes) as copy:
            if any(repo["hooks"][0].get("pass_filenames") is False for repo in config["repos"]):
                paths = git(copy, "ls-files", "-z").split("\0")[:-1]  # it looks at all of them
            # The first pass may fail only because it fixes something.
            return all(self._on_files(copy, config, paths) for _ in range(2))
