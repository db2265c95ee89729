"""What a `find` would hand to `rm`. The real one is asked, with its action taken out."""

from __future__ import annotations

import os
import subprocess
from glob import glob

from leopold_hooks.git.intent.forecast import is_within
from leopold_hooks.guard.writes import Write
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_PRINTS = ("-print", "-print0", "-ls")
_OTHER_OUTPUT = ("-fprint", "-fls", "-printf", "-files0-from")
_PATIENCE = 10  # seconds


def found_for(removal: Command, commands: list[Command], top: str) -> list[Write] | None:
    """The deletions in the work tree `top`. None unless a `find` that can be asked names them."""
    finder = _finder_behind(removal, commands)
    words = finder and _only_printing(finder.words[1:])
    if not (finder and words and top) or UNKNOWN in "".join([finder.cwd, *words]):
        return None
    expression = next(at for at, word in enumerate(words) if _starts_expression(word))
    # The shell would expand a glob. Paths stay as they are written, for `-path` to match them.
    starts = [
        path for word in words[:expression] for path in glob(word, root_dir=finder.cwd) or [word]
    ]
    words = [*starts, *words[expression:]]
    starts = [resolve_path(finder.cwd, word) for word in starts] or [finder.cwd]
    if not any(
        is_within(real, top) or is_within(top, real) for real in map(os.path.realpath, starts)
    ):
        return None
    try:
        done = subprocess.run(
            ["find", *words],
            cwd=finder.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    is_deep = "-delete" not in finder.words and any(
        word.startswith("-") and "r" in word.lower().replace("--force", "")
        for word in removal.words
    )
    folder = os.path.realpath(finder.cwd)
    paths = (resolve_path(folder, name) for name in os.fsdecode(done.stdout).split("\0")[:-1])
    return [
        Write(path, is_deep=is_deep, deletes=True)
        for path in paths
        if is_deep or os.path.islink(path) or not os.path.isdir(path)
    ]


def _starts_expression(word: str) -> bool:
    return word.startswith(("-", "(", "!")) and word not in ("-H", "-L", "-P", "-E")


def _finder_behind(removal: Command, commands: list[Command]) -> Command | None:
    """The `find` whose action it is, or that feeds it through `xargs` or a substitution."""
    is_fed = False
    for command in reversed(commands[: commands.index(removal)]):
        if command.program == "find":
            return command if is_fed or command.source in removal.source else None
        if not (command.is_understood or command.source == removal.source):
            return None
        is_fed = is_fed or command.program == "xargs"
    return None


def _only_printing(arguments: list[str]) -> list[str] | None:
    """Prints what it would have removed, or else printed. None if it does more than that."""
    words, rest, removes = [], iter(arguments), False
    for word in rest:
        if word in _RUNS:
            action = []
            while (part := next(rest, ";")) not in (";", "+"):
                action.append(part)
            if not (action[-1:] == ["{}"] and os.path.basename(action[0]) == "rm"):
                return None
        elif word.startswith(_OTHER_OUTPUT):
            return None
        removes = removes or word in (*_RUNS, "-delete")
        words.append("-print0" if word in (*_RUNS, "-delete") else word)
    if removes:
        words = ["-true" if word in _PRINTS[::2] else word for word in words]
        return [*words, "-depth"] if "-delete" in arguments else words
    if any(word in _PRINTS for word in words):
        return ["-print0" if word in _PRINTS else word for word in words]
    at = next((at for at, word in enumerate(words) if _starts_expression(word)), len(words))
    return [*words[:at], "(", *(words[at:] or ["-true"]), ")", "-print0"]
