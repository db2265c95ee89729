"""The private store of snapshots, `leopold/snapshots-v1/` in the common git directory.

It is a bare repository without refs, which also reads the real repository's objects.

    records/ID.json    one snapshot; see `Record`
    records/ID.index   git's index at that time, if there was one
    objects/           the files' contents and trees that the repository lacks
    kept/              hard links to the repository's objects, which outlive its `git gc`
    cache/             what makes the next snapshot quick; safe to delete

The guard loads this and the other modules that take a snapshot, so they import little.
"""

from __future__ import annotations

import fcntl
import json
import os
import time

from leopold_hooks.atomic import write_atomic
from leopold_hooks.git.run import GitTimeoutError, git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import NotRequired, TypedDict

    class Files(TypedDict):
        tree: str  # the exact bytes of every saved file
        usual_mode: str  # in octal, for a file that `modes` does not name
        modes: dict[str, str]
        unsaved: list[str]  # files, and folders with a slash, that were there but not saved

    class Refs(TypedDict):
        head: str  # a ref's name, or a commit if detached
        branches: dict[str, str]
        stashes: list[list[str]]  # commit and message, newest first
        operation: dict[str, str]  # git's files for a merge or rebase in progress, as Latin-1

    class Revived(TypedDict):
        tips: dict[str, str]
        stashes: list[str]

    class Record(TypedDict):
        id: int
        time: float
        reason: str
        worktree: str  # its git directory, from the common one
        files: Files
        refs: Refs
        item: NotRequired[int]
        revived: NotRequired[Revived]  # what the undo after it brought back


CLOCK_TICK = 2  # seconds, on the coarsest file systems
_STORE = "leopold/snapshots-v1"
_CONFIG = """\
[core]
\trepositoryformatversion = 1
\tprotectNTFS = false
[extensions]
\tobjectformat = {}
"""
# This outranks every .gitattributes, so no filter runs and no line end changes.
_ATTRIBUTES = "* -text -eol -crlf -filter -ident -working-tree-encoding\n"


def fields(output: str) -> list[str]:
    """What git printed under `-z`."""
    return output.split("\0")[:-1]


def joined(paths: Iterable[str]) -> bytes:
    """What git reads under `-z`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def remove_file(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def write_file(path: str, data: bytes) -> None:
    write_atomic(path, data, durable=False)


def copy_file(source: str, target: str) -> None:
    """Keeps the time, by which git tells whether an index may be trusted."""
    with open(source, "rb") as file:
        changed = os.fstat(file.fileno()).st_mtime_ns
        write_file(target, file.read())
    os.utime(target, ns=(changed, changed))


class Store:
    """As seen from one work tree. Use it in a `with`, which admits one process at a time."""

    def __init__(self, folder: str, deadline: float | None = None) -> None:
        self.deadline = deadline
        asked = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        answer = git(folder, "rev-parse", "--path-format=absolute", *asked, deadline=deadline)
        self.top, self.git_dir, self.common_dir, self._object_format = answer.split("\n")
        self.worktree = os.path.relpath(self.git_dir, self.common_dir)
        self.index = os.path.join(self.git_dir, "index")
        self.cached_index = self.path("cache", os.path.normpath(f"{self.worktree}/index"))

    def path(self, *names: str) -> str:
        return os.path.join(self.common_dir, _STORE, *names)

    def has_snapshots(self) -> bool:
        return os.path.isdir(self.path("records")) and bool(self.ids())

    def __enter__(self) -> Store:
        os.makedirs(self.path(), 0o700, exist_ok=True)  # it holds files such as .env
        self._lock = os.open(self.path(), os.O_RDONLY)
        try:
            self._wait_for_turn()
            self._prepare()
        except BaseException:
            os.close(self._lock)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def _wait_for_turn(self) -> None:
        while True:
            try:
                return fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.check_time()
                time.sleep(0.005)

    def _prepare(self) -> None:
        for name in ("refs", "records", "kept", os.path.dirname(self.cached_index)):
            os.makedirs(self.path(name), exist_ok=True)
        remove_file(f"{self.cached_index}.lock")  # left by a git that ran out of time
        if not os.path.exists(self.path("HEAD")):
            write_file(self.path("config"), _CONFIG.format(self._object_format).encode())
            write_file(self.path("info", "attributes"), _ATTRIBUTES.encode())
            write_file(self.path("objects", "info", "alternates"), b"../../../objects\n../kept\n")
            write_file(self.path("HEAD"), b"ref: refs/heads/none\n")

    def check_time(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise GitTimeoutError("the snapshot took too long")

    def git(self, *args: str, stdin: bytes = b"", index: str = "") -> str:
        """Git on the store and the work tree, with none of the person's settings."""
        env = {
            "GIT_DIR": self.path(),
            "GIT_WORK_TREE": self.top,
            "GIT_INDEX_FILE": index or self.cached_index,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
        }
        return git(self.top, *args, env=env, stdin=stdin, deadline=self.deadline)

    def real_git(self, *args: str, stdin: bytes = b"", index: str = "") -> str:
        """Git on the repository itself, without its hooks."""
        quiet = ("-c", f"core.hooksPath={os.devnull}")
        env = {"GIT_INDEX_FILE": index or self.index}
        return git(self.top, *quiet, *args, env=env, stdin=stdin, deadline=self.deadline)

    def ids(self) -> list[int]:
        """Of every work tree, newest first."""
        stems = (name.removesuffix(".json") for name in os.listdir(self.path("records")))
        return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)

    def read(self, number: int) -> Record | None:
        """None for a record that a crash cut short."""
        try:
            with open(self.path("records", f"{number}.json"), "rb") as file:
                record: Record = json.load(file)
        except ValueError:
            return None
        return record

    def records(self) -> Iterator[Record]:
        """Of this work tree, newest first."""
        found = map(self.read, self.ids())
        return (record for record in found if record and record["worktree"] == self.worktree)

    def write(self, record: Record) -> None:
        write_file(self.path("records", f"{record['id']}.json"), json.dumps(record).encode())

    def saved_index(self, number: int) -> str:
        return self.path("records", f"{number}.index")

    def forget(self, number: int) -> None:
        remove_file(self.path("records", f"{number}.json"))
        remove_file(self.saved_index(number))
