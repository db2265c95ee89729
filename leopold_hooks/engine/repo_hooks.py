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
from leopold_hooks.git.repository import hooks_path, resolve
from leopold_hooks.git.run import git
from leopold_hooks.git.trees import Change, reverse, scratch_index, tree_with, update_index

PRE_COMMIT, _PREK = ".pre-commit-config.yaml", "prek.toml"
#: One judges the branch, and the other the plan.
_NOT_ABOUT_FILES = ("no-commit-to-branch", "leopold-graph")
#: Given no file at all, pre-commit would stash the person's edits and judge all that is staged.
_NO_FILE = ".leopold-no-such-file"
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
                yield repo | {"hooks": [hook | {"fail_fast": False}]}


def _entries(config: Config, hook_id: str) -> list[Config]:
    return [repo for repo in config["repos"] if repo["hooks"][0]["id"] == hook_id]


def uses_pre_commit(top: str) -> bool:
    """Or prek."""
    return any(Path(top, name).exists() for name in (_PREK, PRE_COMMIT))


def _read_config(top: str) -> Config:
    import yaml  # slow to load

    if Path(top, _PREK).exists():
        return tomllib.loads(Path(top, _PREK).read_bytes().decode("utf-8-sig"))
    config: Config = yaml.safe_load(Path(top, PRE_COMMIT).read_bytes())
    return config


def _batches(paths: Sequence[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for path in paths:
        if size > _MOST_ARGUMENT_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(f"./{path}" if path.startswith("-") else path)
        size += len(path)
    yield batch or [_NO_FILE]


def _names(output: str, path: str) -> bool:
    return path in output and bool(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", output))


def _former_paths(changes: list[Change]) -> dict[str, str]:
    """Where each of the item's files was before it. A new file is left out, but not a moved one."""
    gone = {change.old: change.path for change in changes if not change.new}
    return {c.path: c.path if c.old else gone[c.new] for c in changes if c.old or c.new in gone}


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
        if head := resolve(top, "HEAD"):
            git(copy, "update-ref", "HEAD", head)
        git(copy, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
        for name in ignored:  # such as node_modules, where a hook may find its program
            if name.endswith("/"):
                with suppress(OSError):
                    Path(copy, name).symlink_to(Path(top, name))
        yield copy


def _make_empty(copy: str, paths: list[str]) -> list[str]:
    """Create these files in the copy, but none behind a link, which may lead out of it."""
    top = Path(copy).resolve()
    inside = [path for path in paths if (top / path).resolve() == top / path]
    for path in inside:
        with suppress(OSError):
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).touch()
    return inside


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
        config = self._usable_config(top)
        if not config:
            return []
        self._launcher.progress.show(job.task, "the repository's hooks")
        failures: list[FailedHook] = []
        changes = job.changes()
        for _ in range(_MOST_PASSES if changes else 0):
            failures = self._as_if_staged(job, config, changes)
            given, changes = changes, job.changes()
            if changes == given:
                break
        have_all_passed = bool(changes) and not (failures or self._told)
        self._board.log("hooks_run", index=job.item.index, key=job.key, ok=have_all_passed)
        return [
            failed
            for alone, failed in self._by_entry(job, config, failures)
            if self._is_the_items(job, alone, failed)
        ]

    def fails_anywhere(self, hook_id: str) -> list[FailedHook]:
        """Run one hook on all files of the main tree."""
        config = self._usable_config(self._top)
        repos = _entries(config, hook_id) if config else []
        if not (config and repos):
            return []
        return read_failures(self._call(self._top, config | {"repos": repos}, "run", "-a")[1])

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
            # JSON is YAML, but for its way to escape an emoji.
            path.write_text(json.dumps(config, default=str, ensure_ascii=False), "utf-8")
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
        if not uses_pre_commit(top):
            return None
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

    def _as_if_staged(self, job: Job, config: Config, changes: list[Change]) -> list[FailedHook]:
        """Run on the item's files, with an index of our own in which its work is staged."""
        top = job.repository.top
        with scratch_index(job.repository) as index:
            update_index(top, changes, index)
            return self._on_files(top, config, [c.path for c in changes if c.new], index)

    def _by_entry(
        self, job: Job, config: Config, failures: list[FailedHook]
    ) -> Iterator[tuple[Config, FailedHook]]:
        """Each failure with a configuration of its hook alone. Several may share an id."""
        for hook_id in dict.fromkeys(failed.id for failed in failures):
            entries = _entries(config, hook_id)
            found = [failed for failed in failures if failed.id == hook_id]
            for entry in entries:
                alone = config | {"repos": [entry]}
                if len(entries) > 1:
                    found = self._as_if_staged(job, alone, job.changes())
                yield from ((alone, failed) for failed in found)

    def _is_the_items(self, job: Job, alone: Config, failed: FailedHook) -> bool:
        """Whether it passed before the item, or complains of a file that it did not then."""
        if _NO_PROGRAM.search(failed.output):
            self._tell_once(failed.id, "its program is missing")
            return False
        changes = job.changes()
        former = _former_paths(changes)
        named = [change.path for change in changes if _names(failed.output, change.path)]
        if not former.keys() >= set(named):
            return True
        before = self._output_before(job, alone, changes, has_names=bool(named))
        if not (before and all(_names(before, former[path]) for path in named)):
            return True
        self._tell_once(failed.id, "it fails without the item's changes too")
        return False

    def _output_before(
        self, job: Job, alone: Config, changes: list[Change], *, has_names: bool
    ) -> str:
        """What a hook prints if it fails without the item's changes too."""
        paths = [change.path for change in changes if change.old]
        with _copy_without(job, changes) as copy:
            if alone["repos"][0]["hooks"][0].get("pass_filenames") is False:
                paths = git(copy, "ls-files", "-z").split("\0")[:-1]  # it looks at all of them
            elif not has_names:
                # A hook that is simply broken shows that only if it is given a file.
                paths += _make_empty(copy, [change.path for change in changes if not change.old])
            # The first pass may fail only because it fixes something.
            failures = self._on_files(copy, alone, paths) and self._on_files(copy, alone, paths)
        return "\n".join(failed.output for failed in failures)
