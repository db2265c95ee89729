"""Works out what `leopold undo` is to go back to, or why it must change nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.snapshot.diff import EVERYTHING, Difference, Present
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.git.snapshot.paths import is_project_file
from leopold_hooks.git.snapshot.report import some_of
from leopold_hooks.git.snapshot.store import Store
from leopold_hooks.git.snapshot.trees import entries_at
from leopold_hooks.parsing.text import one_line

if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Record


@dataclass(frozen=True)
class Choice:
    #: One, or one for each path if their latest versions are in different snapshots.
    differences: list[Difference]
    #: Why nothing is to be changed, if what was lost cannot come back.
    refusal: str = ""
    finishes_earlier: bool = False


def unknown_snapshot(number: int) -> InputError:
    return InputError(f"This work tree has no snapshot {number}. See `leopold undo --list`.")


def snapshot_numbered(store: Store, number: int) -> "Record":
    record = store.read(number)
    if record is None or record["worktree"] != store.worktree:
        raise unknown_snapshot(number)
    return record


def choose(present: Present, number: int | None, paths: tuple[str, ...]) -> Choice:
    """A person who gives a number gets all that the snapshot holds, even if some is lost."""
    if number is not None:
        return _chosen_by_number(present, snapshot_numbered(present.store, number), paths)
    found = {path: _latest_difference(present, (path,)) for path in paths}
    differences = [difference for difference in found.values() if difference is not None]
    for path in (path for path, difference in found.items() if difference is None):
        if not path:
            raise LeopoldError("Nothing to undo: no snapshot differs from what is here now.")
        # Among several, as from `src/*.py`, one that has never changed is as it should be.
        if not (differences and entries_at(present.store, present.files()["tree"], [path])):
            raise LeopoldError(
                f"No snapshot holds another version of {one_line(path)}, so nothing was changed."
            )
    refusals = (_refusal(present, difference) for difference in differences)
    return Choice(differences, next(filter(None, refusals), ""))


def _chosen_by_number(present: Present, snapshot: "Record", paths: tuple[str, ...]) -> Choice:
    difference = present.compare(snapshot, paths)
    if not difference and (lost := difference.lost + difference.left_out):
        return Choice([difference], _cannot_come_back(lost))
    for path in () if paths == EVERYTHING or "revived" in snapshot else paths:
        if not entries_at(present.store, snapshot["files"]["tree"], [path]):
            raise LeopoldError(
                f"Snapshot {snapshot['id']} does not hold {one_line(path)}, so nothing was "
                f"changed. See `leopold undo --list -- {one_line(path)}`."
            )
    return Choice([difference])


def _latest_difference(present: Present, paths: tuple[str, ...]) -> Difference | None:
    """It never looks past a loss: an older snapshot would only take good work away."""
    store = present.store
    snapshots = (snapshot for snapshot in store.records() if not snapshot.get("is_midway"))
    for difference in present.compare_each(snapshots, paths):
        if paths != EVERYTHING:
            if difference or difference.lost:
                return difference
        elif _may_hide_a_loss(difference) or (difference and not _only_ticks(present, difference)):
            return difference
    return None


def _may_hide_a_loss(difference: Difference) -> bool:
    is_partial = difference.snapshot["files"].get("is_partial", False)
    return bool(difference.lost or difference.left_out or is_partial)


def _only_ticks(present: Present, difference: Difference) -> bool:
    """A run ticks its plan after the last snapshot, which is no damage to undo."""
    if replace(difference, changed=[]) or "revived" in difference.snapshot:
        return False
    trees = (difference.snapshot["files"]["tree"], present.files(difference.also)["tree"])

    def unticked(tree: str, path: str) -> str:
        return present.store.git("cat-file", "blob", f"{tree}:{path}").replace("[x]", "[ ]")

    try:
        return all(
            is_project_file(path) and len({unticked(tree, path) for tree in trees}) == 1
            for path in difference.changed
        )
    except LeopoldError:  # a file so large that it is in pieces
        return False


def _cannot_come_back(lost: list[str]) -> str:
    return f"Nothing was changed, since this cannot come back: {one_line(some_of(lost))}."


def _refusal(present: Present, difference: Difference) -> str:
    snapshot = difference.snapshot
    paths = "" if difference.paths == EVERYTHING else f" -- {one_line(difference.paths[0])}"
    anyway, older = f"`leopold undo {snapshot['id']}{paths}`", f"`leopold undo --list{paths}`"
    has_more = bool(difference) and not _only_ticks(present, difference)
    if lost := difference.lost or ([] if has_more else difference.left_out):
        way_on = f"{anyway} brings back the rest." if has_more else f"{older} shows what can."
        return f"{_cannot_come_back(lost)} {way_on}"
    if not has_more and not paths:
        return (
            f"Nothing was changed. Snapshot {snapshot['id']} holds only part of the files, and "
            f"none of those differs. {older} shows the older ones."
        )
    if not paths and (gaps := _gaps_after(present.store, snapshot)):
        return (
            f"Nothing was changed. {gaps[-1]} {anyway} goes back to the one before that, which "
            "also takes away what was done in between."
        )
    return ""


def _gaps_after(store: Store, snapshot: "Record") -> list[str]:
    """A sentence for each later snapshot that is damaged or was missed."""
    damaged = (n for n in store.ids() if n > snapshot["id"] and not store.read(n))
    missed = missed_snapshots(store.top, snapshot["time"])
    return [
        *(f"Snapshot {number} is damaged." for number in damaged),
        *(str(each) for each in missed if each.top == store.top),
    ]


def distinct_versions(differences: Iterable[Difference]) -> Iterator[Difference]:
    """Of those that are limited to paths, the newest for each state of the paths."""
    seen = set()
    for each in differences:
        files = each.snapshot["files"]
        modes = [files["modes"].get(path) for path in [*each.entries, *each.remoded]]
        state = str((each.entries, each.remoded, modes, each.lost))
        if (each.entries or each.remoded or each.lost) and state not in seen:
            seen.add(state)
            yield each
