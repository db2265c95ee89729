"""What an item's work must pass: the repository's hooks, and the person's `check:` commands."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.jobs import Job
from leopold_hooks.engine.processes import TIMED_OUT
from leopold_hooks.engine.repo_hooks import FailedHook, RepositoryHooks
from leopold_hooks.engine.session import Launcher
from leopold_hooks.git.run import GitError, git
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.store.activity import ActivityLog, masked_ends
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import State, update_state

_RETURNED_OUTPUT = 12_000
_HOOK = "pre-commit run "


@dataclass(frozen=True)
class RedCheck:
    command: str
    exit: int
    output: str

    @property
    def runs_tests(self) -> bool:
        """Of a hook: whether its id says so."""
        return bool(
            re.search(r"(?i)(?:tests?|rspec|jest)$|^test", self.command.removeprefix(_HOOK))
        )


def _as_checks(hooks: list[FailedHook]) -> list[RedCheck]:
    return [RedCheck(_HOOK + hook.id, 1, hook.output[:_RETURNED_OUTPUT]) for hook in hooks]


@contextmanager
def _known_to_git(top: str, paths: list[str]) -> Iterator[None]:
    """Have `git ls-files` list new files for a while, with nothing staged."""
    known = set(git(top, "ls-files", "-z").split("\0")) if paths else set()
    listing = os.fsencode("".join(f"{path}\0" for path in paths if path not in known))
    if not listing:
        yield
        return
    adding = ("add", "--intent-to-add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
    with suppress(GitError):  # the checks can run all the same
        git(top, "--literal-pathspecs", *adding, stdin=listing)
    try:
        yield
    finally:
        with suppress(GitError):
            git(top, "update-index", "-z", "--force-remove", "--stdin", stdin=listing)


class Checks:
    def __init__(self, board: Board, launcher: Launcher, top: str) -> None:
        self._board = board
        self._launcher = launcher
        self._hooks = RepositoryHooks(board, launcher, top) if launcher.settings.hooks else None
        self.commands = launcher.settings.check
        #: Those that hold no item back, since they failed before it began.
        self.already_red = State(board.project).red_checks
        #: The keys of the items whose tests are meant to fail, for each check.
        self._writers: dict[str, set[str]] = {}

    def run_hooks(self, job: Job) -> list[RedCheck]:
        """Return the hooks that fail on the item's files, once the fixers have done their part."""
        failed = self._hooks.run(job) if self._hooks else []
        red = _as_checks(failed)
        for check in red:
            self._log(check, job.key, job.item.index)
        return red

    def run(self, job: Job) -> list[RedCheck]:
        """Return the `check:` commands that fail on the item's work."""
        if not self.commands:
            return []
        self._launcher.progress.show(job.task, "checks")
        # A check that asks git for the files, as `pre-commit run --all-files` does, must see these.
        new_files = [change.path for change in job.changes() if not change.old]
        with _known_to_git(job.repository.top, new_files):
            red = self._run(self.commands, job.cwd, job.key, job.item.index)
        passed = set(self.commands) - {check.command for check in red}
        # One that passes is held against the items that begin from then on.
        if mended := {c for c in passed & self.already_red if self._has_failing_tests(job, c)}:
            self._keep(self.already_red - mended)
        return red

    def _has_failing_tests(self, job: Job, command: str) -> bool:
        """A worktree lacks those that were written beside it, so a pass there proves nothing."""
        board = self._board
        writers = self._writers.get(command, set()) & board.by_key.keys()
        item = board.by_key.get(job.key, job.item)
        return not job.is_in_worktree or all(
            board.depends_on(item, board.by_key[key].index) for key in writers
        )

    def take_baseline(self) -> None:
        """Learn which checks fail before any agent has worked, so that none is blamed for them."""
        board, progress = self._board, self._launcher.progress
        open_work = [board.record(i) for i in board.routing.having(Status.OPEN) if i.traits.is_work]
        # Unfinished work in the tree may be what broke them, and then the earlier look stands.
        has_unfinished_work = any(record.changes and not record.apart for record in open_work)
        if not (open_work and self.commands) or has_unfinished_work:
            return
        red = self._run_on_main_tree(self.commands)
        self._keep({check.command for check in red})
        for check in red:
            board.log("check_already_red", command=mask_secrets(check.command), exit=check.exit)
            progress.say(
                f"The check `{check.command}` already fails (exit {check.exit}), before any item. "
                "Until it has passed once, it holds no item back.",
                "yellow",
            )

    def excuse(self, job: Job, commands: Collection[str]) -> None:
        """Count checks as already red, since an item has written a test that is meant to fail."""
        for command in commands:
            self._writers.setdefault(command, set()).add(job.key)
        self._keep(self.already_red | set(commands))

    @contextmanager
    def excusing_red(self) -> Iterator[None]:
        """Excuse what is red now, but only for a while: an unfinished item may answer for it."""
        before = self.already_red
        self.already_red = before | {check.command for check in self.still_red(self.commands)}
        try:
            yield
        finally:
            self._keep(before & self.already_red)

    def still_red(self, commands: Collection[str]) -> list[RedCheck]:
        """Those of the commands that are still checks or hooks, and fail in the main tree."""
        red = self._run_on_main_tree([command for command in self.commands if command in commands])
        for command in sorted(set(commands) - set(self.commands)):
            if self._hooks and command.startswith(_HOOK):
                red += _as_checks(self._hooks.fails_anywhere(command.removeprefix(_HOOK)))
        return red

    def _run_on_main_tree(self, commands: Collection[str]) -> list[RedCheck]:
        self._launcher.progress.show("checks", "looking at the tree as it is")
        try:
            return self._run(commands, Path(self._board.project.root), "baseline", 0)
        finally:
            self._launcher.progress.show("checks", None)

    def _run(self, commands: Collection[str], cwd: Path, key: str, index: int) -> list[RedCheck]:
        red, log = [], self._board.folder.log_path(key, "check")
        for command in commands:
            status = self._launcher.shell(command, cwd, log)
            exit_status = TIMED_OUT if status is None else status
            check = RedCheck(command, exit_status, read_excerpt(log, _RETURNED_OUTPUT))
            self._log(check, key, index)
            if exit_status:
                red.append(check)
        return red

    def _log(self, check: RedCheck, key: str, index: int) -> None:
        command = mask_secrets(check.command)
        shown = {"output": masked_ends(check.output)} if check.exit else {}
        self._board.log("check", index=index, key=key, command=command, exit=check.exit, **shown)
        activity = ActivityLog(self._board.folder, index, key, "check")
        activity.append("ran", check.command)
        activity.append("printed", check.output)

    def _keep(self, already_red: set[str]) -> None:
        self.already_red = already_red
        update_state(self._board.project, red_checks=sorted(already_red))
