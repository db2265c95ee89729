"""Makes the changes that a `Difference` lists. Killed at any point, it can be run again."""

import os
import shutil
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.contents import read_contents, sizes_of
from leopold_hooks.git.snapshot.diff import EVERYTHING, Difference, mode_of, short_name
from leopold_hooks.git.snapshot.objects import return_objects
from leopold_hooks.git.snapshot.paths import parents
from leopold_hooks.git.snapshot.refs import OPERATION_FILES, OPERATION_FOLDERS, STASH
from leopold_hooks.git.snapshot.store import (
    SYMLINK,
    Store,
    copy_file,
    remove_file,
    stamp_of,
    write_file,
)

_REFLOG_MESSAGE = "leopold undo"
_DRAFT = ".leopold-undo"  # a file's name, or the end of the index's, until it is whole


def free_index(store: Store, *, is_needed: bool) -> None:
    """Removes git's lock on the index if it is that of an undo which was killed."""
    lock, draft = f"{store.index}.lock", store.index + _DRAFT
    with suppress(FileNotFoundError):
        if os.path.samefile(lock, draft):
            os.unlink(lock)
    if is_needed and os.path.lexists(lock):
        raise LeopoldError(
            f"Git is using the index, so nothing was changed. If no git is running, delete {lock}."
        )


@contextmanager
def _uninterrupted() -> Iterator[None]:
    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def restore(store: Store, difference: Difference) -> list[str]:
    """Returns a sentence for each thing that could not be brought back."""
    failures = _restore_files(store, difference)
    if difference.paths == EVERYTHING:
        if not _has_objects(store, difference):
            return_objects(store)
            if not _has_objects(store, difference):
                return [*failures, "Git has deleted commits that the branches and the index need."]
        with _uninterrupted():
            failures += _restore_refs(store, difference)
    if difference.is_index_changed:
        try:
            _install_index(store, store.saved_index(difference.snapshot["id"]))
        except FileExistsError:
            failures.append("Git began to use the index, so what was staged is not back.")
    else:
        with suppress(FileExistsError):
            _install_index(store, store.index)
    return failures


def _restore_refs(store: Store, difference: Difference) -> list[str]:
    failures = _restore_branches(store, difference.tips)
    if difference.head is not None:
        _restore_head(store, difference.head)
    if difference.stashes is not None:
        _restore_stashes(store, difference.stashes)
    if difference.operation is not None:
        _restore_operation(store.git_dir, difference.operation)
    return failures


def _restore_files(store: Store, difference: Difference) -> list[str]:
    top, files = Path(store.top), difference.snapshot["files"]
    failures: list[str] = []

    @contextmanager
    def trying(path: str) -> Iterator[None]:
        try:
            yield
        except (OSError, GitError) as error:
            failures.append(f"{path} is not back: {getattr(error, 'strerror', None) or error}.")

    for path in difference.added:
        with trying(path):
            (top / path).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in parents(path):
                (top / folder).rmdir()
    blocked = {path for path in difference.missing if _is_blocked(top, path)}
    failures += (f"Something that no snapshot holds is in the way of {p}." for p in sorted(blocked))
    paths_with = defaultdict(list)
    for path, (_, blob) in difference.entries.items():
        if path not in blocked:
            paths_with[blob].append(path)
    for blob, content in read_contents(store, sizes_of(store, paths_with)):
        for path in paths_with[blob]:
            is_link = difference.entries[path][0] == SYMLINK
            with trying(path):
                _make_folders(top, path, files["modes"])
                _write(top / path, content(), None if is_link else mode_of(path, files))
    for path in difference.remoded:
        with trying(path):
            if not (top / path).is_symlink():
                (top / path).chmod(mode_of(path, files))
    return failures


def _make_folders(top: Path, path: str, modes: dict[str, str]) -> None:
    for folder in reversed([*parents(path)]):
        (top / folder).mkdir(int(modes.get(f"{folder}/", "777"), 8) | 0o700, exist_ok=True)


def _write(path: Path, content: Iterable[bytes], mode: int | None) -> None:
    """Whole or not at all, and never readable by more than it was. Without a mode, a symlink."""
    draft = path.with_name(_DRAFT)
    draft.unlink(missing_ok=True)
    try:
        if mode is None:
            draft.symlink_to(os.fsdecode(b"".join(content)))
        else:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.writelines(content)
            draft.chmod(mode)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)  # nothing but empty folders, or it would be blocked
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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


def _install_index(store: Store, source: str) -> None:
    """Makes a refreshed copy git's index, or its plumbing would take rewritten files for changed.

    Git's lock is held for an instant, and is a link to the copy, by which a later undo knows it.
    """
    draft, lock, before = store.index + _DRAFT, f"{store.index}.lock", stamp_of(store.index)
    if not os.path.exists(source):
        remove_file(store.index)
        return
    remove_file(f"{draft}.lock")
    copy_file(source, draft)
    try:
        with suppress(GitError):
            store.real_git("update-index", "-q", "--unmerged", "--refresh", index=draft)
        if source == store.index and stamp_of(store.index) != before:
            return
        with _uninterrupted():
            try:
                os.link(draft, lock)
            except FileExistsError:
                raise
            except OSError:  # a file system without hard links
                Path(lock).touch(exist_ok=False)
                os.replace(draft, lock)
            os.replace(lock, store.index)
    finally:
        remove_file(draft)
