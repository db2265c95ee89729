"""Makes the changes that a `Difference` lists."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.diff import Difference, mode_of, short_name
from leopold_hooks.git.snapshot.objects import return_objects
from leopold_hooks.git.snapshot.paths import parents
from leopold_hooks.git.snapshot.refs import OPERATION_FILES, OPERATION_FOLDERS, STASH
from leopold_hooks.git.snapshot.store import Store, copy_file, joined, remove_file, write_file

_REFLOG_MESSAGE = "leopold undo"


@contextmanager
def index_held(store: Store) -> Iterator[None]:
    """Git's own lock on the index."""
    lock = Path(f"{store.index}.lock")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        raise LeopoldError(
            f"Git is using the index, so nothing was changed. If no git is running, delete {lock}."
        ) from None
    try:
        yield
    finally:
        lock.unlink()


def restore(store: Store, difference: Difference) -> list[str]:
    """Returns a sentence for each thing that could not be brought back."""
    failures = _restore_files(store, difference)
    if not _has_objects(store, difference):
        return_objects(store)
        if not _has_objects(store, difference):
            return [*failures, "Git has deleted commits that the branches and the index need."]
    failures += _restore_branches(store, difference.tips)
    if difference.head is not None:
        _restore_head(store, difference.head)
    if difference.stashes is not None:
        _restore_stashes(store, difference.stashes)
    if difference.operation is not None:
        _restore_operation(store.git_dir, difference.operation)
    if difference.is_index_changed:
        _restore_index(store.saved_index(difference.snapshot["id"]), store.index)
    return failures


def _restore_files(store: Store, difference: Difference) -> list[str]:
    top, files = Path(store.top), difference.snapshot["files"]
    for path in difference.added:
        (top / path).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in parents(path):
                (top / folder).rmdir()
    blocked = {path for path in difference.missing if _is_blocked(top, path)}
    written = [path for path in difference.missing + difference.changed if path not in blocked]
    index = store.path("cache", "restoring")
    remove_file(f"{index}.lock")
    store.git("read-tree", files["tree"], index=index)
    store.git("checkout-index", "--force", "-z", "--stdin", index=index, stdin=joined(written))
    remove_file(index)
    for path in written + difference.remoded:
        if not (top / path).is_symlink():
            (top / path).chmod(mode_of(path, files))
    return [
        f"Something that no snapshot holds is in the way of {path}." for path in sorted(blocked)
    ]


def _is_blocked(top: Path, path: str) -> bool:
    """Whether writing the file would destroy something. All that was saved is gone by now."""
    for folder in (top / name for name in parents(path)):
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            return True
    if (top / path).is_dir():
        return any(entry.is_symlink() or not entry.is_dir() for entry in (top / path).rglob("*"))
    return os.path.lexists(top / path)


def _has_objects(store: Store, difference: Difference) -> bool:
    snapshot = difference.snapshot
    commits = [*difference.tips.values(), *(commit for commit, _ in difference.stashes or [])]
    if difference.head and not difference.head.startswith("refs/"):
        commits.append(difference.head)
    for name, content in (difference.operation or {}).items():
        if name.endswith("_HEAD"):
            commits += content.split()
    index = store.saved_index(snapshot["id"]) if difference.is_index_changed else ""
    walk = ("rev-list", "--quiet", "--objects", "--indexed-objects", "--stdin", "--not", "--all")
    try:
        store.real_git(*walk, stdin="\n".join(filter(None, commits)).encode(), index=index)
    except GitError:
        return False
    return True


def _restore_branches(store: Store, tips: dict[str, str]) -> list[str]:
    failures = []
    for ref, commit in sorted(tips.items(), key=lambda tip: tip[1]):  # deletions free names
        change = (ref, commit) if commit else ("-d", ref)
        try:
            store.real_git("update-ref", "-m", _REFLOG_MESSAGE, *change)
        except GitError as error:
            failures.append(f"The branch {short_name(ref)} was at {commit[:10]}, but {error}")
    return failures


def _restore_head(store: Store, head: str) -> None:
    command = ("symbolic-ref",) if head.startswith("refs/") else ("update-ref", "--no-deref")
    store.real_git(*command, "-m", _REFLOG_MESSAGE, "HEAD", head)


def _restore_stashes(store: Store, stashes: list[list[str]]) -> None:
    store.real_git("update-ref", "-d", STASH)
    for commit, message in reversed(stashes):
        store.real_git("update-ref", "--create-reflog", "-m", message or STASH, STASH, commit)


def _restore_operation(git_dir: str, contents: dict[str, str]) -> None:
    for name in OPERATION_FILES:
        remove_file(os.path.join(git_dir, name))
    for name in OPERATION_FOLDERS:
        shutil.rmtree(os.path.join(git_dir, name), ignore_errors=True)
    for name, content in contents.items():
        write_file(os.path.join(git_dir, name), content.encode("latin-1"))


def _restore_index(saved: str, index: str) -> None:
    if os.path.exists(saved):
        copy_file(saved, index)
    else:
        remove_file(index)
