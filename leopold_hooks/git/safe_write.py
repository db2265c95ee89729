"""The one place in which a run writes or removes files of a work tree.

It takes a snapshot first, keeps the modes and the bytes that git does not record, and checks
afterwards that everything arrived.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from leopold_hooks.atomic import write_atomic
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.replay import Replay, replay_on, unstage
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.run import git, git_bytes
from leopold_hooks.git.snapshot.take import take_snapshot
from leopold_hooks.git.snapshot.versions import private_folders, saved_versions
from leopold_hooks.git.trees import (
    ABSENT,
    EXECUTABLE,
    Change,
    entries_on_disk,
    folders_above,
    holds_exactly,
    is_beyond_symlink,
    is_file,
    is_gitlink,
    is_regular,
    nul_joined,
    reverse,
    scratch_index,
    update_index,
)
from leopold_hooks.parsing.text import name_files

#: Gives the bytes and modes that a path has had somewhere, the likeliest first.
Originals = Callable[[str], Iterable[tuple[bytes, int]]]
_MOST_ORIGINALS = 50


class Written(NamedTuple):
    changes: list[Change]
    left_alone: list[str]  # these have changed in a way that cannot be merged
    stripped: list[str]  # what a filter hid in these is only in the snapshot


def fit(repository: Repository, changes: list[Change]) -> Replay:
    """What the changes become in the files as they are on disk, ignored ones too."""
    submodules = [change.path for change in changes if is_gitlink(change)]
    files = [change for change in changes if not is_gitlink(change)]
    present = entries_on_disk(repository, [change.path for change in files])
    applied, conflicts = replay_on(repository.top, files, present)
    leaving = {path for path, _, new in applied if new == ABSENT}
    blocked = {path for path, _, new in applied if new and is_blocked(repository, path, leaving)}
    applied = [change for change in applied if change.path not in blocked]
    return Replay(applied, [*conflicts, *sorted(blocked), *submodules])


def is_free(repository: Repository, path: str) -> bool:
    """Whether something new can be put there without touching anything."""
    is_taken = os.path.lexists(os.path.join(repository.top, path))
    return not (is_taken or is_blocked(repository, path))


def is_blocked(repository: Repository, path: str, leaving: Collection[str] = ()) -> bool:
    """Whether a file that stays is where a folder must be, or the other way round."""
    top = Path(repository.top)
    for name in reversed([*folders_above(path)]):
        if (top / name).is_symlink() or ((top / name).exists() and not (top / name).is_dir()):
            return name not in leaving
    if (top / path).is_symlink() or not (top / path).is_dir():
        return False
    inside = (each for each in (top / path).rglob("*") if each.is_symlink() or not each.is_dir())
    return any(str(each.relative_to(top)) not in leaving for each in inside)


def write_files(
    repository: Repository,
    changes: list[Change],
    reason: str,
    *,
    item: int = 0,
    originals: Originals = lambda _: (),
    also: Collection[str] = (),
) -> Written:
    """Make the changes on disk. `reason` and `item` label the snapshot.

    `also` are the absolute paths of other files that the snapshot must hold.
    """
    top = repository.top
    applied, conflicts = fit(repository, changes)
    if paths := [*(os.path.join(top, change.path) for change in applied), *also]:
        take_snapshot(top, reason, paths=paths, item=item)
    removed = [path for path, _, new in applied if new == ABSENT]
    for path in removed:
        Path(top, path).unlink(missing_ok=True)  # a sparse checkout may never have had it
    # Attributes say how the other files are written.
    rules = [c for c in applied if c.new and os.path.basename(c.path) == ".gitattributes"]
    others = [c for c in applied if c.new and c not in rules]
    stripped = [path for batch in (rules, others) for path in _write(repository, batch, originals)]
    for path in removed:  # last, since a folder that is made again has lost its mode
        _remove_empty_folders(top, path)
    if left := [path for path in removed if is_file(top, path)]:
        raise _not_arrived(left)
    return Written(applied, conflicts, stripped)


def take_back(
    repository: Repository,
    changes: list[Change],
    reason: str,
    *,
    staged_before: Mapping[str, str],
    item: int = 0,
    also: Collection[str] = (),
) -> Written:
    """Undo the changes in the files and, as `unstage` does, in the index.

    What they deleted comes back with the mode and the bytes that a snapshot has of it.
    """
    top, undoing = repository.top, reverse(changes)
    needed = {folder for path, _, new in undoing if new for folder in folders_above(path)}
    gone = [folder for folder in needed if not os.path.isdir(os.path.join(top, folder))]
    originals = partial(saved_versions, top)
    written = write_files(repository, undoing, reason, item=item, originals=originals, also=also)
    for folder, mode in private_folders(top, gone).items():
        if Path(top, folder).is_dir():
            Path(top, folder).chmod(mode)
    unstage(repository, changes, staged_before)
    return written


@contextmanager
def keeping_unrecorded(repository: Repository, paths: Collection[str]) -> Iterator[None]:
    """Give files their modes and raw bytes back, if git checks them out anew meanwhile."""
    top = repository.top

    def read(path: str) -> tuple[bytes, int] | None:
        file = Path(top, path)
        is_plain = is_file(top, path) and not file.is_symlink()
        return (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) if is_plain else None

    before = {path: found for path in paths if (found := read(path))}
    try:
        yield
    finally:
        changed = [path for path in before if read(path) not in (None, before[path])]
        for path, entry in entries_on_disk(repository, changed).items():
            (content, mode), file = before[path], os.path.join(top, path)
            if _is_stored_as(top, path, content, entry):
                take_snapshot(top, "put back what a hook's checkout lost", paths=[file])
                write_atomic(file, content)
                os.chmod(file, mode)


def _not_arrived(paths: list[str]) -> LeopoldError:
    return LeopoldError(
        f"Something else changed these while they were written: {name_files(paths)}. "
        "`leopold undo --list` has them as they were."
    )


def _remove_empty_folders(top: str, path: str) -> None:
    with suppress(OSError):
        for folder in folders_above(path):
            if not is_beyond_symlink(top, folder):
                os.rmdir(os.path.join(top, folder))


def _write(repository: Repository, changes: list[Change], originals: Originals) -> list[str]:
    """Draft every file, then move each into its place. Returns those that lost hidden content."""
    if not changes:
        return []
    top, paths = repository.top, [change.path for change in changes]
    with (
        scratch_index(repository) as index,
        tempfile.TemporaryDirectory(prefix="leopold-", dir=repository.git_dir) as drafts,
    ):
        update_index(top, changes, index)
        checkout = ("checkout-index", f"--prefix={drafts}/", "-z", "--stdin")
        git(top, *checkout, env=index, stdin=nul_joined(paths))
        filtered = _with_filter(top, paths)
        stripped = [
            change.path
            for change in changes
            if is_regular(change.new)
            and not _finish_draft(
                top, change, Path(drafts, change.path), originals, change.path in filtered
            )
        ]
        meant = {path: _fingerprint(Path(drafts, path)) for path in paths}
        for path in paths:
            _move(Path(drafts, path), Path(top, path))
    if wrong := [path for path in paths if _fingerprint(Path(top, path)) != meant[path]]:
        raise _not_arrived(wrong)
    return stripped


def _with_filter(top: str, paths: list[str]) -> set[str]:
    words = git(top, "check-attr", "-z", "--stdin", "filter", stdin=nul_joined(paths)).split("\0")
    values = zip(words[:-1:3], words[2::3], strict=True)
    return {path for path, value in values if value not in ("unspecified", "unset")}


def _fingerprint(path: Path) -> int:
    return hash(os.readlink(path) if path.is_symlink() else path.read_bytes())


def _move(draft: Path, target: Path) -> None:
    if target.is_dir() and not target.is_symlink():
        for folder, _, _ in os.walk(target, topdown=False):
            os.rmdir(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    if draft.stat(follow_symlinks=False).st_dev == target.parent.stat().st_dev:
        draft.replace(target)
    else:
        target.unlink(missing_ok=True)
        shutil.move(draft, target)


def _finish_draft(
    top: str, change: Change, draft: Path, originals: Originals, has_filter: bool
) -> bool:
    """Give git's version of a file the mode and the hidden content that belong to it.

    Returns whether all that the present file hides from git is kept.
    """
    path, old, new = change
    target, mode = Path(top, path), stat.S_IMODE(draft.stat().st_mode)
    is_there = is_regular(old) and target.is_file()
    candidates: list[bytes] = []
    would_convert = False  # git checks out other bytes than the file has, as with autocrlf
    if is_there:
        mode, raw = stat.S_IMODE(target.stat().st_mode), target.read_bytes()
        if holds_exactly(old, raw):
            would_convert = not (has_filter or holds_exactly(new, draft.read_bytes()))
        else:
            seen = git_bytes(top, "cat-file", "--filters", f"--path={path}", old.split()[1])
            candidates = [] if seen == raw else [_transplant(raw, seen, draft.read_bytes())]

    def versions() -> Iterator[tuple[bytes, int]]:
        yield from ((content, mode) for content in candidates)
        if candidates or has_filter or would_convert or not is_there:
            for content, its_mode in islice(originals(path), _MOST_ORIGINALS):
                yield content, mode if is_there else its_mode
        if would_convert:
            yield git_bytes(top, "cat-file", "blob", new.split()[1]), mode

    found = next((each for each in versions() if _is_stored_as(top, path, each[0], new)), None)
    if found:
        draft.write_bytes(found[0])
        mode = found[1]
    if not is_there or old.split()[0] != new.split()[0]:
        mode = mode | (mode & 0o444) >> 2 if new.startswith(EXECUTABLE) else mode & ~0o111
    draft.chmod(mode)
    return not candidates or (found is not None and found[0] == candidates[0])


def _is_stored_as(top: str, path: str, content: bytes, entry: str) -> bool:
    hashing = ("-c", "core.safecrlf=false", "hash-object", "--stdin", f"--path={path}")
    return holds_exactly(entry, content) or git(top, *hashing, stdin=content) == entry.split()[1]


def _transplant(raw: bytes, seen: bytes, wanted: bytes) -> bytes:
    """Make in `raw` the edit that turns `seen`, which is what git sees of it, into `wanted`."""
    own, base, goal = (text.splitlines(keepends=True) for text in (raw, seen, wanted))
    hidden: dict[int, list[bytes]] = {}  # by the line of `base` before which they stand
    for tag, start, end, own_start, own_end in _edits(base, own):
        lines = own[own_start:own_end]
        if tag == "insert":
            hidden[start] = lines
        elif len(lines) == end - start:
            base[start:end] = lines
        else:
            base[start:end] = [b"".join(lines), *[b""] * (end - start - 1)]
    has_crlf = 2 * raw.count(b"\r\n") > len(own)
    result: list[bytes] = []
    for tag, start, end, goal_start, goal_end in _edits(seen.splitlines(keepends=True), goal):
        for line in range(start, end):
            result += hidden.pop(line, [])
            if tag == "equal":
                result.append(base[line])
        if tag != "equal":
            result += hidden.pop(start, [])
            result += (_with_ending(line, has_crlf) for line in goal[goal_start:goal_end])
    return b"".join(result + hidden.get(len(base), []))


def _with_ending(line: bytes, has_crlf: bool) -> bytes:
    return line.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n" if has_crlf else b"\n")


def _edits(old: list[bytes], new: list[bytes]) -> list[tuple[str, int, int, int, int]]:
    """From one list of lines to another, whatever their line ends."""
    old, new = ([line.replace(b"\r\n", b"\n") for line in lines] for lines in (old, new))
    return [*SequenceMatcher(None, old, new).get_opcodes()]
