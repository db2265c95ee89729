"""Keeps the objects that snapshots need alive through the repository's `git gc`, and no longer.

Git never changes an object file, so a hard link to each costs no space until git deletes its own.
"""

from __future__ import annotations

import os
import time

from leopold_hooks.git.run import git
from leopold_hooks.git.snapshot.store import CLOCK_TICK, Store, lines, remove_file, write_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MOST_ORPHANED = 256 * 1024 * 1024  # after a repack, most of that is a second copy
_SALVAGE = "salvage"  # starts the name of a pack with just what the repository has pruned


def _folders(objects: str) -> list[str]:
    return [name for name in os.listdir(objects) if len(name) == 2 or name == "pack"]


def _object_files(folder: str) -> set[str]:
    names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    if os.path.basename(folder) != "pack":
        return {name for name in names if not name.startswith("tmp")}
    packs = (name[:-5] for name in names if name.endswith(".pack") and not name.startswith("."))
    whole = (pack for pack in packs if f"{pack}.idx" in names)
    return {pack + suffix for pack in whole for suffix in (".pack", ".idx")}


def _link_missing(source: str, target: str) -> set[str]:
    missing = _object_files(source) - _object_files(target)
    if missing:
        os.makedirs(target, exist_ok=True)
    for name in sorted(missing, reverse=True):  # a pack before its index
        if not os.path.lexists(f"{target}/{name}"):
            os.link(f"{source}/{name}", f"{target}/{name}")
    return missing


def keep_objects(store: Store) -> None:
    """Links what the repository has gained since the last time."""
    objects, stamp = os.path.join(store.common_dir, "objects"), store.path("cache", "linked")
    last, now = os.path.getmtime(stamp) if os.path.exists(stamp) else 0, time.time()
    is_complete = True
    for name in _folders(objects):
        store.check_time()
        try:
            if os.stat(f"{objects}/{name}").st_ctime >= last - CLOCK_TICK:
                linked = _link_missing(f"{objects}/{name}", store.path("kept", name))
                if name == "pack" and last:  # a repack, which may have left us the old packs
                    store.growth += sum(os.path.getsize(f"{objects}/pack/{n}") for n in linked)
        except OSError:  # git is repacking, or the file system has no hard links
            is_complete = False
    if is_complete:
        write_file(stamp, b"")
        os.utime(stamp, (now, now))


def return_objects(store: Store) -> None:
    """Give the repository back what it has deleted. Its next `git gc` sorts out the rest."""
    for name in _folders(store.path("kept")):
        _link_missing(store.path("kept", name), os.path.join(store.common_dir, "objects", name))


def _orphans(store: Store) -> dict[str, os.stat_result]:
    """The files that the repository has deleted. That was the last change to their status."""
    found = {}
    for name in _folders(store.path("kept")):
        store.check_time()
        kept = store.path("kept", name)
        for file in _object_files(kept) - _object_files(f"{store.common_dir}/objects/{name}"):
            found[f"{kept}/{file}"] = os.stat(f"{kept}/{file}")
    return found


def drop_unused_objects(store: Store, used: set[str], since: float) -> None:
    """Keeps those that are `used`, and whatever the repository still had at the time `since`."""
    orphans = _orphans(store)
    if expired := [path for path, status in orphans.items() if status.st_ctime < since]:
        # Some saved files may be in `kept/` alone.
        _repack(store, _only_here(store, used), store.path("objects", "pack"))
        _remove(expired)
    copies = [path for path in orphans.keys() - expired if f"/pack/{_SALVAGE}" not in path]
    if sum(orphans[path].st_size for path in copies) > _MOST_ORPHANED:
        listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        env = {"GIT_DIR": store.root, "GIT_OBJECT_DIRECTORY": store.path("kept")}
        kept = git(store.top, *listing, env=env, deadline=store.deadline).split()
        _pack(store, _only_here(store, kept), store.path("kept", "pack", _SALVAGE))
        _remove(copies)
    for name in _folders(store.path("objects")):
        folder = store.path("objects", name)
        if name != "pack":
            _remove(f"{folder}/{file}" for file in os.listdir(folder) if name + file not in used)


def _remove(paths: Iterable[str]) -> None:
    for path in sorted(paths):  # an index before its pack
        remove_file(path)


def _only_here(store: Store, objects: Iterable[str]) -> list[str]:
    """Those that the store has and the repository lacks."""
    asked = ("cat-file", "--batch-check=%(objectname)")
    # Under this setting a partial clone does not fetch what it lacks.
    answers = store.real_git("-c", "protocol.allow=never", *asked, stdin=lines(objects))
    lacking = [row.split()[0] for row in answers.splitlines() if row.endswith(" missing")]
    return [row for row in store.git(*asked, stdin=lines(lacking)).splitlines() if " " not in row]


def _pack(store: Store, objects: list[str], start_of_name: str) -> str:
    os.makedirs(os.path.dirname(start_of_name), exist_ok=True)
    return store.git("pack-objects", "--quiet", "--window=0", start_of_name, stdin=lines(objects))


def _repack(store: Store, objects: list[str], folder: str) -> None:
    """Leaves one pack in the folder, with those of the objects that are not loose in the store."""
    packed = [
        name for name in objects if not os.path.exists(store.path("objects", name[:2], name[2:]))
    ]
    newest = _pack(store, packed, f"{folder}/pack")
    _remove(f"{folder}/{name}" for name in os.listdir(folder) if newest not in name)
