"""Which git command started a hook, and what its ref updates would do.

Git does not tell a hook the command, so the process table is read. Git runs in the hook's folder.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.git.hooks.registry import read_lines
from leopold_hooks.git.repository import resolve
from leopold_hooks.git.run import GitError, git

_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_MOST_ANCESTORS = 12  # hook managers put a few processes between git and us
_HERE = os.curdir
_ONLY_MOVE_REFS = {"branch", "checkout", "reset", "switch", "worktree"}
_USUAL_DEFAULTS = {"main", "master"}


@dataclass(frozen=True)
class Caller:
    """Empty if the command cannot be found."""

    verb: str = ""
    words: tuple[str, ...] = ()


def find_caller() -> Caller:
    pid = os.getppid()
    for _ in range(_MOST_ANCESTORS):
        try:
            pid, argv = _from_proc(pid) if os.path.isdir("/proc/self") else _from_ps(pid)
        except (OSError, ValueError):
            break
        if caller := read_caller(argv):
            return caller
    return Caller()


def read_caller(argv: list[str]) -> Caller | None:
    program, *words = argv or [""]
    name = os.path.basename(program)
    if name.startswith("git-"):
        return Caller(name.removeprefix("git-"), tuple(words))
    if name != "git":
        return None
    while words and words[0].startswith("-"):
        del words[: 2 if words[0] in _OPTIONS_WITH_VALUE else 1]
    return Caller(words[0], tuple(words[1:])) if words else Caller()


def _from_proc(pid: int) -> tuple[int, list[str]]:
    parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
    return int(parent), os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]


def _from_ps(pid: int) -> tuple[int, list[str]]:
    command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(pid)]
    parent, *argv = os.fsdecode(subprocess.run(command, capture_output=True).stdout).split()
    return int(parent), argv


@dataclass(frozen=True)
class Update:
    ref: str
    old: str  # empty if the ref is new
    new: str  # empty if it is deleted


def _object(field: str) -> str:
    return field if field.strip("0") and not field.startswith("ref:") else ""


def read_transaction(text: str) -> list[Update]:
    """The updates of branches and HEADs in the input of `reference-transaction`."""
    rows = (line.split(" ") for line in text.split("\n") if line)
    return [
        Update(ref, _object(old), _object(new))
        for old, new, ref in rows
        if ref.startswith("refs/heads/") or (ref.endswith("HEAD") and not ref.startswith("refs/"))
        if not ref.endswith("_HEAD")
    ]


def read_push(text: str) -> list[Update]:
    """The remote's updates in the input of `pre-push`. The local name may hold spaces."""
    rows = (line.rsplit(" ", 3) for line in text.split("\n") if line)
    return [Update(ref, _object(old), _object(new)) for _, new, ref, old in rows if new != old]


def adds_commit(updates: list[Update], caller: Caller, locked_since: float) -> bool:
    """Whether a commit is new, rather than fetched, or found again in a reflog or by its id."""
    if caller.verb == "fetch":
        return False
    fetch_head = Path(git(_HERE, "rev-parse", "--git-path", "FETCH_HEAD"))
    fetched = [f"^{line.split()[0]}" for line in read_lines(fetch_head) if line.strip()]
    revisions = "\n".join([*(update.new for update in updates if update.new), *fetched, ""])
    unseen = git(
        _HERE,
        *("rev-list", "--timestamp", "--ignore-missing", "--stdin", "--not", "--all", "--reflog"),
        stdin=revisions.encode(),
    )
    times = [int(line.split()[0]) for line in unseen.splitlines()]
    if caller.verb in _ONLY_MOVE_REFS:
        return any(made >= int(locked_since) for made in times)
    return bool(times)


def is_forced(update: Update) -> bool:
    if not update.old:
        return False
    if not update.new or update.ref.startswith("refs/tags/"):
        return True
    try:
        git(_HERE, "merge-base", "--is-ancestor", update.old, update.new)
    except GitError:
        return True
    return False


def _has_option(caller: Caller, letter: str, name: str) -> bool:
    return any(
        (word.startswith("--") and len(word) > 3 and name.startswith(word))
        # What follows -o is its value.
        or (word[:1] == "-" and word[:2] != "--" and letter in word.partition("o")[0])
        for word in caller.words
    )


def is_dry_run(caller: Caller) -> bool:
    is_undone = "--no-dry-run" in caller.words
    return caller.verb == "push" and _has_option(caller, "n", "--dry-run") and not is_undone


def is_lease(update: Update, remote: str, caller: Caller) -> bool:
    """Whether this is `--force-with-lease`, and nothing stronger, to a branch but the default."""
    branch = update.ref.removeprefix("refs/heads/")
    if branch == update.ref or not update.new or branch in _default_branches(remote):
        return False
    if not caller.verb:  # the flags are unknown, so test what a lease tests
        return resolve(_HERE, f"refs/remotes/{remote}/{branch}") == update.old
    has_plus = any(word.startswith("+") for word in caller.words)
    has_lease = any(word.startswith("--force-w") for word in caller.words)
    return has_lease and not has_plus and not _has_option(caller, "f", "--force")


def _default_branches(remote: str) -> set[str]:
    prefix = f"refs/remotes/{remote}/"
    try:
        return {git(_HERE, "symbolic-ref", "--quiet", f"{prefix}HEAD").removeprefix(prefix)}
    except GitError:
        return _USUAL_DEFAULTS
