"""The rule `external`: what reaches beyond the project is held for the person.

This is the built-in scorer. It knows level 3 of the permission catalog, and needs no model.
"""

from __future__ import annotations

import os
from functools import cached_property
from itertools import takewhile

from leopold_hooks.git.intent.call import GitCall, is_git
from leopold_hooks.guard.external.destinations import named_writes
from leopold_hooks.guard.external.names import is_script, is_shipping_script, says_harm
from leopold_hooks.guard.external.table import Table
from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.protected import work_tree_top
from leopold_hooks.guard.read_only import is_known, is_read_only
from leopold_hooks.guard.verdict import Verdict, refuse
from leopold_hooks.guard.writes import (
    Write,
    is_traceable,
    real_path,
    takes_paths,
    writes_of,
)
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from leopold_hooks.guard.external.territory import Territory
    from leopold_hooks.harness.payloads import ToolCall

_INTERPRETERS = "sh bash zsh dash source . python node tsx ts-node bun deno ruby perl php pwsh"
_TAKE_CODE = "python node bun deno ruby perl php lua osascript awk gawk mawk nawk"
_POWERSHELLS = ("pwsh", "powershell")
_INTERPRETER_OPTIONS = "m,module= c,e,eval= p,print= W= X= r,require= import= loader= check"
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "pixi", "devbox")
_SEARCHES = ("find", "fd", "ls", "grep", "rg")
_TAKE_NAMES = "ava build git jest lint mocha rspec"
_LEAVES_FILES_ALONE = ("clone", "init", "fetch", "archive", "bundle", "fsck", "config")
_SHIPPING = "`publish`: its name says that it publishes or deploys"
_HARMFUL_TOOL = "`mcp`: its name says that it deletes, sends, merges or publishes"
_KILLING = "`kill`: it kills processes by name, which may be the person's"
_SERVICE = "`service`: it changes something in an outside service"
_NEAR = 8  # commands: as far back as a pipeline or a chain of wrappers goes


class Hold:
    """Judges one call of a session, after every other rule has passed it."""

    def __init__(self, policy: Policy, cwd: str, session_id: str) -> None:
        self._root = policy.project.root if policy.project else work_tree_top(cwd) or cwd
        self._writable = list(policy.settings.writable)
        of_item = policy.state.item_allows(session_id) if policy.state else ()
        self._allows = list(map(_rule_words, (*policy.settings.allow, *of_item)))
        self._table = Table()

    def of_line(self, passed: Verdict) -> Verdict:
        """The refusal of the first command that is held, or else the verdict that passed them."""
        commands = passed.commands
        changing = [command for command in commands if not is_read_only(command)]
        self._writable += _new_worktrees(changing)
        not_allowed = [command for command in changing if not self._permits(command, commands)]
        for command in not_allowed:
            why = self._why(command) or self._why_not_inline(command)
            if (
                why := why
                or self._why_not_found(command, commands)
                or _why_not_kill(command, commands)
            ):
                held = refuse("external", command.source, why)
                held.commands = commands
                return held
        passed.is_allowed = bool(changing) and not not_allowed
        return passed

    def of_call(self, call: ToolCall) -> Verdict | None:
        """The refusal of an edit or of an MCP tool, if it is held."""
        for path in call.paths:
            if why := self._why_not_at(real_path(call.cwd, os.path.expanduser(path))):
                return refuse("external", f"{call.tool} {path}", why)
        if says_harm(call.tool) and not self._is_allowed([call.tool]):
            return refuse("external", call.tool, _HARMFUL_TOOL)
        return None

    def _permits(self, command: Command, commands: list[Command]) -> bool:
        """Whether the person has allowed it, by any of its spellings or with its wrapper."""
        if not (self._allows and command.words):
            return False
        wrappers = [
            c.words
            for c in _just_before(command, commands)
            if c.is_understood and c.source == command.source
        ]
        return any(map(self._is_allowed, [*_spellings(command.words), *wrappers]))

    def _is_allowed(self, words: list[str]) -> bool:
        from leopold_hooks.guard.custom import matches

        return any(matches(rule, words) for rule in self._allows)

    def _why(self, command: Command) -> str:
        """The built-in rule that holds the command and what it says, or nothing."""
        if is_git(command):
            call = GitCall(command)
            changes_folder = call.verb not in _LEAVES_FILES_ALONE
            if changes_folder and (why := self._why_not_at(_real(call.folder))):
                return why
        for words in _spellings(command.words) if command.words else ():
            if why := self._why_not_run(words, command):
                return why
        writes = [*writes_of(command), *named_writes(command)]
        return _first(self._why_not_written(write, command) for write in writes)

    def _why_not_inline(self, command: Command) -> str:
        code = "".join([*command.words[1:], command.stdin])
        has_code = command.program.startswith((*_TAKE_CODE.split(),)) and {*"'\"`("} & {*code}
        if not (has_code or command.program.startswith(_POWERSHELLS)):
            return ""
        from leopold_hooks.guard.external.inline import InlineCode

        inline = InlineCode(command)
        if inline.changes_a_service():
            return _SERVICE
        started = [c for c in inline.commands() if not is_read_only(c)]
        return _first(
            [
                *(self._why_not_written(write, command) for write in inline.writes()),
                *(self._why(inner) for inner in started if not self._permits(inner, started)),
            ]
        )

    def _why_not_found(self, command: Command, commands: list[Command]) -> str:
        """In `find /etc | xargs rm`, the unknown paths lie where the search started."""
        if not any(write.path.startswith(UNKNOWN) for write in writes_of(command)):
            return ""
        earlier = _just_before(command, commands)
        is_fed = any(c.program == "xargs" and c.source == command.source for c in earlier)
        searches = [c for c in earlier if c.program in (_SEARCHES if is_fed else ("find",))]
        return _first(
            self._why_not_at(resolve_path(search.cwd, f"{start}/{UNKNOWN}"))
            for search in searches[-1:]
            for start in _starts(search)
        )

    def _why_not_written(self, write: Write, command: Command) -> str:
        # Whatever the variable holds, `$X/../a` is not in it. If it is unset, that is `/a`.
        is_from_variable = is_traceable(command.cwd) and not {*"(`"} & {*command.source}
        if is_from_variable and write.path.startswith(f"{UNKNOWN}/../"):
            return _elsewhere(write.path)
        is_folder = write.is_deep or command.program == "mkdir"
        why = self._why_not_at(write.path, is_folder)
        is_file_or_clone = not is_folder and (
            "." in os.path.basename(write.path) or is_git(command)
        )
        if why and is_file_or_clone and not write.deletes:
            return "" if self._territory.is_free_scratch(write.path) else why
        return why

    def _why_not_run(self, words: list[str], command: Command) -> str:
        rows, is_shipping = self._table.rows(_program(words[0])), _is_shipping(words, command.cwd)
        if not (rows or is_shipping or "/" in words[0]):  # with a path, it is the project's own
            rows = self._table.rows_by_ending(words[0])
        if not (rows or is_shipping):
            return ""
        from leopold_hooks.guard.external.rows import holds, is_rehearsal

        if not rows:
            return "" if is_rehearsal(words[1:]) else _SHIPPING
        held = (row for row in rows if holds(row, _program(words[0]), words[1:], command))
        return next((f"`{row.rule}`: it {row.effect}" for row in held), "")

    def _why_not_at(self, path: str, is_deep: bool = False) -> str:
        is_in_project = UNKNOWN not in path and f"{path}/".startswith(f"{self._root}/")
        if is_in_project or self._territory.has(path, is_deep=is_deep):
            return ""
        return _elsewhere(path)

    @cached_property
    def _territory(self) -> Territory:
        from leopold_hooks.guard.external.territory import Territory

        return Territory(self._root, self._writable)


def _elsewhere(path: str) -> str:
    return f"`elsewhere`: it changes {path.replace(UNKNOWN, '…')}, outside the project"


def _starts(search: Command) -> list[str]:
    """The paths at which a search or a listing starts."""
    if search.program == "find":
        return list(takewhile(lambda word: word[:1] not in "-(!", search.words[1:]))
    operands = Options("", search.words[1:]).operands
    return operands if search.program == "ls" else operands[1:]


def _first(reasons: Iterable[str]) -> str:
    return next(filter(None, reasons), "")


def _new_worktrees(commands: list[Command]) -> list[str]:
    """Those that the line adds, which git does not list yet."""
    calls = [GitCall(command) for command in commands if is_git(command)]
    folders = [
        resolve_path(call.folder, Options("b= B= reason=", call.arguments).operand(1, UNKNOWN))
        for call in calls
        if call.verb == "worktree" and call.arguments[:1] == ["add"]
    ]
    return list(filter(is_traceable, folders))


def _rule_words(rule: str) -> list[str]:
    from leopold_hooks.guard.custom import denied_words

    return denied_words(rule)


def _just_before(command: Command, commands: list[Command]) -> list[Command]:
    position = commands.index(command)
    return commands[max(position - _NEAR, 0) : position]


def _why_not_kill(command: Command, commands: list[Command]) -> str:
    """`kill $(pgrep node)` and `ps ax | grep node | … | xargs kill` kill by name too."""
    if command.program != "kill" or "-0" in command.words or UNKNOWN not in "".join(command.words):
        return ""
    earlier = {c.program for c in _just_before(command, commands) if "-P" not in c.words}
    is_by_name = earlier & {"pgrep", "pidof"} or ("ps" in earlier and earlier & {"grep", "awk"})
    return _KILLING if is_by_name else ""


def _real(folder: str) -> str:
    return os.path.realpath(folder) if is_traceable(folder) else folder


def _program(word: str) -> str:
    """The table's name for `/bin/mkfs.ext4`, `vercel@latest` or `@railway/cli`."""
    if word.startswith("@"):
        return "@" + word[1:].partition("@")[0]
    name = word.rpartition("/")[2].partition("@")[0].lower()
    stem, _, ending = name.partition(".")
    if name.startswith("newfs_"):
        return "newfs"
    is_variant = ending in ("exe", "cmd") or stem in ("mkfs", "fsck") or stem.startswith("kafka-")
    is_variant |= f"node_modules/{stem}/" in word
    return stem if is_variant else name


def _spellings(words: list[str]) -> list[list[str]]:
    """The words, and what they run if they are `python -m X`, `bash X` or `pnpm X`."""
    program, inner = _program(words[0]), []
    if program in _PACKAGE_MANAGERS:
        spec = "F,filter= C,dir,cwd,prefix,directory= w,workspace= with= project= reporter="
        inner = Options(spec, words[1:], in_order=True).operands
        if inner[:1] == ["workspace"]:
            inner = inner[2:]
        elif inner[:2] == ["tool", "run"]:
            inner = inner[1:]
        if inner[:1] in (["run"], ["exec"], ["dlx"], ["x"]):
            inner = Options(spec, inner[1:], in_order=True).operands
        elif program not in ("pnpm", "yarn", "bun"):
            inner = []
    elif (program.rstrip("0123456789.") or program) in _INTERPRETERS.split():
        arguments = words[2:] if words[1:2] == ["run"] else words[1:]
        if "-m" in arguments[:3]:
            inner = arguments[arguments.index("-m") + 1 :]
        else:
            spec = "" if program.endswith("sh") else _INTERPRETER_OPTIONS
            options = Options(spec, arguments, in_order=True)
            inner = [] if options.has("eval", "print", "check") else options.operands
    elif program == "java" and words[1:2] == ["-jar"] and words[2:]:
        inner = [words[2].removesuffix(".jar"), *words[3:]]
    return [words, inner] if inner else [words]


def _is_shipping(words: list[str], cwd: str) -> bool:
    """`./deploy.sh` is, and so is `acme deploy`, unless that names a folder or some tests."""
    if is_shipping_script(words[0]):
        return True
    program, verb = _program(words[0]), "".join(words[1:2])
    if is_script(program):
        return verb in ("deploy", "publish", "upload")
    takes_names = is_known(program) or takes_paths(program) or program in _TAKE_NAMES.split()
    if verb not in ("deploy", "publish") or takes_names or "test" in program:
        return False
    return not (is_traceable(cwd) and os.path.exists(f"{cwd}/{verb}"))
