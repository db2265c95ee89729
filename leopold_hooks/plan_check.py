"""Finds plans, and checks each with all that lies outside its text: its history, and the guard.

The commit hook loads this, so what most plans do not need is imported late.
"""

from __future__ import annotations

import os
from functools import cached_property

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.run import GitError, git, git_bytes
from leopold_hooks.graph.finding import Finding
from leopold_hooks.graph.report import Report
from leopold_hooks.graph.task_checks import tasks_matter
from leopold_hooks.graph.validate import validate
from leopold_hooks.graph.warn import unrunnable, warn
from leopold_hooks.guard.harmless import is_plain_build
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import decode, one_line
from leopold_hooks.store.plan_file import MAX_BYTES, edit_plan
from leopold_hooks.store.project import FOLDER, WORKTREES, Project, find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.graph.tasks import Tasks

# What a run would not refuse, or not for the plan's fault: `discard` hangs on the work tree at that
# time, and `error` is a mistake in the settings.
_NOT_FOR_PLANS = ("discard", "error")


def nearest_plan() -> str:
    project = find_project(os.getcwd())
    if project is None:
        raise InputError(f"No {FOLDER}/PLAN.md here or above. Name a plan, or run `leopold init`.")
    return os.path.relpath(project.plan)


def _known_to_git() -> list[str]:
    """Paths in and of `.leopold/` folders. It enters no ignored folder, such as node_modules."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    try:
        visible = git(os.curdir, *listing, "--cached", "--", f":(glob)**/{FOLDER}/PLAN.md")
        ignored = git(os.curdir, *listing, "--ignored", "--directory")
    except GitError:
        return []
    return (visible + ignored).split("\0")


def plans_in_reach() -> list[str]:
    """All plans here and below: a hook runs at the top, and a project can be in any folder."""
    roots = {os.curdir}
    for path in _known_to_git():
        root, found, inside = f"./{path}".partition(f"/{FOLDER}/")
        if found and not inside.startswith(f"{WORKTREES}/"):
            roots.add(root)
    plans = {os.path.relpath(Project(root).plan) for root in roots}
    return sorted(filter(os.path.lexists, plans))


def _as_git_sees_it(path: str) -> tuple[str, str]:
    """The folder to run git in, and the plan's path from there."""
    real = os.path.realpath(path)
    # Git sets GIT_DIR for the hooks of a linked worktree, and then takes any folder for the top.
    folder = os.curdir if "GIT_DIR" in os.environ else os.path.dirname(real)
    return folder, "./" + os.path.relpath(real, folder)


def _committed_text(since: str | None, path: str) -> str | None:
    folder, name = _as_git_sees_it(path)
    try:
        data = git_bytes(
            folder, "cat-file", "--end-of-options", "blob", f"{since or 'HEAD'}:{name}"
        )
        return decode(data, path) if len(data) <= MAX_BYTES else None
    except LeopoldError:
        if since is None:
            return None
        raise InputError(
            f"git has no readable {path} at {one_line(since)!r}."
            " Give --since a commit that holds the plan."
        ) from None


def _unticked(text: str) -> str:
    return text.replace("[x]", "[ ]").replace("\r\n", "\n")


def _older_plan(since: str | None, path: str, text: str) -> Plan | None:
    """None unless items may have moved."""
    old = _committed_text(since, path)
    if old is None or _unticked(text).startswith(_unticked(old)):
        return None
    return parse_plan(old)


def _fix_command(since: str | None, path: str) -> str:
    """It names the commit by its hash, since `HEAD` moves on with the next commit."""
    from shlex import join

    try:
        since = git(_as_git_sees_it(path)[0], "rev-parse", "--short=12", since or "HEAD")
    except GitError:
        since = since or "HEAD"
    project = find_project(os.getcwd())
    is_default = project and os.path.realpath(path) == os.path.realpath(project.plan)
    words = ["leopold", "graph", "--fix", "--since", since, *([] if is_default else [path])]
    return one_line(join(words))


def retargeted_since(since: str | None, path: str, text: str, plan: Plan) -> list[Finding]:
    old = _older_plan(since, path, text)
    if old is None:
        return []
    from leopold_hooks.graph.retarget import retargeted, stale_references

    stale = stale_references(old, plan)
    command = _fix_command(since, path) if stale else ""
    return [retargeted(each, plan, command) for each in stale]


def renumber(since: str | None, path: str) -> list[tuple[int, int, int]]:
    """Rewrites the plan. Returns the line, the old number and the new one of each change."""
    changes: list[tuple[int, int, int]] = []

    def mend(text: str) -> str:
        old = _older_plan(since, path, text)
        if old is None:
            return text
        from leopold_hooks.graph.retarget import repairs, stale_references
        from leopold_hooks.parsing.plan.references import renumbered

        numbers = repairs(stale_references(old, parse_plan(text)))
        changes.extend((was.line, was.number, now) for was, now in numbers.items())
        return renumbered(text, numbers)

    edit_plan(find_project(os.path.dirname(path) or os.curdir), path, mend)
    return changes


def tool_refusal(item: Item) -> str | None:
    """Why a `@tool` must not run as it is written, whatever the guard says of it."""
    problem = unrunnable(item)
    return problem and f"Item {item.index} was not run: {problem[0]}. {problem[1]}"


class _Guard:
    """Says which commands a run would refuse, whatever the work tree holds by then."""

    def __init__(self, project: Project | None) -> None:
        self._project = project
        self._rules: dict[str, str | None] = {}

    def refuses(self, command: str) -> str | None:
        if is_plain_build(command) and not self._has_deny_lines:
            return None
        if command not in self._rules:
            self._rules[command] = self._judge(command)
        return self._rules[command]

    @cached_property
    def _has_deny_lines(self) -> bool:
        from leopold_hooks.store.settings import load_settings

        try:
            return bool(self._project and load_settings(self._project, keys=["deny"]).deny)
        except InputError:
            return False  # not the plan's fault, and the run will say so

    def _judge(self, command: str) -> str | None:
        from leopold_hooks.guard.judge import judge_command

        cwd = self._project.root if self._project else os.getcwd()
        try:
            verdict = judge_command(command, cwd, self._project, locked=True, is_persons=True)
        except InputError:
            return None
        return verdict.rule if verdict.refusal and verdict.rule not in _NOT_FOR_PLANS else None


def check_plan(
    path: str,
    text: str,
    plan: Plan,
    project: Project | None = None,
    since: str | None = None,
    tasks: Tasks | None = None,
) -> Report:
    """`since` is the revision to compare with. Without it, `HEAD` is, if the plan is in it."""
    project = project or find_project(os.path.dirname(path) or os.curdir)
    if tasks is None and tasks_matter(plan):
        from leopold_hooks.graph.tasks import group_tasks

        tasks = group_tasks(plan)
    diagnostics = validate(plan)
    has_loop = any(finding.code == "cycle" for finding in diagnostics)
    warnings = [
        *retargeted_since(since, path, text, plan),
        *warn(plan, _Guard(project).refuses, has_loop=has_loop, tasks=tasks),
    ]
    return Report(diagnostics, sorted(warnings, key=lambda finding: finding.line))
