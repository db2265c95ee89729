"""The guard's third layer: saves the work tree, the index, and the tips of branches and stashes."""

from __future__ import annotations

import os
import stat
import time

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.cache import statuses
from leopold_hooks.git.snapshot.contents import damaged_files, sizes_of
from leopold_hooks.git.snapshot.files import LARGEST_NAMED, save_files
from leopold_hooks.git.snapshot.missed import Missed, note_missed
from leopold_hooks.git.snapshot.objects import keep_objects
from leopold_hooks.git.snapshot.paths import ANY_SIZE, Named, from_top
from leopold_hooks.git.snapshot.refs import read_refs
from leopold_hooks.git.snapshot.store import (
    LONGEST_AGE,
    DamagedStoreError,
    Store,
    link_or_copy,
    read_file,
    stamp_of,
    together,
    write_file,
)
from leopold_hooks.git.snapshot.trees import entries_at
from leopold_hooks.parsing.secrets import masked_excerpt, secret_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping

    from leopold_hooks.git.snapshot.store import Files, Record, Refs

TIME_LIMIT = 2.0  # after this long, only what is named is saved
_PATIENCE = 20  # times the limit, after which even that is given up. The clients wait for longer.
_LONG_PATIENCE = 900  # seconds, for files that must be saved
_TIME_AT_LOCK = 60
_SWEEP_EVERY = 64 * 1024 * 1024  # bytes of growth
_RECORD_BYTES = 64 * 1024  # with its trees, and so that a sweep comes every thousand at the latest


class Attempt:
    """What came of trying to take a snapshot."""

    def __init__(self) -> None:
        #: None if nothing was recorded, and then `error` says why.
        self.record: Record | None = None
        self.error: GitError | OSError | None = None
        #: What the person must be told.
        self.missed: list[Missed] = []


def take_snapshot(
    folder: str,
    command: str,
    time_limit: float = TIME_LIMIT,
    *,
    paths: Collection[str] = (),
    item: int = 0,
) -> int:
    """Saves the work tree before `command` changes it, and returns the snapshot's number.

    `paths` are absolute, and are saved even if they are ignored, large or inside a submodule.
    Raises LeopoldError or OSError if one of them cannot be saved. One that is absent is no fault.
    """
    attempt = try_snapshot(folder, command, dict.fromkeys(paths, ANY_SIZE), item, time_limit)
    if attempt.record is None:
        raise attempt.error or GitError("no snapshot was taken")
    return attempt.record["id"]


def snapshot_at_lock(folder: str) -> list[Missed]:
    """Takes the time to read a large work tree whole, and to check that the store has it all."""
    return try_snapshot(folder, "the lock went on", {folder: 0}, time_limit=_TIME_AT_LOCK).missed


def try_snapshot(
    folder: str,
    command: str,
    named: Mapping[str, int],
    item: int = 0,
    time_limit: float = TIME_LIMIT,
) -> Attempt:
    """`named` has absolute paths to save first, each with the size of the largest file to save."""
    attempt, started = Attempt(), time.monotonic()
    patience = _LONG_PATIENCE if ANY_SIZE in named.values() else _PATIENCE * time_limit
    try:
        store = Store(folder, started + patience)
    except GitError as error:
        attempt.error = error
        attempt.missed.append(Missed(time.time(), command, str(error), item))
        return attempt

    def miss(reason: str) -> None:
        attempt.missed.append(note_missed(store, command, reason, item))

    try:
        with store:
            inside = _relative(store, named)
            files, refs = _read_state(store, inside, started + time_limit)
            for reason in _shortfalls(store, files, Named(inside)):
                miss(reason)
            number = _repeated(store, files, refs)
            attempt.record = record_state(store, command, files, refs, number=number, item=item)
            _keep_house(store)
    except (GitError, OSError) as error:
        if attempt.record is None:  # or else it stands, and a later one takes up the housekeeping
            attempt.error = error
            miss(str(error))
    return attempt


def _shortfalls(store: Store, files: Files, named: Named) -> Iterator[str]:
    if store.set_aside_as:
        yield f"the store was damaged, so it is set aside as {store.set_aside_as}"
    if files.get("is_partial"):
        yield (
            "there was time for only part of the files. The next snapshot goes on from there. "
            "Have git ignore what is generated"
        )
    for path, stamp in files["at_risk"].items():
        if stamp and named.largest(path) >= LARGEST_NAMED:
            yield f"{path} is too large, or cannot be read"
            return


def _relative(store: Store, named: Mapping[str, int]) -> dict[str, int]:
    inside = {}
    for path, largest in named.items():
        if (name := from_top(store, store.top, path)) is not None:
            inside[name] = largest
        elif largest == ANY_SIZE and os.path.lexists(path):
            raise GitError(f"{path} is not in the work tree")
    return inside


def _read_state(store: Store, named: dict[str, int], until: float) -> tuple[Files, Refs]:
    def read() -> tuple[Files, Refs]:
        files, refs = together(lambda: save_files(store, named, until), lambda: read_refs(store))
        _check_named(store, files, named)
        return files, refs

    try:
        return read()
    except DamagedStoreError:
        store.set_aside()
        return read()


def _check_named(store: Store, files: Files, named: dict[str, int]) -> None:
    """Makes sure that what is about to be lost can be read back."""
    if not named:
        return
    try:
        saved = entries_at(store, files["tree"], named)
        within = Named(dict.fromkeys(named, 1))
        blobs = {blob for path, (_, blob) in saved.items() if within.largest(path)}
        # To read a large file back is worth it only if it is sure to be overwritten or deleted.
        is_sure = max(named.values()) >= LARGEST_NAMED
        is_sound = not damaged_files(store, blobs, with_pieces=is_sure)
        is_sound = is_sound and len(sizes_of(store, blobs)) == len(blobs)
    except GitTimeoutError:
        raise
    except GitError:
        is_sound = False
    if not is_sound:
        raise DamagedStoreError("the saved files cannot be read back")
    required = Named({path: size for path, size in named.items() if size == ANY_SIZE})
    found = statuses(store, {*required.sizes, *filter(required.largest, files["at_risk"])})
    for path, status in found.items():
        if path not in saved and not stat.S_ISDIR(status.st_mode):
            raise GitError(f"{path} cannot be saved")


def record_state(
    store: Store, reason: str, files: Files, refs: Refs, *, number: int = 0, item: int = 0
) -> Record:
    """Writes a new snapshot, or gives snapshot `number` this time and reason."""
    if not number:
        number = max(store.ids(), default=0) + 1
        if stamp_of(store.index) != stamp_of(store.saved_index(number - 1)):
            store.growth += sum(stamp_of(store.index)[:1])
        link_or_copy(store.index, store.saved_index(number))
        store.growth += _RECORD_BYTES
    keep_objects(store)  # first, since a snapshot that is recorded must outlive `git gc`
    record: Record = {
        "id": number,
        "time": time.time(),
        "reason": masked_excerpt(reason, secret_values(os.environ)),
        "worktree": store.worktree,
        "item": item,
        "files": files,
        "refs": refs,
    }
    store.write(record)
    return record


def _repeated(store: Store, files: Files, refs: Refs) -> int:
    """The latest snapshot's number if nothing has changed since, or else 0."""
    latest = next(store.records(), None)
    if not latest or "revived" in latest or (latest["files"], latest["refs"]) != (files, refs):
        return 0
    is_same = stamp_of(store.index) == stamp_of(store.saved_index(latest["id"]))
    return latest["id"] if is_same else 0


def _keep_house(store: Store) -> None:
    """Sweeps once the store has grown enough, or its oldest snapshot is too old."""
    counter = store.path("cache", "growth")
    counted = read_file(counter)
    growth = store.growth + (int(counted) if counted.isdigit() else 0)
    oldest = store.read(store.ids()[-1])
    is_due = growth > _SWEEP_EVERY or not oldest or oldest["time"] < time.time() - LONGEST_AGE
    write_file(counter, b"0" if is_due else b"%d" % growth)
    if is_due:
        from leopold_hooks.git.snapshot.retention import sweep

        sweep(store)
