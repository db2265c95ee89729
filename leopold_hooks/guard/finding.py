"""What a `find` would hand to `rm`. The system's own is asked, with every action taken out."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
from glob import glob
from itertools import groupby, islice

from leopold_hooks.git.intent.forecast import is_within
from leopold_hooks.guard.writes import Write
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.parsing.shell.syntax import ShellLimitError

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_REMOVERS = ("rm", "shred", "unlink")
_SHELLS = ("bash", "dash", "sh", "zsh")
#: The actions that write something out, and how many values each takes.
_OUTPUTS = {
    **dict.fromkeys(("-print", "-print0", "-ls"), 0),
    **dict.fromkeys(("-printf", "-fprint", "-fprint0", "-fls"), 1),
    "-fprintf": 2,
}
_MOST_NAMES = 500_000
_PATIENCE = 15  # seconds, for a file system that hangs. The line is then refused.


def found_for(removal: Command, commands: list[Command], top: str) -> list[Write]:
    """The deletions in the work tree `top`, if a `find` that can be asked names them."""
    finder = _finder_behind(removal, commands)
    if not (finder and top):
        return []
    arguments = finder.words[1:]
    at = next((at for at, word in enumerate(arguments) if _starts_expression(word)), len(arguments))
    expression = _only_printing(arguments[at:])
    if not expression or UNKNOWN in "".join([finder.cwd, *arguments[:at], *expression]):
        return []
    options = [word for word in arguments[:at] if word.startswith("-")]
    starts = _expanded(arguments[len(options) : at], finder.cwd) or ["."]
    places = (os.path.realpath(resolve_path(finder.cwd, word)) for word in starts)
    if not any(is_within(place, top) or is_within(top, place) for place in places):
        return []
    is_recursive = Options("r,R,recursive", removal.words[1:]).has("recursive")
    is_deep = is_recursive and "-delete" not in arguments
    folder = os.path.realpath(finder.cwd)
    names = _ask([*options, *starts], expression, folder)
    return [
        Write(path, is_deep=is_deep, deletes=True)
        for path in (resolve_path(folder, name) for name in names)
        if is_deep or os.path.islink(path) or not os.path.isdir(path)
    ]


def _starts_expression(word: str) -> bool:
    return word.startswith(("-", "(", "!")) and word not in ("-H", "-L", "-P", "-E")


def _expanded(words: list[str], folder: str) -> list[str]:
    """As the shell would, for `-path` to match. A file named `-delete` stays a file."""
    paths = (path for word in words for path in glob(word, root_dir=folder) or [word])
    return [f"./{path}" if _starts_expression(path) else path for path in dict.fromkeys(paths)]


def _finder_behind(removal: Command, commands: list[Command]) -> Command | None:
    """The `find` whose action it is, or that feeds it through `xargs` or a substitution."""
    is_fed = False
    for command in reversed(commands[: commands.index(removal)]):
        if command.program == "find":
            return command if is_fed or command.source in removal.source else None
        if not (command.is_understood or command.source == removal.source):
            return None
        is_given_names = any(word.endswith(UNKNOWN) for word in removal.words)
        is_fed |= command.program == "xargs" or (command.program in _SHELLS and is_given_names)
    return None


def _only_printing(expression: list[str]) -> list[str] | None:
    """Prints what it would have removed, or else printed. None if it runs another program."""
    removes = any(word in (*_RUNS, "-delete") for word in expression)
    words, rest = [], iter(expression)
    for word in rest:
        if word in _RUNS:
            action = []
            while (part := next(rest, ";")) not in (";", "+"):
                action.append(part)
            if not _may_remove(action):
                return None
        if word in (*_RUNS, "-delete"):
            words.append("-print0")
        elif word in _OUTPUTS:
            values = list(islice(rest, _OUTPUTS[word]))
            words.append("-true" if removes or values else "-print0")
        else:
            words.append(word)
    if "-print0" not in words:
        words = ["(", *(words or ["-true"]), ")", "-print0"]
    return [*words, "-depth"] if "-delete" in expression else words


def _may_remove(action: list[str]) -> bool:
    """A remover that is given each name, or a shell whose script names a remover."""
    program = os.path.basename("".join(action[:1]))
    if program in _SHELLS:
        text = " ".join(action)
        return "{}" in text and not {*text.split()}.isdisjoint(_REMOVERS)
    return action[-1:] == ["{}"] and program in _REMOVERS


def _ask(starts: list[str], expression: list[str], folder: str) -> list[str]:
    """The names that it prints. Every name is first printed once more, which bounds the search."""
    program = shutil.which("find", path=os.defpath)  # one on the PATH may be the project's own
    if not (program and os.path.isdir(folder)):
        return []
    words = [program, *starts, "-print0", "(", *expression, ")"]
    nothing, chunks, count = subprocess.DEVNULL, [], 0
    with subprocess.Popen(
        words, cwd=folder, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing
    ) as search:
        timer = threading.Timer(_PATIENCE, search.kill)
        timer.start()
        while count < _MOST_NAMES and search.stdout and (chunk := search.stdout.read(1 << 16)):
            chunks.append(chunk)
            count += chunk.count(b"\0")
        timer.cancel()
        if count >= _MOST_NAMES:
            search.kill()
    if count < _MOST_NAMES and search.returncode < 0:
        raise ShellLimitError(_PATIENCE, "seconds for what `find` searches")
    names = os.fsdecode(b"".join(chunks)).split("\0")[:-1]
    return [name for name, copies in groupby(names[:_MOST_NAMES]) if len(list(copies)) > 1]
