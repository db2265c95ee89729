"""Keeps the objects that snapshots need alive through the repository's `git gc`, and no longer.

Git never changes an object file, so a hard link to each costs no space until git deletes its own.
"""

from __future__ import annotations

import os
import time

from leopold_hooks.git.snapshot.store import CLOCK_TICK, Store, remove_file, write_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_LINKS = 7000  # at one time; git packs its loose objects at about this number
_LARGEST_PACK = 256 * 1024 * 1024  # after a repack, a kept pack is a second copy


def _folders(objects: str) -> list[str]:
    return [name for name in os.listdir(objects) if len(name) == 2 or name == "pack"]


def _object_files(folder: str) -> set[str]:
    names = set(os.listdir(folder)) if os.path.isdir(folder) else set()
    if os.path.basename(folder) != "pack":
        return {name for name in names if not name.startswith("tmp")}
    packs = (name[:-5] for name in names if name.startswith("pack-") and name.endswith(".pack"))
    return {
        pack + suffix
        for pack in packs
        if os.path.getsize(f"{folder}/{pack}.pack") <= _LARGEST_PACK and f"{pack}.idx" in names
        for suffix in (".pack", ".idx")
    }


def _link_missing(source: str, target: str) -> int:
    missing = _object_files(source) - _object_files(target)
    if missing:
        os.makedirs(target, exist_ok=True)
    for name in sorted(missing, reverse=True):  # a pack before its index
        os.link(f"{source}/{name}", f"{target}/{name}")
    return len(missing)


def keep_objects(store: Store) -> None:
    """Link what the repository has gained since the last time, or as much as is quickly done."""
    objects, stamp = os.path.join(store.common_dir, "objects"), store.path("cache", "linked")
    last, now = os.path.getmtime(stamp) if os.path.exists(stamp) else 0, time.time()
    linked = 0
    for name in _folders(objects):
        if os.stat(f"{objects}/{name}").st_ctime >= last - CLOCK_TICK:
            store.check_time()
            if linked > _MOST_LINKS:
                return
            try:
                linked += _link_missing(f"{objects}/{name}", store.path("kept", name))
            except OSError:  # git is repacking, or the file system has no hard links
                return
    write_file(stamp, b"")
    os.utime(stamp, (now, now))


def return_objects(store: Store) -> None:
    """Give the repository back what it has deleted. Its next `git gc` sorts out the rest."""
    for name in _folders(store.path("kept")):
        _link_missing(store.path("kept", name), os.path.join(store.common_dir, "objects", name))


def _dropped_before(store: Store, moment: float) -> Iterator[str]:
    for name in _folders(store.path("kept")):
        store.check_time()
        kept = store.path("kept", name)
        for file in _object_files(kept) - _object_files(f"{store.common_dir}/objects/{name}"):
            # Deleting the other link was the last change to this file's status.
            if os.stat(f"{kept}/{file}").st_ctime < moment:
                yield f"{kept}/{file}"


def drop_unused_objects(store: Store) -> None:
    records = [record for record in map(store.read, store.ids()) if record]
    trees = sorted({record["files"]["tree"] for record in records})
    if dropped := list(_dropped_before(store, min(record["time"] for record in records))):
        _adopt(store, trees)
        for path in sorted(dropped):
            remove_file(path)
    store.git("prune", "--expire=now", *trees)


def _adopt(store: Store, trees: list[str]) -> None:
    """Pack the saved files that the repository lacks, for some of them are only in `kept/`."""
    listing = ("rev-list", "--objects", "--no-object-names", "--stdin")
    needed = store.git(*listing, stdin="\n".join(trees).encode())
    answers = store.real_git("cat-file", "--batch-check", stdin=needed.encode()).split("\n")
    lacking = [answer.removesuffix(" missing") for answer in answers if answer.endswith(" missing")]
    packs = store.path("objects", "pack")
    os.makedirs(packs, exist_ok=True)
    packing = ("pack-objects", "--quiet", "--window=0", f"{packs}/pack")
    newest = store.git(*packing, stdin="".join(f"{name}\n" for name in lacking).encode())
    for name in os.listdir(packs):
        if newest not in name:
            remove_file(f"{packs}/{name}")
