"""A tool call in, a verdict out, with no side effect.

Most calls only read. They are settled here, before the rules are even loaded.
"""

import os

from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.read_only import is_read_only
from leopold_hooks.guard.verdict import Verdict, refuse, refuse_because
from leopold_hooks.parsing.shell.command import UNKNOWN, Scope
from leopold_hooks.parsing.shell.syntax import ShellLimitError
from leopold_hooks.parsing.shell.walker import Walker
from leopold_hooks.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.guard.external.hold import Hold
    from leopold_hooks.harness.payloads import ToolCall
    from leopold_hooks.store.project import Project

_MAY_ONLY_READ = "may change something, and this session may only read. Report what you found."


def judge_command(
    command: str,
    cwd: str,
    project: "Project | None",
    *,
    locked: bool | None = None,
    session_id: str = "",
    is_persons: bool = False,
) -> Verdict:
    """With `locked`, judges as if the lock were on, or off, whatever it is now.

    The session's item may allow more. The person's own words, such as a `@tool`, are never held.
    """
    policy = Policy(project, locked)
    line, cwd = command.replace(UNKNOWN, ""), os.path.abspath(cwd)
    try:
        walker = Walker(Scope(cwd, os.environ), os.path.isdir)
        walker.walk(line)
        only_reads = not walker.mistakes and all(map(is_read_only, walker.commands))
        if only_reads and not policy.settings.deny:
            verdict = Verdict()
            verdict.commands = walker.commands
        else:
            from leopold_hooks.guard.inspection import inspect

            verdict = inspect(line, cwd, walker, policy)
            if policy.holds_external and not (verdict.refusal or is_persons):
                verdict = _hold(policy, cwd, session_id).of_line(verdict)
    except ShellLimitError as error:
        return refuse("limit", command, str(error))
    verdict.is_read_only = only_reads
    return verdict


def judge_call(call: "ToolCall", project: "Project | None", *, prompts: bool = False) -> Verdict:
    """With `prompts`, the client would ask the person, so a tool's name alone may hold the call."""
    verdict = Verdict()
    if call.tool == "PowerShell":
        from leopold_hooks.parsing.shell.powershell import as_bash

        line = as_bash(call.command)
        verdict = judge_command(line, call.cwd, project, session_id=call.session_id)
        verdict.is_read_only = False  # the translation is too rough to promise that
    elif call.is_shell:
        verdict = judge_command(call.command, call.cwd, project, session_id=call.session_id)
    elif call.is_edit:
        from leopold_hooks.guard.protected import judge_edit

        verdict = judge_edit(call, Policy(project))
    if call.tool.startswith("mcp__") and _changes_in_a_reader(call, project, prompts):
        return refuse_because("read-only", call.tool, _MAY_ONLY_READ)
    if (call.is_edit or prompts) and not verdict.refusal:
        policy = Policy(project)
        if policy.holds_external:
            return _hold(policy, call.cwd, call.session_id).of_call(call) or verdict
    return verdict


def _changes_in_a_reader(call: "ToolCall", project: "Project | None", prompts: bool) -> bool:
    """Of the MCP tools that would prompt, a gate gets only those that say that they read."""
    if not (project and State(project).is_read_only(call.session_id)):
        return False
    from leopold_hooks.guard.external.names import says_harm, says_read

    return says_harm(call.tool) or (prompts and not says_read(call.tool))


def _hold(policy: Policy, cwd: str, session_id: str) -> "Hold":
    from leopold_hooks.guard.external.hold import Hold

    return Hold(policy, cwd, session_id)
