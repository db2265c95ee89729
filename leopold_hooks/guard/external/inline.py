"""The plainest that `python -c`, `node -e` and their like do: calls with literal arguments."""

from __future__ import annotations

import os
import re

from leopold_hooks.guard.writes import Write, real_path
from leopold_hooks.parsing.shell.command import Command, Scope
from leopold_hooks.parsing.shell.walker import Walker
from leopold_hooks.parsing.shell.wrappers import quote

_PATH = r"""(?:os\.path\.expanduser\()?['"]([~/.][^'"\n]{0,300})['"]\)?"""
_CHANGES_A_PATH = r"""
    rmtree remove_tree (?:os|Deno)\.[rR]emove\w* unlink(?:Sync)? rmdir(?:Sync)? rm(?:Sync|_rf?|_f)?
    (?:write|append)File(?:Sync)? FileUtils\.remove\w* File\.(?:delete|write) file_put_contents
"""
_WRITING_CALL = (
    rf"\b(?:{'|'.join(_CHANGES_A_PATH.split())})[( ]{_PATH}"
    rf"""|\bopen\({_PATH}, ?['"][wa]"""
    rf"|\bPath\({_PATH}\)?(?:\.expanduser\(\))?\.(?:write_|unlink|rmdir)"
)
_STRING = r""""[^"\n]{0,500}"|'[^'\n]{0,500}'"""
_STARTS_A_PROGRAM = r"""
    system popen shell_exec passthru os\.execute exec(?:File)?Sync spawnSync
    child_process['")]*\.(?:exec|spawn) subprocess\.\w+
"""
_RUNNING_CALL = (
    rf"\b(?:{'|'.join(_STARTS_A_PROGRAM.split())})[( ]((?:[\[, ]{{0,4}}(?:{_STRING})){{1,30}})"
)
_REQUEST = r"""\b(?:requests|httpx|axios)\.(post|put|patch|delete)\(\s*f?['"](http[^'"\s]{1,300})"""
_MOST_CALLS = 20


def _code(command: Command) -> str:
    return "\n".join([*command.words[1:], command.stdin])


def inline_writes(command: Command) -> list[Write]:
    found = re.findall(_WRITING_CALL, _code(command))
    paths = dict.fromkeys(os.path.expanduser("".join(groups)) for groups in found)
    return [Write(real_path(command.cwd, path)) for path in paths]


def inline_commands(command: Command) -> list[Command]:
    """Those that it starts, with each HTTP write as the `curl` that does the same.

    One string is a line for the shell, and several are a program's words.
    """
    walker = Walker(Scope(command.cwd, {**os.environ, **command.env}), os.path.isdir)
    for arguments in re.findall(_RUNNING_CALL, _code(command))[:_MOST_CALLS]:
        words = [string[1:-1] for string in re.findall(_STRING, arguments)]
        walker.walk(" ".join(map(quote, words)) if words[1:] else words[0])
    if command.program in ("ruby", "perl"):
        for line in re.findall(r"`([^`\n]{1,500})`", _code(command))[:_MOST_CALLS]:
            walker.walk(line)
    for method, url in re.findall(_REQUEST, _code(command))[:_MOST_CALLS]:
        walker.walk(f"curl -X {method} {quote(url)}")
    for inner in walker.commands:
        inner.source = command.source
    return walker.commands
