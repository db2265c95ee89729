"""Lists snapshots, and goes back to one after saving the present state."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.diff import Difference, Present
from leopold_hooks.git.snapshot.objects import keep_objects
from leopold_hooks.git.snapshot.restore import index_held, restore
from leopold_hooks.git.snapshot.store import Store
from leopold_hooks.git.snapshot.take import record_state
from leopold_hooks.git.trees import is_run_file

if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Files

NO_SNAPSHOTS = "There are no snapshots yet. The guard takes one before an agent's command."


@dataclass(frozen=True)
class Undone:
    difference: Difference
    saved_as: int  # the snapshot of the state before
    failures: list[str]


def _open(folder: str) -> Store:
    return Store(require_repository(folder).top)


def list_snapshots(folder: str) -> list[Difference]:
    """Newest first."""
    store = _open(folder)
    if not store.has_snapshots():
        return []
    with store:
        present, snapshots = Present(store), list(store.records())
    differences = []
    for snapshot in snapshots:
        with store:  # one at a time, so that a running agent's snapshots get their turn
            differences.append(present.compare(snapshot))
    return differences


def preview_undo(folder: str, number: int | None) -> Difference:
    """Without a number, for the latest snapshot that differs from now."""
    store = _open(folder)
    if not store.has_snapshots():
        raise LeopoldError(NO_SNAPSHOTS) if number is None else _unknown(number)
    with store:
        return _choose(Present(store), number)


def undo(folder: str, number: int) -> Undone:
    with _open(folder) as store:
        present = Present(store)
        difference = _choose(present, number)
        with index_held(store) if difference.is_index_changed else nullcontext():
            saved_as = _save_present(present, difference)
            failures = restore(store, difference)
        with suppress(GitError):  # or git's plumbing would take the rewritten files for changed
            store.real_git("update-index", "-q", "--unmerged", "--refresh")
    return Undone(difference, saved_as, failures)


def _unknown(number: int) -> InputError:
    return InputError(f"This work tree has no snapshot {number}. See `leopold undo --list`.")


def _differs_only_in_ticks(store: Store, difference: Difference) -> bool:
    """A run ticks its plan after the last snapshot, which is no damage to undo."""
    if replace(difference, changed=[]) or "revived" in difference.snapshot:
        return False

    def unticked(files: "Files", path: str) -> str:
        return store.git("cat-file", "blob", f"{files['tree']}:{path}").replace("[x]", "[ ]")

    return all(
        is_run_file(path)
        and unticked(difference.snapshot["files"], path) == unticked(difference.present, path)
        for path in difference.changed
    )


def _choose(present: Present, number: int | None) -> Difference:
    for snapshot in present.store.records():
        if number == snapshot["id"]:
            return present.compare(snapshot)
        if number is None:
            difference = present.compare(snapshot)
            if difference and not _differs_only_in_ticks(present.store, difference):
                return difference
    if number is not None:
        raise _unknown(number)
    raise LeopoldError("Nothing to undo: no snapshot differs from what is here now.")


def _save_present(present: Present, difference: Difference) -> int:
    """It notes what this undo revives, which going back to it may then take away again."""
    reason = f"leopold undo {difference.snapshot['id']}"
    record = record_state(present.store, reason, difference.present, present.refs)
    stashed = {commit for commit, _ in present.refs["stashes"]}
    record["revived"] = {
        "tips": difference.tips | ({"HEAD": difference.head} if difference.head else {}),
        "stashes": [commit for commit, _ in difference.stashes or [] if commit not in stashed],
    }
    present.store.write(record)
    keep_objects(present.store)
    return record["id"]
