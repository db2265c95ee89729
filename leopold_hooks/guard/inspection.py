"""Goes through the commands of a line that may change something. The first refusal stands."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from leopold_hooks.git.intent.call import is_git
from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.protected import (
    Protection,
    hides_from_git_hooks,
    work_tree_top,
)
from leopold_hooks.guard.read_only import is_known, is_read_only
from leopold_hooks.guard.stakes import Stakes
from leopold_hooks.guard.verdict import Verdict, refuse
from leopold_hooks.guard.writes import Write, takes_paths, writes_of
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, Scope, resolve_path
from leopold_hooks.parsing.shell.syntax import MAX_NESTING, ShellLimitError
from leopold_hooks.parsing.shell.walker import Walker
from leopold_hooks.parsing.shell.wrappers import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.guard.git_rules import GitRules

_BACKUPS = ("cp", "mv", "rsync", "tar")
_SCRIPT_OPTIONS = ("-c", "--cmd", "--command", "--exec", "--run")
_MAX_PATHS_TRACED = 200
_MAX_TEXT_TRACED = 20_000


def inspect(line: str, cwd: str, walker: Walker, policy: Policy) -> Verdict:
    if _may_gain_from_asking(walker.commands):
        from leopold_hooks.guard.queries import InquiringWalker

        walker = InquiringWalker(Scope(cwd, os.environ), os.path.isdir)
        walker.walk(line)
    inspection = _Inspection(cwd, policy)
    verdict = inspection.refusal(walker) or inspection.permit()
    verdict.commands = inspection.commands
    return verdict


def _may_gain_from_asking(commands: list[Command]) -> bool:
    """Only where a command that changes something has a word or a folder that is not known."""
    changing = [command for command in commands if not is_read_only(command)]
    text = "".join(word for c in changing for word in (c.cwd, *c.words, *c.writes))
    return any(map(is_git, commands)) and (UNKNOWN in text or "*" in text)


def _names_git(script: str) -> bool:
    """As a word of its own, which `github.com` and `.gitignore` are not."""
    return "git" in script.lower() and bool(re.search(r"(?i)(?<![\w.])git(?![\w/-])", script))


def _git_inside(command: Command) -> str:
    """The git commands among the words of an unknown program, which may well be a wrapper."""
    if is_known(command.program) or takes_paths(command.program):
        return ""
    pairs = list(pairwise(command.words))
    scripts = [text for option, text in pairs if option in _SCRIPT_OPTIONS and text[:4] == "git "]
    for at, (word, following) in enumerate(pairs):
        if at and word.rpartition("/")[2] == "git" and UNKNOWN not in following:
            return "\n".join([*scripts, " ".join(map(quote, command.words[at:]))])
    return "\n".join(scripts)


def _only_fetches(command: Command) -> bool:
    """A plain `git fetch` moves nothing that a snapshot holds."""
    words = command.words[1:]
    is_plain = not any(mark in word for word in words for mark in (":", "=", UNKNOWN))
    return command.program == "git" and words[:1] == ["fetch"] and is_plain


def _path_like(command: Command) -> list[str]:
    """Also inside inline code, which may work in another work tree."""
    text = " ".join([*command.words[1:], command.stdin])[:_MAX_TEXT_TRACED]
    pieces = text.translate(dict.fromkeys(map(ord, "'\"(),;="), " ")).split()
    return [word for word in (*command.words[1:], *pieces) if "/" in word]


class _Inspection:
    def __init__(self, cwd: str, policy: Policy) -> None:
        self.commands: list[Command] = []
        self._cwd = cwd
        self._policy = policy
        self._protection = Protection(policy)
        self._git_rules: GitRules | None = None
        self._folders: dict[str, None] = {}
        self._paths: dict[str, None] = {}
        self._stakes = Stakes()

    @property
    def _git(self) -> GitRules:
        if self._git_rules is None:
            from leopold_hooks.guard.git_rules import GitRules

            self._git_rules = GitRules(self._cwd, self._policy, self._protection)
        return self._git_rules

    def refusal(self, walker: Walker, depth: int = 0) -> Verdict | None:
        if depth > MAX_NESTING:
            raise ShellLimitError(MAX_NESTING, "levels of nesting")
        start = len(self.commands)
        self.commands += walker.commands
        for command in walker.commands:
            if verdict := self._custom(command) or self._built_in(command, depth):
                return verdict
        for script, mistake in walker.mistakes:
            self._folders[self._cwd] = None
            if self._policy.is_locked and _names_git(script):
                return refuse("unclear", script, f"it cannot be parsed ({mistake})")
        if self._policy.fault and self._folders and not start:
            return refuse("error", "", self._policy.fault)
        return None

    def _custom(self, command: Command) -> Verdict | None:
        for rule in self._policy.settings.deny:
            from leopold_hooks.guard.custom import denied_words, matches

            if matches(denied_words(rule), command.words):
                return refuse("custom", command.source, rule)
        return None

    def _built_in(self, command: Command, depth: int) -> Verdict | None:
        if is_read_only(command):
            if is_git(command) and "diff" in command.words:  # the rest spare loading git's rules
                self._git.see_read_only(command, self.commands)
            return None
        if not _only_fetches(command):
            self._folders[command.cwd] = None
        writes = writes_of(command)
        named = [resolve_path(command.cwd, word) for word in _path_like(command)]
        self._paths.update(dict.fromkeys([*named, *(write.path for write in writes)]))
        verdict = self._deletion(command, writes) or self._unlock(command, writes)
        if command.program in _BACKUPS and any(map(is_git, self.commands)):
            self._git.see_backup(command)
        if verdict:
            return verdict
        if is_git(command):
            verdict, scripts = self._git.judge(command)
        else:
            scripts = [(script, command.cwd)] if (script := _git_inside(command)) else []
        for script, folder in scripts:
            scope = Scope(folder, os.environ)
            scope.env = command.env
            walker = Walker(scope, os.path.isdir)
            walker.walk(script)
            for inner in walker.commands:
                inner.source = command.source
            verdict = verdict or self.refusal(walker, depth + 1)
        return verdict

    def _deletion(self, command: Command, writes: list[Write]) -> Verdict | None:
        if any(write.deletes for write in writes) and any(
            c.program == "find" for c in self.commands
        ):
            writes = [*writes, *self._git.found_for(command, self.commands)]
        self._stakes.see(command, writes)
        weighty = [w for w in writes if w.deletes and (w.is_deep or ".git" in w.path)]
        return self._git.judge_deletion(command, *weighty) if weighty else None

    def _unlock(self, command: Command, writes: list[Write]) -> Verdict | None:
        for write in writes:
            if verdict := self._protection.refusal(write, command.source):
                return verdict
        if self._protection.is_steered_by(command):
            return refuse("unlock", command.source, "steer the run")
        is_opaque = bool(command.words) and not is_git(command)
        if self._policy.is_locked and is_opaque and hides_from_git_hooks(command):
            return refuse("unlock", command.source, "run a program with git's hooks switched off")
        return None

    def permit(self) -> Verdict:
        rules, verdict = self._git_rules, Verdict()
        if rules:
            self._stakes.deleted |= dict.fromkeys(rules.lost, rules.risk)
            if refusal := rules.judge_unsaved(self._stakes.deleted):
                return refusal
        if self._folders and self._policy.settings.snapshots:
            verdict.snapshot_folders, verdict.stakes = self._work_trees(), self._stakes
            verdict.risk = rules.risk if rules else ""
        return verdict

    def _work_trees(self) -> list[str]:
        """Those that the commands run in, and those of the project that they name a path in."""
        folders = [*self._folders, *(self._git_rules.folders if self._git_rules else ())]
        tops = [work_tree_top(folder) for folder in folders]
        project = self._policy.project
        home = work_tree_top(project.root if project else self._cwd)
        for path in list(self._paths)[:_MAX_PATHS_TRACED]:
            top = work_tree_top(path)
            if top == home or os.path.isfile(f"{top}/.git"):
                tops.append(top)
        folders = list(dict.fromkeys(map(os.path.realpath, filter(None, tops))))
        return folders or ([home] if home else [])
