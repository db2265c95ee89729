"""The private store of snapshots, `leopold/snapshots-v1/` in the common git directory.

It is a bare repository without refs, which also reads the real repository's objects.

    records/ID.json    one snapshot; see `Record`
    records/ID.index   git's index at that time, if there was one
    objects/           the files' contents and trees that the repository lacks
    large/, pieces/    the contents of large files, in pieces that their versions share
    kept/              hard links to the repository's objects, which outlive its `git gc`
    cache/             what makes the next snapshot quick; safe to delete

The guard loads this and the other modules that take a snapshot, so they import little.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from _thread import allocate_lock, start_new_thread

from leopold_hooks.atomic import write_atomic
from leopold_hooks.git.run import GitError, GitTimeoutError, git, git_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import NotRequired, TypedDict, TypeVar

    First = TypeVar("First")
    Second = TypeVar("Second")

    class Files(TypedDict):
        tree: str  # the exact bytes of every saved file
        usual_mode: str  # in octal, for a file that `modes` does not name
        modes: dict[str, str]  # also of private folders, with a slash
        unsaved: list[str]  # files, and folders with a slash, that were there but not saved
        # Those of them that cannot be built again: a file's size, time and `checksum_before` its
        # end, or nothing for a folder.
        at_risk: NotRequired[dict[str, list[int]]]
        inner: NotRequired[dict[str, list[str]]]  # what each repository in it had not committed
        is_partial: NotRequired[bool]  # time ran out, and `unsaved` has what was left to do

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
        is_midway: NotRequired[bool]  # the state in which an interrupted undo left things


CLOCK_TICK = 2  # seconds, on the coarsest file systems
LONGEST_AGE = 7 * 24 * 3600
STORE = "leopold/snapshots-v1"
SYMLINK, GITLINK = "120000", "160000"  # git's modes
DAMAGED = ".damaged-"  # between the store's name and the time at which it was set aside
_CONFIG = """\
[core]
\trepositoryformatversion = 1
\tprotectNTFS = false
[extensions]
\tobjectformat = {}
"""
_FIXED_FILES = {
    # This outranks every .gitattributes, so no filter runs and no line end changes.
    "info/attributes": "* -text -eol -crlf -filter -ident -working-tree-encoding\n",
    "objects/info/alternates": "../../../objects\n../kept\n",
    "HEAD": "ref: refs/heads/none\n",
}
_FOLDERS = ("refs", "records", "kept", "large", "pieces")
_RECORD = {"id": int, "time": float, "reason": str, "worktree": str, "files": dict, "refs": dict}
_PARTS = {"tree", "usual_mode", "modes", "unsaved", "head", "branches", "stashes", "operation"}
_SAMPLE = 4096


class DamagedStoreError(GitError):
    """The store has lost something that a new snapshot would rely on."""


def fields(output: str) -> list[str]:
    """What git printed under `-z`."""
    return output.split("\0")[:-1]


def joined(paths: Iterable[str]) -> bytes:
    """What git reads under `-z`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def lines(names: Iterable[str]) -> bytes:
    """What git reads as a list of objects."""
    return "".join(f"{name}\n" for name in names).encode()


def remove_file(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)


def read_file(path: str) -> bytes:
    """Empty if it is absent."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def write_file(path: str, data: bytes) -> None:
    write_atomic(path, data, durable=False)


def copy_file(source: str, target: str) -> None:
    """Keeps the time, by which git tells whether an index may be trusted."""
    with open(source, "rb") as file:
        changed = os.fstat(file.fileno()).st_mtime_ns
        write_file(target, file.read())
    os.utime(target, ns=(changed, changed))


def stamp_of(path: str) -> list[int]:
    """The size and the time of the last change, or nothing if the file is absent."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def checksum_before(path: str, end: int) -> int:
    """Of the last bytes, by which a file that has only grown is told from one written anew."""
    from zlib import crc32

    try:
        with open(path, "rb") as file:
            return crc32(os.pread(file.fileno(), min(end, _SAMPLE), max(0, end - _SAMPLE)))
    except OSError:
        return 0


def link_or_copy(index: str, target: str) -> None:
    """Git replaces an index and never writes into it, so a hard link is a copy."""
    remove_file(target)
    if os.path.exists(index):
        try:
            os.link(index, target)
        except OSError:
            copy_file(index, target)


def together(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """Runs both at once, for two jobs that each wait for a git."""
    results: list[Second] = []
    errors: list[Exception] = []
    running = allocate_lock()

    def run_second() -> None:
        try:
            results.append(second())
        except Exception as error:
            errors.append(error)
        finally:
            running.release()

    running.acquire()
    start_new_thread(run_second, ())
    try:
        result = first()
    finally:
        running.acquire()
    if errors:
        raise errors[0]
    return result, results[0]


class Store:
    """As seen from one work tree. Use it in a `with`, which admits one process at a time."""

    def __init__(self, folder: str, deadline: float | None = None) -> None:
        self.deadline = deadline
        asked = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
        answer = git(folder, "rev-parse", "--path-format=absolute", *asked, deadline=deadline)
        self.top, self.git_dir, self.common_dir, self.object_format = answer.split("\n")
        self.root = os.path.join(self.common_dir, STORE)
        self.worktree = os.path.relpath(self.git_dir, self.common_dir)
        self.index = os.path.join(self.git_dir, "index")
        self.cached_index = self.path("cache", os.path.normpath(f"{self.worktree}/index"))
        #: Where this process has put a damaged store, if it has.
        self.set_aside_as = ""
        #: The bytes that this process has added, roughly.
        self.growth = 0

    def path(self, *names: str) -> str:
        return os.path.join(self.root, *names)

    def has_snapshots(self) -> bool:
        return os.path.isdir(self.path("records")) and bool(self.ids())

    def __enter__(self) -> Store:
        if os.path.lexists(self.root) and not os.path.isdir(self.root):
            os.rename(self.root, self._name_for_damaged())
        os.makedirs(self.root, 0o700, exist_ok=True)  # it holds files such as .env
        self._lock = os.open(self.root, os.O_RDONLY)
        try:
            self._wait_for_turn()
            try:
                self._prepare()
            except (FileExistsError, NotADirectoryError, IsADirectoryError):
                self.set_aside()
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
        """Makes the folders and the files that never change, or mends them."""
        for name in (*_FOLDERS, os.path.dirname(self.cached_index)):
            os.makedirs(self.path(name), exist_ok=True)
        remove_file(f"{self.cached_index}.lock")  # left by a git that ran out of time
        for name, text in {"config": _CONFIG.format(self.object_format), **_FIXED_FILES}.items():
            if read_file(self.path(name)) != text.encode():
                write_file(self.path(name), text.encode())

    def _name_for_damaged(self) -> str:
        self.set_aside_as = f"{self.root}{DAMAGED}{time.time_ns()}"
        return self.set_aside_as

    def set_aside(self) -> None:
        """Starts anew. The folder itself stays, since others are waiting for its lock."""
        os.mkdir(self._name_for_damaged(), 0o700)
        for name in os.listdir(self.root):
            os.rename(self.path(name), f"{self.set_aside_as}/{name}")
        self._prepare()

    def check_time(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise GitTimeoutError("the snapshot took too long")

    def git_bytes(self, *args: str, stdin: bytes = b"", index: str = "") -> bytes:
        """Git on the store and the work tree, with none of the person's settings."""
        env = {
            "GIT_DIR": self.root,
            "GIT_WORK_TREE": self.top,
            "GIT_INDEX_FILE": index or self.cached_index,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
            "GIT_FLUSH": "0",
        }
        return git_bytes(self.top, *args, env=env, stdin=stdin, deadline=self.deadline)

    def git(self, *args: str, stdin: bytes = b"", index: str = "") -> str:
        return os.fsdecode(self.git_bytes(*args, stdin=stdin, index=index)).removesuffix("\n")

    def real_git(self, *args: str, stdin: bytes = b"", index: str = "") -> str:
        """Git on the repository itself, without its hooks."""
        quiet = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
        env = {"GIT_INDEX_FILE": index or self.index, "GIT_FLUSH": "0"}
        return git(self.top, *quiet, *args, env=env, stdin=stdin, deadline=self.deadline)

    def ids(self) -> list[int]:
        """Of every work tree, newest first."""
        stems = (name.removesuffix(".json") for name in os.listdir(self.path("records")))
        return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)

    def read(self, number: int) -> Record | None:
        """None for a record that is gone, or that a crash cut short."""
        try:
            record: Record = json.loads(read_file(self.path("records", f"{number}.json")))
            is_whole = all(isinstance(record.get(key), kind) for key, kind in _RECORD.items())
            is_whole = is_whole and {*record["files"], *record["refs"]} >= _PARTS
        except (ValueError, AttributeError):
            return None
        return record if is_whole else None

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
