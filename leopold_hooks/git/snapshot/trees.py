"""Asks what the saved trees hold, and how they differ."""

from __future__ import annotations

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot.store import Store, fields, lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    Entry = tuple[str, str]  # git's mode, and the object's id
    Changes = dict[str, tuple[Entry | None, Entry | None]]  # for each path, before and after

FOLDER = "040000"  # git's mode
_MOST_PATHSPECS = 200


def _pathspecs(paths: Collection[str]) -> list[str]:
    """Git tries every pathspec on every entry, so past a few it is quicker to list all."""
    return [] if "" in paths or len(paths) > _MOST_PATHSPECS else ["--", *paths]


def entries_at(store: Store, tree: str, paths: Collection[str]) -> dict[str, Entry]:
    """The files at or below the paths, and perhaps others."""
    listed = store.git("--literal-pathspecs", "ls-tree", "-r", "-z", tree, *_pathspecs(paths))
    rows = (row.split("\t", 1) for row in fields(listed))
    return {path: (entry[:6], entry.split()[2]) for entry, path in rows}


def changes_between(
    store: Store,
    pairs: Iterable[tuple[str, str]],
    paths: Collection[str] = ("",),
    *,
    with_folders: bool = False,
) -> dict[tuple[str, str], Changes]:
    """For each pair of trees, at or below the paths and perhaps elsewhere.

    A pair is left out if one of its trees is gone or damaged.
    """
    asked = ("diff-tree", "--stdin", "-z", "--no-renames", "-t" if with_folders else "-r")
    pairs = list(dict.fromkeys(pairs))
    found: dict[tuple[str, str], Changes] = {}
    try:
        stdin = lines(map(" ".join, pairs))
        output = store.git("--literal-pathspecs", *asked, *_pathspecs(paths), stdin=stdin)
    except GitTimeoutError:
        raise
    except GitError:  # git stops at the first damaged tree
        for half in (pairs[::2], pairs[1::2]) if len(pairs) > 1 else ():
            found |= changes_between(store, half, paths, with_folders=with_folders)
        return found
    changes: Changes = {}
    parts = iter(f"{output}\n".split("\0"))
    for part in parts:
        *headers, line = part.split("\n")
        for before, after in map(str.split, filter(None, headers)):
            changes = found[before, after] = {}
        if line:
            old_mode, new_mode, old, new, status = line[1:].split()
            path = next(parts) + ("/" if FOLDER in (old_mode, new_mode) else "")
            changes[path] = (
                None if status == "A" else (old_mode, old),
                None if status == "D" else (new_mode, new),
            )
    return found
