"""The git command that started a hook. Git does not tell a hook, so the process table is read."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_MOST_ANCESTORS = 12  # hook managers put a few processes between git and us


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
