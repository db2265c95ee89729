"""Edits prek's TOML config as text: `prek.toml`, or its table in a project's manifest.

`repos` is the dotted name of the list of repositories. Text that cannot be edited safely raises
`ValueError`.
"""

import json
import re
import tomllib

from leopold_hooks.parsing.marked_block import line_end, with_block, without_block
from leopold_hooks.parsing.pre_commit_config import Repo

_BOM = "\ufeff"
# prek reads and writes TOML 1.1, whose inline tables may span lines. tomllib knows only 1.0.
_NEWER_TOML = re.compile(r"\{[^}\n]*$|,\s*\}", re.MULTILINE)


def has_table(text: str, table: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*\[+ *{re.escape(table)} *[].]", text.removeprefix(_BOM)))


def has_hook(text: str, hook_id: str) -> bool:
    _check(text)
    return bool(re.search(rf"""(?m)^[^#\n]*\bid["']?\s*=\s*["']{re.escape(hook_id)}["']""", text))


def with_repo(text: str, repo: Repo, repos: str) -> str:
    """Our entry stands between two comments, and replaces the one that stood there."""
    _check(text)
    if opening := _written_list(text, repos):
        head, rest = text[:opening], text[opening:]
        if without_block(rest) == rest:
            newline = line_end(text)
            block = with_block(newline, []).removeprefix(newline)
            text = head + newline + block + rest.removeprefix(newline)
        edited = with_block(text, [f"  {_inline(repo)},"])
    else:
        edited = with_block(text, [f"[[{repos}]]", *_pairs(repo)])
    try:
        _check(edited)
    except ValueError:
        raise ValueError(f"`{repos}` is not written as `[[{repos}]]`, or as one list") from None
    return edited


def _check(text: str) -> None:
    try:
        tomllib.loads(text.removeprefix(_BOM))
    except tomllib.TOMLDecodeError as error:
        if not _NEWER_TOML.search(text):
            raise ValueError(f"it is not valid TOML: {error}") from None


def _written_list(text: str, repos: str) -> int:
    """The position behind the bracket of `repos = [`, or 0 if the list is not written so."""
    table = repos.rpartition(".")[0]
    header = rf"^[ \t]*\[ *{re.escape(table)} *\].*\n" if table else rf"\A{_BOM}?"
    # Only as far as the next table's header.
    found = re.search(rf"{header}(?:(?![ \t]*\[).*\n)*?[ \t]*repos *= *\[", text, re.MULTILINE)
    return found.end() if found else 0


def _pairs(table: Repo) -> list[str]:
    return [f"{key} = {_inline(value)}" for key, value in table.items()]


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False)
