"""Rewrites PowerShell as the bash that runs the same programs. Control flow is flattened."""

import re

from leopold_hooks.parsing.shell.wrappers import quote

_TOKEN = re.compile(
    r"""@'\r?\n(?P<here>.*?)(?:\r?\n'@|\Z)
    | '(?P<single>(?:[^']|'')*+)'?
    | "(?P<double>(?:[^"`]|`.|"")*+)"?
    | (?P<comment><\#.*?(?:\#>|\Z) | (?<!\S)\#[^\n]*)
    | `(?P<escaped>\r?\n|.)
    | (?P<assigned>\$[\w:]++\s*=(?!=)\s*)
    | (?P<word>(?:[^\s'"`;|&(){}@]|(?<=[>\w])&|@\{[\w-]*\})++)
    | (?P<other>&&|\|\||.)""",
    re.VERBOSE | re.DOTALL,
)
_PROGRAMS = {
    **dict.fromkeys(("remove-item", "ri", "del", "erase", "rd", "rmdir"), "rm"),
    **dict.fromkeys(("set-location", "sl", "chdir"), "cd"),
    **dict.fromkeys(("new-item", "ni", "set-content", "add-content", "out-file"), "touch"),
    **dict.fromkeys(("copy-item", "copy"), "cp"),
    **dict.fromkeys(("move-item", "move", "rename-item"), "mv"),
    **dict.fromkeys(("invoke-expression", "iex"), "eval"),
    **dict.fromkeys(("get-childitem", "dir"), "ls"),
    **dict.fromkeys(("write-host", "write-output"), "echo"),
    **dict.fromkeys(("if", "elseif", "else", "for", "while", "until", "do", "function"), ":"),
    "get-content": "cat",
}
_PARAMETERS = {"-recurse": "-r", "-force": "-f", "-path": "", "-literalpath": "", "-confirm": ""}


def as_bash(script: str) -> str:
    commands = [""]
    for token in _TOKEN.finditer(script):
        text = token[token.lastgroup or 0]
        if token.lastgroup == "other" and text in "(){};&\n\r&&||":
            commands.append("")
        elif token.lastgroup == "assigned" and not commands[-1].strip():
            is_text = script.startswith(("'", '"'), token.end())
            commands[-1] = text.strip("$= \t\n").removeprefix("env:") + "=" if is_text else ""
        else:
            commands[-1] += _translate(token.lastgroup, text, is_first=not commands[-1].strip())
    return "\n".join(command for command in commands if command.strip())


def _translate(kind: str | None, text: str, *, is_first: bool) -> str:
    match kind:
        case "here" | "single":
            return quote(text.replace("''", "'"))
        case "double":
            plain = text.replace("\\", "/").replace('`"', '\\"').replace("`$", "\\$")
            return '"' + plain.replace("`", "").replace("$env:", "$") + '"'
        case "escaped":
            return " " if text.endswith("\n") else quote(text)
        case "comment":
            return " "
        case "word":
            known = _PROGRAMS if is_first else _PARAMETERS
            plain = text.replace("\\", "/").replace("$env:", "$").replace("$null", "/dev/null")
            return known.get(text.lower(), plain)
    return text
