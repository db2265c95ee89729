"""What one `git status` says about a work tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from leopold_hooks.git.run import git

_COMMAND = (
    *("--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--show-stash"),
    *("--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"),
    *("--no-renames", "--no-ahead-behind"),
)


@dataclass
class Status:
    """Folders end in a slash. Leopold's own files are listed only if they are unmerged."""

    head: str = ""  # empty before the first commit
    branch: str = ""  # empty if HEAD is detached
    has_stash: bool = False
    staged: list[str] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    unmerged: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)  # not ignored; only `capture` finds them
    repositories: list[str] = field(default_factory=list)  # nested, and no submodules


def is_run_file(path: str) -> bool:
    return "/.leopold/" in f"/{path}"


def read_status(top: str, index: Mapping[str, str] | None = None) -> Status:
    status, headers = Status(), {}
    for row in git(top, *_COMMAND, env=index).split("\0")[:-1]:
        kind, rest = row[0], row[2:]
        if kind == "#":
            name, _, headers[name] = rest.partition(" ")
        elif kind == "u":
            status.unmerged.append(rest.split(" ", 9)[-1])
        elif kind == "1" and not is_run_file(path := rest.split(" ", 7)[-1]):
            if rest[0] != ".":
                status.staged.append(path)
            if rest[1] != ".":
                (status.deleted if rest[1] == "D" else status.modified).append(path)
        elif kind == "!" and not is_run_file(rest):
            status.ignored.append(rest)
        elif kind == "?" and not is_run_file(rest):
            (status.repositories if rest.endswith("/") else status.untracked).append(rest)
    status.head = headers["branch.oid"].removeprefix("(initial)")
    status.branch = headers["branch.head"].removeprefix("(detached)")
    status.has_stash = "stash" in headers
    return status
