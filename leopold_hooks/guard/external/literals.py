"""Rewrites inline code so that a path which is put together in a plain way is one string."""

import re

STRING = r"""(?:"[^"\n]{0,500}"|'[^'\n]{0,500}')"""
#: A string that is plainly a path.
PATH = r"""['"](?:[~/]|\.\.?/)[^'"\n]{0,300}['"]"""

_HOME = (
    r"""(?:pathlib\.)?Path\.home\(\)|(?:require\([^()\n]{4,12}\)|\bos)\.homedir\(\)|\bDir\.home\b"""
    r"""|process\.env\.HOME\b|(?:os\.environ|ENV)\[['"]HOME['"]\]|os\.getenv\(['"]HOME['"]\)"""
)
_SAME_PATH = (
    rf"(?:(?:os\.path\.)?expanduser|File\.expand_path|(?:pathlib\.)?\bPath|\bstr|(?<![\w\])]))"
    rf"\(({PATH})\)|({PATH})\.(?:expanduser|resolve)\(\)"
)
_JOINED = (
    rf"({PATH}) ?([/+]) ?({STRING})|(?:os\.path|path|File)\.join\(({PATH}(?:, ?{STRING}){{1,9}})\)"
)
_ASSIGNED = rf"(?<![\w.])(\w{{1,40}}) ?= ?({PATH})(?= ?[;\n]|$)"
_MOST_NAMES = 20
_DEEPEST = 4


def with_plain_paths(code: str) -> str:
    """Text between triple quotes goes, since it is mostly what a script writes into a file."""
    code = re.sub(r"""(?s)('{3}|"{3}).*?(?:\1|\Z)""", "''", code)
    code = _folded(re.sub(_HOME, "'~'", code))
    for name, path in re.findall(_ASSIGNED, code)[:_MOST_NAMES]:
        if len(re.findall(rf"(?<![\w.]){name} ?=(?!=)|\b(?:for|as) {name}\b", code)) == 1:
            use = rf"(?<=[(,\s;]){name}(?=[,).]| ?[/+] ?['\"])"
            code = re.sub(use, path.replace("\\", r"\\"), code)
    return _folded(code)


def _folded(code: str) -> str:
    for _ in range(_DEEPEST):
        before, code = code, re.sub(_JOINED, _joined, re.sub(_SAME_PATH, r"\1\2", code))
        if code == before:
            break
    return code


def _joined(match: re.Match[str]) -> str:
    parts = [string[1:-1] for string in re.findall(STRING, match[4] or match[1] + match[3])]
    return "'" + ("" if match[2] == "+" else "/").join(parts) + "'"
