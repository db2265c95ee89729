"""Lists snapshots, and goes back to one after saving the present state.

A note says what an undo is doing until it is done, so that the next one can finish it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from urllib.parse import quote

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.snapshot.cache import clear_cache
from leopold_hooks.git.snapshot.choice import (
    Choice,
    choose,
    distinct_versions,
    snapshot_numbered,
    unknown_snapshot,
)
from leopold_hooks.git.snapshot.contents import damaged_files
from leopold_hooks.git.snapshot.diff import EVERYTHING, Difference, Present
from leopold_hooks.git.snapshot.paths import from_top
from leopold_hooks.git.snapshot.restore import free_index, restore
from leopold_hooks.git.snapshot.store import (
    DamagedStoreError,
    Store,
    read_file,
    remove_file,
    write_file,
)
from leopold_hooks.git.snapshot.take import record_state
from leopold_hooks.git.snapshot.trees import entries_at
from leopold_hooks.parsing.text import one_line

NO_SNAPSHOTS = "There are no snapshots yet. The guard takes one before an agent's command."


@dataclass(frozen=True)
class Undone:
    differences: list[Difference]
    saved_as: int  # the snapshot of the state before
    failures: list[str]


@dataclass(frozen=True)
class _Underway:
    steps: list[tuple[int, list[str]]]  # a snapshot, and the paths to take from it
    saved_as: int
    stashes: list[list[str]] | None  # for a moment, git's own list lacks some


def _note_path(store: Store) -> str:
    return store.path("records", f"undoing-{quote(store.worktree, safe='')}")


def _underway(store: Store) -> _Underway | None:
    try:
        underway = _Underway(**json.loads(read_file(_note_path(store))))
    except (ValueError, TypeError):
        return None
    return underway if all(store.read(number) for number, _ in underway.steps) else None


def _open(folder: str) -> Store:
    return Store(require_repository(folder).top)


def _present(store: Store) -> Present:
    present = Present(store)
    try:
        present.files()
    except DamagedStoreError:  # the snapshots may still hold what is wanted
        clear_cache(store)
        present.files()
    return present


def _inside(store: Store, folder: str, paths: Sequence[str]) -> tuple[str, ...]:
    names = []
    for path in paths:
        name = from_top(store, folder, path)
        if not path or name is None:
            raise InputError(f"'{one_line(path)}' is not a path in this work tree.")
        names.append(name or ".")
    return tuple(dict.fromkeys(names)) or EVERYTHING


def list_snapshots(folder: str, paths: Sequence[str] = ()) -> Iterator[Difference]:
    """Newest first. With paths, one for each version of them that differs from now."""
    store = _open(folder)
    names = _inside(store, folder, paths)
    if not store.has_snapshots():
        return
    with store:
        differences = _present(store).compare_each(store.records(), names)
    if paths:
        differences = distinct_versions(differences)
    while True:
        with store:  # one at a time, so that a running agent's snapshots get their turn
            difference = next(differences, None)
        if difference is None:
            return
        yield difference


def preview_undo(folder: str, number: int | None = None, paths: Sequence[str] = ()) -> Choice:
    """Without a number, for an undo that was interrupted, or else the latest difference."""
    store = _open(folder)
    names = _inside(store, folder, paths)
    if not store.has_snapshots():
        raise LeopoldError(NO_SNAPSHOTS) if number is None else unknown_snapshot(number)
    with store:
        while True:
            present, underway = _present(store), _underway(store)
            if underway and _asks_for(underway, number, names):
                choice = Choice(_compare(present, underway.steps), finishes_earlier=True)
            else:
                choice = choose(present, number, names)
            if not _drop_damaged(present, choice.differences):
                return choice


def _drop_damaged(present: Present, differences: list[Difference]) -> bool:
    """Of what would be written or written over, so that it is saved anew or known to be lost."""
    store, blobs = present.store, set()
    for each in differences:
        blobs |= {blob for _, blob in each.entries.values()}
        if doomed := [*each.changed, *each.added]:
            now = entries_at(store, present.files(each.also)["tree"], doomed)
            blobs |= {now[path][1] for path in doomed}
    damaged = damaged_files(store, blobs)
    for path in damaged:
        remove_file(path)
    if damaged:
        clear_cache(store)
    return bool(damaged)


def _asks_for(underway: _Underway, number: int | None, paths: tuple[str, ...]) -> bool:
    """Whether it is a bare `undo`, or the one that was interrupted once more."""
    is_same_paths = {path for _, each in underway.steps for path in each} == set(paths)
    if number is None:
        return paths == EVERYTHING or is_same_paths
    return is_same_paths and all(number == each for each, _ in underway.steps)


def _compare(present: Present, steps: list[tuple[int, list[str]]]) -> list[Difference]:
    return [
        present.compare(snapshot_numbered(present.store, number), tuple(paths))
        for number, paths in steps
    ]


def undo(folder: str, choice: Choice) -> Undone:
    """Looks at the work tree again, since the person may have taken a while to answer."""
    steps = [(each.snapshot["id"], list(each.paths)) for each in choice.differences]
    with _open(folder) as store:
        present = _present(store)
        differences = _compare(present, steps)
        free_index(store, is_needed=any(each.is_index_changed for each in differences))
        earlier = _underway(store) if choice.finishes_earlier else None
        saved_as = _save_present(present, differences, is_midway=bool(earlier))
        if earlier and earlier.stashes:
            newer = [each for each in present.refs["stashes"] if each not in earlier.stashes]
            differences[0] = replace(differences[0], stashes=newer + earlier.stashes)
        underway = earlier or _Underway(steps, saved_as, differences[0].stashes)
        write_file(_note_path(store), json.dumps(asdict(underway)).encode())
        failures = [failure for each in differences for failure in restore(store, each)]
        failures = failures or _still_different(differences, _compare(Present(store), steps))
        remove_file(_note_path(store))
    lost = [path for difference in differences for path in difference.lost]
    failures += (f"No snapshot holds {path}." for path in lost)
    return Undone(differences, underway.saved_as, failures)


def _still_different(before: list[Difference], after: list[Difference]) -> list[str]:
    def paths(each: Difference) -> set[str]:
        return {*each.entries, *each.added, *each.remoded}

    return [
        f"{path} was changed again, or did not come back whole."
        for wanted, found in zip(before, after, strict=True)
        for path in sorted(paths(wanted) & paths(found))
    ]


def _save_present(present: Present, differences: list[Difference], *, is_midway: bool) -> int:
    """It notes what this undo revives, which going back to it may then take away again."""
    first = differences[0]
    paths = [path for each in differences if each.paths != EVERYTHING for path in each.paths]
    reason = " ".join([f"leopold undo {first.snapshot['id']}", *(["--", *paths] if paths else [])])
    files = present.files(frozenset().union(*(each.also for each in differences)))
    stashed = {commit for commit, _ in present.refs["stashes"]}
    record = record_state(present.store, reason, files, present.refs)
    record["is_midway"] = is_midway
    record["revived"] = {
        "tips": first.tips | ({"HEAD": first.head} if first.head else {}),
        "stashes": [commit for commit, _ in first.stashes or [] if commit not in stashed],
    }
    present.store.write(record)
    return record["id"]
