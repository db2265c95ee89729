"""The builtins that change the shell's own state, and with it what later commands mean."""

from leopold_hooks.parsing.shell.command import UNKNOWN, Scope, resolve_path
from leopold_hooks.parsing.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _cd(scope: Scope, arguments: list[str]) -> None:
    target = Options("", arguments).operand(0, "~")
    if target in ("~", "-"):
        target = (scope.get("HOME" if target == "~" else "OLDPWD") or [UNKNOWN])[0]
    scope.variables["OLDPWD"] = [scope.cwd]
    scope.cwd = resolve_path(scope.cwd, target)


def _pushd(scope: Scope, arguments: list[str]) -> None:
    scope.pushed_folders += (scope.cwd,)
    _cd(scope, arguments or [UNKNOWN])


def _popd(scope: Scope, _arguments: list[str]) -> None:
    if scope.pushed_folders:
        scope.cwd, scope.pushed_folders = scope.pushed_folders[-1], scope.pushed_folders[:-1]


def _declare(scope: Scope, arguments: list[str]) -> None:
    options = Options("", arguments)
    for operand in options.operands:
        name, equals, value = operand.partition("=")
        known = scope.get(name)
        values = [value] if equals else [UNKNOWN] if known is None else known
        scope.set(name, values, exports=options.has("x"))
        if options.has("x") and options.has("n"):
            scope.env = {**scope.env, name: ""}


def _unset(scope: Scope, arguments: list[str]) -> None:
    options = Options("", arguments)
    for name in options.operands:
        if options.has("f"):
            scope.functions.pop(name, None)
        else:
            scope.set(name, [], exports=True)


def _set(scope: Scope, arguments: list[str]) -> None:
    options = Options("o=", [word.replace("+", "-", word[:1] == "+") for word in arguments[:2]])
    if "--" in arguments:
        scope.arguments = scope.arguments[:1] + arguments[arguments.index("--") + 1 :]
    elif options.operands and not options.values:
        scope.arguments = scope.arguments[:1] + arguments


def _shift(scope: Scope, arguments: list[str]) -> None:
    count = "".join(arguments) or "1"
    if count.isdecimal() and UNKNOWN not in scope.arguments[1:]:
        scope.arguments = scope.arguments[:1] + scope.arguments[1 + int(count[:9]) :]
    else:
        scope.arguments = [scope.arguments[0], UNKNOWN]


def _alias(scope: Scope, arguments: list[str]) -> None:
    scope.aliases.update(word.partition("=")[::2] for word in arguments if "=" in word)


def _mapfile(scope: Scope, arguments: list[str]) -> None:
    scope.set(Options("d= n= O= s= u=", arguments).operand(0, "MAPFILE"), [UNKNOWN])


def read_line(scope: Scope, arguments: list[str], stdin: str) -> str:
    """`read`. Returns the input that is left."""
    options = Options("a= d= n= N= p= t= u=", arguments)
    names = options.operands or [options.value("a") or "REPLY"]
    line, _, rest = stdin.partition("\n")
    is_plain = not options.values.keys() - {"r"} and scope.get("IFS") in ([" \t\n"], [""])
    if not stdin or UNKNOWN in line or not is_plain:
        values, rest = [UNKNOWN] * len(names), stdin
    else:
        values = line.strip().split(None, len(names) - 1) + [""] * len(names)
    for name, value in zip(names, values, strict=False):
        scope.set(name, [value])
    return rest


BUILTINS: "dict[str, Callable[[Scope, list[str]], None]]" = {
    "alias": _alias,
    "cd": _cd,
    "declare": _declare,
    "export": lambda scope, arguments: _declare(scope, ["-x", *arguments]),
    "local": _declare,
    "mapfile": _mapfile,
    "popd": _popd,
    "pushd": _pushd,
    "readarray": _mapfile,
    "readonly": _declare,
    "set": _set,
    "shift": _shift,
    "typeset": _declare,
    "unset": _unset,
}
