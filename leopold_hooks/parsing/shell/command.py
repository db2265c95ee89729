"""A command that a line would run, and the state of the shell that runs it."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from leopold_hooks.parsing.shell.syntax import Node

#: Stands for text that is known only once the line runs. No real argument can hold it.
UNKNOWN = "\0"
#: Writing to a path that starts so changes no file.
NOT_FILES = (
    "/dev/null",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/tty",
    "/dev/fd/",
    "/dev/zero",
    "/dev/full",
)


def resolve_path(folder: str, path: str) -> str:
    """An absolute path. What is unknown stays so, even ahead of `..`."""
    joined = path if path.startswith(UNKNOWN) else os.path.join(folder, path)
    return joined if UNKNOWN in joined else os.path.normpath(joined).replace("//", "/")


class Scope:
    """What a subshell gets a copy of. A variable is a list of values, and empty once unset."""

    def __init__(self, cwd: str, inherited: "Mapping[str, str]") -> None:
        self.cwd = cwd
        self.inherited = inherited
        self.keeps_environment = True
        #: What the line has changed in the environment. A removed variable is empty.
        self.env: dict[str, str] = {}
        self.variables: dict[str, list[str]] = {"IFS": [" \t\n"], "OLDPWD": [UNKNOWN]}
        self.arguments = [UNKNOWN, UNKNOWN]  # from $0 on
        self.functions: dict[str, Node] = {}
        self.aliases: dict[str, str] = {}
        self.pushed_folders: tuple[str, ...] = ()

    def copy(self) -> "Scope":
        twin = Scope(self.cwd, self.inherited)
        for name, value in vars(self).items():
            is_own = type(value) is dict and name != "inherited"
            setattr(twin, name, value.copy() if is_own else value)
        return twin

    def get(self, name: str) -> list[str] | None:
        """`None` for a variable that may have been set out of our sight."""
        if name.startswith("!") and name[1:].isidentifier():
            pointer = "".join(self.get(name[1:]) or ())
            return self.get(pointer) if pointer.isidentifier() else None
        if name in ("@", "*"):
            return self.arguments[1:]
        if name.isdecimal():
            return self.arguments[int(name[:9]) :][:1] or self.arguments[-1:] * self._is_open_ended
        if name == "PWD":
            return [self.cwd]
        if name in self.variables:
            return self.variables[name]
        return [self.inherited[name]] if name in self.inherited else None

    @property
    def _is_open_ended(self) -> bool:
        return self.arguments[-1] == UNKNOWN

    def set(self, name: str, values: list[str], *, exports: bool = False) -> None:
        self.variables[name] = values
        if exports or name in self.env or name in self.inherited:
            self.env = {**self.env, name: values[0] if values else ""}


class Command:
    """One program with its expanded words. With no words, it is a bare redirection."""

    def __init__(self, words: list[str], scope: Scope, source: str, stdin: str = UNKNOWN) -> None:
        self.words = words
        self.program = words[0].rpartition("/")[2] if words else ""
        self.cwd = scope.cwd
        self.env = scope.env
        self.keeps_environment = scope.keeps_environment
        self.source = source
        self.stdin = stdin
        #: The files that its output is redirected to.
        self.writes: list[str] = []
        #: Whether all it does is to run commands, which are listed after it, or to set the scope.
        self.is_understood = False
        #: The command before its `||` or in its `if`, if it runs only when that has failed.
        self.if_failed: Command | None = None
