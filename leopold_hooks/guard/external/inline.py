"""The plainest that `python -c`, `node -e` and their like do: calls with literal arguments."""

from __future__ import annotations

import os
import re

from leopold_hooks.guard.external.literals import PATH, STRING, with_plain_paths
from leopold_hooks.guard.writes import Write, real_path
from leopold_hooks.parsing.shell.command import NOT_FILES, Command, Scope
from leopold_hooks.parsing.shell.powershell import as_bash
from leopold_hooks.parsing.shell.walker import Walker
from leopold_hooks.parsing.shell.wrappers import quote

_STRINGS = rf"[( ]((?:[\[, ]{{0,4}}{STRING}){{1,30}})"
#: Calls that change each path that they are given, only the first, or only the second.
_CHANGE_ALL = r"""
    rmtree remove_tree (?:os|Deno)\.[rR]emove\w* unlink(?:Sync)? rmdir(?:Sync)? rm(?:Sync|_rf?|_f)?
    FileUtils\.(?:remove\w*|mv|touch) File\.(?:delete|rename) shutil\.move os\.(?:rename|replace)
    renameSync fs\.rename
"""
_CHANGE_FIRST = r"""
    (?:write|append)(?:Text)?File(?:Sync)? createWriteStream (?:File|IO|Bun)\.(?:bin)?write
    file_put_contents (?:os|File|fs)\.(?:truncate|chmod|chown) (?:truncate|chmod|mkdir)Sync
    os\.(?:mkdir|makedirs) mkdir_p
"""
_CHANGE_SECOND = r"shutil\.copy\w* (?:copyFile|cp|symlink)Sync FileUtils\.cp(?:_r)? os\.symlink"
_WRITING_MODE = r"""(?:mode ?[=:] ?)?['"](?:[wax]|rb?\+)"""
_OPENS_TO_WRITE = (
    rf"\b(?:f?open(?:Sync)?|File\.new)\(({PATH}), ?{_WRITING_MODE}"
    rf"|({PATH})\.(?:write_|unlink|rmdir|touch|mkdir|chmod|rename|open\({_WRITING_MODE})"
    rf"""|\bopen[( ][\w$ ]{{1,30}}, ?['"]>>?['"], ?({PATH})"""
)
_AWK_WRITES = rf"\bprintf?\b[^;{{}}\n]{{0,200}}> ?({PATH})"
_AWK_PIPES = r"""(?<!\|)\| ?"([^"\n]{1,500})"|"([^"\n]{1,500})" ?\| ?getline"""
_START_A_PROGRAM = r"""
    system popen shell_exec passthru os\.execute exec(?:File)?Sync spawnSync subprocess\.\w+
    (?i:do\s+shell\s+script)
"""
#: Python has an `exec` too, and so has a regular expression.
_MAY_START_A_PROGRAM = "exec(?:File)? spawn"
_URL = r"""\(\s*f?['"`](?P<url>http[^'"`\s]{1,300})"""
_REQUEST = (
    rf"\b(?:requests|httpx|axios)\.(?P<method>post|put|patch|delete){_URL}",
    rf"""\b(?:fetch|Request){_URL}[^;]{{0,300}}?\bmethod ?[:=] ?['"](?P<method>\w+)""",
)
_KILLS_BY_NAME = r"\b(?:os|[pP]rocess)\.kill\( ?-1\b|\.(?:kill|terminate)\(\)"
_SERVICE_LIBRARY = r"\b(?:algolia|boto3|braintree|meilisearch|octokit|sendgrid|stripe|twilio)"
_HARMFUL_METHOD = r"\.(?:del|delete|destroy|terminate|purge|cancel|refund|clear(?=[_A-Z]))\w*\("
_MOST_CALLS = 20


class InlineCode:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._code = with_plain_paths("\n".join([*command.words[1:], command.stdin]))

    def _matches(self, pattern: str) -> list[re.Match[str]]:
        """None starts inside a string, which holds code only as text. The pattern needs a group."""
        return [each for each in re.finditer(f"{pattern}|{STRING}", self._code) if each.lastindex]

    def _calls(self, names: str) -> list[list[str]]:
        """The strings with which each call of one of these functions starts."""
        found = self._matches(rf"\b(?:{'|'.join(names.split())}){_STRINGS}")
        return [re.findall(STRING, call[1]) for call in found[:_MOST_CALLS]]

    def writes(self) -> list[Write]:
        opens = _AWK_WRITES if self._command.program.endswith("awk") else _OPENS_TO_WRITE
        strings = ["".join(found.groups("")) for found in self._matches(opens)]
        for names, which in (
            (_CHANGE_ALL, slice(None)),
            (_CHANGE_FIRST, slice(1)),
            (_CHANGE_SECOND, slice(1, 2)),
        ):
            strings += [string for call in self._calls(names) for string in call[which]]
        paths = [string[1:-1] for string in dict.fromkeys(strings) if re.fullmatch(PATH, string)]
        return [
            Write(real_path(self._command.cwd, os.path.expanduser(path)))
            for path in paths
            if not path.startswith(NOT_FILES)
        ]

    def commands(self) -> list[Command]:
        """Those that it starts, and the `curl` or `killall` that does the same as a call."""
        command = self._command
        walker = Walker(Scope(command.cwd, {**os.environ, **command.env}), os.path.isdir)
        for line in self._lines():
            walker.walk(line)
        for inner in walker.commands:
            inner.source = command.source
        return walker.commands

    def _lines(self) -> list[str]:
        """One string is a line for the shell, and several are a program's words."""
        if self._command.program.startswith(("pwsh", "powershell")):
            words = self._command.words
            starts = [at for at, word in enumerate(words, 1) if word.lower() in ("-c", "-command")]
            return [as_bash(" ".join(words[at:])) for at in starts[:1]]
        code, is_like_perl = self._code, self._command.program in ("ruby", "perl", "php")
        may_start = _MAY_START_A_PROGRAM if is_like_perl or "child_process" in code else ""
        lines = [
            " ".join(quote(string[1:-1]) for string in call) if call[1:] else call[0][1:-1]
            for call in self._calls(f"{_START_A_PROGRAM} {may_start}")
        ]
        if is_like_perl:
            quoted = re.findall(r"`([^`\n]{1,500})`|(?:%|\bq)x[({]([^)}\n]{1,500})", code)
            lines += map("".join, quoted[:_MOST_CALLS])
        if self._command.program.endswith("awk"):
            lines += map("".join, re.findall(_AWK_PIPES, code)[:_MOST_CALLS])
        for pattern in _REQUEST:
            for request in self._matches(pattern)[:_MOST_CALLS]:
                lines.append(f"curl -X {request['method']} {quote(request['url'])}")
        kills = re.findall(_KILLS_BY_NAME, code)
        if any("-1" in kill or "process_iter" in code for kill in {*kills}):
            lines.append("killall")
        return lines

    def changes_a_service(self) -> bool:
        """Whether it deletes or cancels through the library of a well-known service."""
        bare = re.sub(STRING, "''", self._code)
        required = re.findall(rf"require[( ]({STRING})", self._code)
        is_used = re.search(_SERVICE_LIBRARY, " ".join([bare, *required]), re.IGNORECASE)
        is_local = re.search(r"localhost|127\.0\.0\.1|\bmoto\b|[mM]ock", self._code)
        return bool(is_used and not is_local and re.search(_HARMFUL_METHOD, bare))
