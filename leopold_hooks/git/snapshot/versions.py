"""The versions of one file that snapshots hold, and the modes of folders."""

from collections.abc import Collection, Iterator
from itertools import islice

from leopold_hooks.git.snapshot.contents import read_contents, sizes_of
from leopold_hooks.git.snapshot.diff import mode_of
from leopold_hooks.git.snapshot.paths import from_top
from leopold_hooks.git.snapshot.store import SYMLINK, Store
from leopold_hooks.git.snapshot.trees import changes_between

_AT_ONCE = 50


def saved_versions(folder: str, path: str) -> Iterator[tuple[bytes, int]]:
    """The bytes and the mode of each version of a regular file, newest first.

    `path` is absolute, or starts at `folder`.
    """
    store = Store(folder)
    name = from_top(store, folder, path)
    if not (name and store.has_snapshots()):
        return
    with store:
        nothing = store.git("mktree")
    snapshots, seen = store.records(), set()
    while batch := [snapshot["files"] for snapshot in islice(snapshots, _AT_ONCE)]:
        found = changes_between(store, [(files["tree"], nothing) for files in batch], [name])
        for files in batch:
            entry, _ = found.get((files["tree"], nothing), {}).get(name, (None, None))
            mode = mode_of(name, files)
            if entry and entry[0] != SYMLINK and (entry, mode) not in seen:
                seen.add((entry, mode))
                for _, content in read_contents(store, sizes_of(store, [entry[1]])):
                    yield b"".join(content()), mode


def private_folders(top: str, folders: Collection[str]) -> dict[str, int]:
    """The latest mode of each of the folders that a snapshot knows as private."""
    found: dict[str, int] = {}
    for snapshot in Store(top).records() if folders else ():
        modes = snapshot["files"]["modes"]
        found = {name: int(modes[f"{name}/"], 8) for name in folders if f"{name}/" in modes} | found
    return found
