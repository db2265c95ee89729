"""The guard's third layer: saves the work tree, the index, and the tips of branches and stashes."""

from __future__ import annotations

import os
import time

from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.files import save_files
from leopold_hooks.git.snapshot.missed import note_missed
from leopold_hooks.git.snapshot.objects import drop_unused_objects, keep_objects
from leopold_hooks.git.snapshot.refs import read_refs
from leopold_hooks.git.snapshot.store import Store, copy_file, remove_file
from leopold_hooks.parsing.secrets import masked_excerpt, secret_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from leopold_hooks.git.snapshot.store import Files, Record, Refs

TIME_LIMIT = 2.0
MOST_SNAPSHOTS = 200
LONGEST_AGE = 7 * 24 * 3600
_SWEEP_EVERY = 50
_LARGE_INDEX = 100_000  # bytes: about a thousand files
_WARMING_TIME = 60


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
    store = Store(folder, None if paths else time.monotonic() + time_limit)
    named = {os.path.relpath(path, store.top) for path in paths}
    try:
        with store:
            files, refs = save_files(store, named), read_refs(store)
            if unsaved := sorted(named.intersection(files["unsaved"])):
                raise GitError(f"{unsaved[0]} cannot be read")
            record = record_state(store, command, files, refs, _repeated(store, files, refs))
            record["item"] = item
            store.write(record)
            try:
                keep_objects(store)
                _expire(store, record)
            except (GitError, OSError):
                pass  # the snapshot stands, and the next one takes up this housekeeping
            return record["id"]
    except (GitError, OSError) as error:
        note_missed(store.common_dir, command, str(error), item)
        raise


def warm_up(folder: str) -> None:
    """Read a large work tree ahead of time, so that its first snapshot is as quick as the rest."""
    store = Store(folder, time.monotonic() + _WARMING_TIME)
    if os.path.exists(store.index) and os.path.getsize(store.index) > _LARGE_INDEX:
        with store:
            save_files(store)
            keep_objects(store)


def record_state(store: Store, reason: str, files: Files, refs: Refs, number: int = 0) -> Record:
    """Writes a new snapshot, or gives snapshot `number` this time and reason."""
    if not number:
        number = max(store.ids(), default=0) + 1
        _save_index(store, number)
    record: Record = {
        "id": number,
        "time": time.time(),
        "reason": masked_excerpt(reason, secret_values(os.environ)),
        "worktree": store.worktree,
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
    is_same = _identity(store.index) == _identity(store.saved_index(latest["id"]))
    return latest["id"] if is_same else 0


def _identity(path: str) -> tuple[int, int] | None:
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size


def _save_index(store: Store, number: int) -> None:
    """Git replaces its index and never writes into it, so a hard link is a copy."""
    target = store.saved_index(number)
    remove_file(target)
    if os.path.exists(store.index):
        try:
            os.link(store.index, target)
        except OSError:
            copy_file(store.index, target)


def _expire(store: Store, newest: Record) -> None:
    ids, is_aged = store.ids(), False
    while len(ids) > MOST_SNAPSHOTS:
        store.forget(ids.pop())
    while (oldest := store.read(ids[-1])) is None or oldest["time"] < newest["time"] - LONGEST_AGE:
        store.forget(ids.pop())
        is_aged = True
    if is_aged or (newest["id"] % _SWEEP_EVERY == 0 and ids[-1] > 1):
        drop_unused_objects(store)
