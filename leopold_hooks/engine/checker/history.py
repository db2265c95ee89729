"""Compares a plan with its committed version, and mends references that were left behind.

Most commits move no item, so the comparison is imported only when the text has changed.
"""

from __future__ import annotations

import os

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.git.run import GitError, git, git_bytes
from leopold_hooks.graph.finding import Finding
from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import decode, one_line
from leopold_hooks.store.plan_file import MAX_BYTES, edit_plan
from leopold_hooks.store.project import find_project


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
