"""The text of `leopold explain`."""

import os
import shlex

from leopold_hooks.guard.judge import judge_command
from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.verdict import Verdict, excerpt
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.store.project import Project

_MAX_LISTED = 100
_WIDTH = 200


def explain(line: str, cwd: str, project: Project | None) -> list[str]:
    """The commands found and the verdict. With the lock off, also what it would refuse."""
    verdict, is_locked = judge_command(line, cwd, project), Policy(project).is_locked
    lines = ["Commands found:" if verdict.commands else "Commands found: none"]
    lines += [f"  {_describe(command, cwd)}" for command in verdict.commands[:_MAX_LISTED]]
    if len(verdict.commands) > _MAX_LISTED:
        lines.append(f"  and {len(verdict.commands) - _MAX_LISTED} more")
    lines += [f"Lock: {'on' if is_locked else 'off'}", *_outcome(verdict)]
    if not (is_locked or verdict.rule):
        locked = judge_command(line, cwd, project, locked=True)
        if locked.rule:
            lines.append(f"While the lock is on, the rule `{locked.rule}` stops it.")
        if locked.rule == "external" and locked.refusal:
            lines.append(locked.refusal)
    return lines


def _outcome(verdict: Verdict) -> list[str]:
    if verdict.refusal:
        return [f"Rule: {verdict.rule}", "Verdict: refused", verdict.refusal]
    if verdict.is_read_only:
        return ["Rule: none", "Verdict: passes, and only reads"]
    return [
        "Rule: none",
        "Verdict: passes, after a snapshot" if verdict.needs_snapshot else "Verdict: passes",
    ]


def _describe(command: Command, cwd: str) -> str:
    words = [shlex.quote(word) for word in command.words]
    words += [f"> {shlex.quote(_near(path, cwd))}" for path in command.writes]
    if command.words and command.cwd != cwd:
        words.append(f"(in {_near(command.cwd, cwd)})")
    return excerpt(" ".join(words).replace(UNKNOWN, "<unknown>"), _WIDTH)


def _near(path: str, cwd: str) -> str:
    return path if UNKNOWN in path else min(os.path.relpath(path, cwd), path, key=len)
