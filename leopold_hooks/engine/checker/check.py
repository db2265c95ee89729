"""Checks one plan with all that lies outside its text: its history in git, and the guard.

The commit hook loads this, so what most plans do not need is imported late.
"""

from __future__ import annotations

import os
import re

from leopold_hooks.engine.checker.history import retargeted_since
from leopold_hooks.errors import InputError
from leopold_hooks.graph.report import Report
from leopold_hooks.graph.validate import validate
from leopold_hooks.graph.warn import unrunnable, warn
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.store.project import Project, find_project

# Loading the guard costs more than checking a plan, so it is asked only about these commands.
_WATCHED = r"\bgit\b|leopold|\brm\b|-delete"


def tool_refusal(item: Item) -> str | None:
    """Why a `@tool` must not run as it is written, whatever the guard says of it."""
    problem = unrunnable(item)
    return problem and f"Item {item.index} was not run: {problem[0]}. {problem[1]}"


class _Guard:
    """Says which commands a run would refuse, whatever the work tree holds by then."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._watched: re.Pattern[str] | None = None
        self._rules: dict[str, str | None] = {}

    def refuses(self, command: str) -> str | None:
        if self._watched is None:
            self._watched = re.compile("|".join([_WATCHED, *map(re.escape, self._denied())]))
        if not self._watched.search(command):
            return None
        if command not in self._rules:
            self._rules[command] = self._judge(command)
        return self._rules[command]

    def _denied(self) -> list[str]:
        """The programs in the project's `deny:` lines."""
        from leopold_hooks.store.settings import load_settings

        try:
            rules = load_settings(self._project, keys=["deny"]).deny if self._project else ()
        except InputError:
            return []  # not the plan's fault, and the run will say so
        return [os.path.basename(word) for rule in rules for word in rule.split()[:1]]

    def _judge(self, command: str) -> str | None:
        from leopold_hooks.guard.judge import judge_command

        cwd = self._project.root if self._project else os.getcwd()
        try:
            verdict = judge_command(command, cwd, self._project, locked=True)
        except InputError:
            return None
        return verdict.rule if verdict.refusal and verdict.rule != "discard" else None


def check_plan(
    path: str, text: str, plan: Plan, project: Project | None = None, since: str | None = None
) -> Report:
    """`since` is the revision to compare with. Without it, `HEAD` is, if the plan is in it."""
    project = project or find_project(os.path.dirname(path) or os.curdir)
    diagnostics = validate(plan)
    has_loop = any(finding.code == "cycle" for finding in diagnostics)
    warnings = [
        *retargeted_since(since, path, text, plan),
        *warn(plan, _Guard(project).refuses, has_loop=has_loop),
    ]
    return Report(diagnostics, sorted(warnings, key=lambda finding: finding.line))
