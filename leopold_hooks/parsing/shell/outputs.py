"""What simple programs print, so that `echo ... | sh` and `cd "$(pwd)"` can be followed."""

import os

from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.parsing.shell.syntax import MAX_CHARACTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

#: Stands for the random part of the name that `mktemp` prints.
TEMPORARY = "tmp.XXXXXXXXXX"


def output_of(command: Command) -> str | None:
    printer = _PRINTERS.get(command.program)
    return printer(command) if printer else None


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    from leopold_hooks.parsing.shell.escapes import unescape

    return unescape(text)


def _echo(command: Command) -> str:
    words, flags = command.words[1:], ""
    while words and len(words[0]) > 1 and words[0].rstrip("neE") == "-":
        flags += words.pop(0)
    text = " ".join(words) + ("" if "n" in flags else "\n")
    return _unescape(text) if "e" in flags else text


def _printf(command: Command) -> str:
    template, *values = [word for word in command.words[1:] if word != "--"] or [""]
    first, *pieces = _unescape(template).replace("%b", "%s").replace("%d", "%s").split("%s")
    if "%" in "".join([first, *pieces]) or len(template) * len(values) > MAX_CHARACTERS:
        return UNKNOWN
    values.reverse()
    printed = []
    while True:
        printed += [first, *((values.pop() if values else "") + piece for piece in pieces)]
        if not (values and pieces):
            return "".join(printed)


def _cat(command: Command) -> str:
    return command.stdin if command.words[1:] in ([], ["-"]) else UNKNOWN


def _grep(command: Command) -> str:
    """Only a filter for plain words is worked out."""
    options = Options("", command.words[1:])
    pattern = options.operand(0).replace("\\*", "*")
    is_plain = pattern.replace("-", "").replace("/", "").isalnum() or pattern == "*"
    if len(options.operands) != 1 or options.values.keys() - {*"vEF"} or UNKNOWN in command.stdin:
        return UNKNOWN
    if not is_plain:
        return command.stdin  # it prints no more than that
    lines = command.stdin.splitlines(keepends=True)
    return "".join(line for line in lines if (pattern in line) != options.has("v"))


def _head(command: Command) -> str:
    count = "".join(command.words[1:]).lstrip("-n") or "10"
    if not count.isdecimal() or UNKNOWN in command.stdin:
        return UNKNOWN
    return "".join(command.stdin.splitlines(keepends=True)[: int(count[:9])])


def _mktemp(command: Command) -> str:
    options = Options("p,tmpdir? suffix=", command.words[1:])
    folder = os.path.dirname(options.operand(0)) or options.value("tmpdir") or "/tmp"
    return f"{resolve_path(command.cwd, folder)}/{TEMPORARY}\n"


def _of_last_word(change: "Callable[[str], str]") -> "Callable[[Command], str]":
    def printer(command: Command) -> str:
        word = command.words[-1]
        return UNKNOWN if UNKNOWN in word or len(command.words) != 2 else change(word) + "\n"

    return printer


_PRINTERS: "dict[str, Callable[[Command], str]]" = {
    "basename": _of_last_word(lambda path: os.path.basename(path.rstrip("/"))),
    "cat": _cat,
    "dirname": _of_last_word(lambda path: os.path.dirname(path.rstrip("/")) or "."),
    "echo": _echo,
    "grep": _grep,
    "head": _head,
    "mktemp": _mktemp,
    "printf": _printf,
    "pwd": lambda command: command.cwd + "\n",
    "realpath": lambda command: resolve_path(command.cwd, command.words[-1]) + "\n",
    "sort": _cat,
    "tee": lambda command: command.stdin,
    "true": lambda command: "",
    "type": lambda c: c.words[-1] if c.words[1:2] in (["-p"], ["-P"]) else UNKNOWN,
    "uniq": _cat,
    "which": _of_last_word(lambda name: name),
}
