"""The `unlock` class: the files, commands and variables that the lock rests on."""

from __future__ import annotations

import os

from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.verdict import Verdict, refuse
from leopold_hooks.guard.writes import Write, is_traceable, real_path
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.store.project import FOLDER, RUN_VARIABLE, WORKTREES, Project, find_project
from leopold_hooks.store.state import LOCK_MARK, STATE, TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.harness.payloads import ToolCall

_RUN_FILES = (*TOKENS, STATE, LOCK_MARK, "bus.json", "proposals.json", "driver.pid")
_RUN_FOLDERS = ("runs", "decisions")
_AGENT_HOOKS = (".claude/settings.local.json", ".codex/hooks.json")
_IN_GIT_FOLDER = ("config", "leopold", "leopold-hooks", "leopold-projects")
_GIT_HOOKS = ("pre-push", "reference-transaction")

_PROGRAMS = ("leopold", "leopold-driver")
_PERSONS_COMMANDS = (
    *("allow", "answer", "commit", "run", "start", "stop", "uninstall"),
    *("plan", "proposals", "promote", "reject", "demote", "decisions use", "decisions outcome"),
)
_HARMLESS_WITH = {"run": ["dry-run"], "plan": ["preview"], "proposals": ["list", "json", "all"]}
_STEERS_WITH = {"graph": ["fix"], "triage": ["propose"]}
#: Git's hooks act only where one of these is set.
_AGENT_MARKS = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", RUN_VARIABLE)
HOOKS_SETTING = "core.hookspath"


class Protection:
    """Finds the locked file that a write reaches, in the session's project or in any other."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._paths: dict[str, list[str]] = {}

    def policy_at(self, path: str) -> Policy:
        """That of the project that holds the path, or else the session's."""
        own, project = self._policy, find_project(path) if is_traceable(path) else None
        is_own = project is None or (own.project and own.project.root == project.root)
        return own if is_own else Policy(project)

    def reached_by(self, write: Write) -> str:
        policies = [self._policy]
        if FOLDER in write.path.lower():
            policies.append(self.policy_at(write.path))
        # The usual file system of macOS ignores letter case.
        folded = Write(write.path.lower(), is_deep=write.is_deep)
        for policy in policies:
            if policy.is_locked and policy.project:
                for path in self._protected(policy, policy.project):
                    if folded.hits(path.lower()) or _may_be(folded.path, path.lower()):
                        return os.path.relpath(path, policy.project.root)
        return ""

    def _protected(self, policy: Policy, project: Project) -> list[str]:
        if project.root not in self._paths:
            plan = policy.state.plan if policy.state else None
            paths = [
                *map(project.path, (*_RUN_FILES, *_RUN_FOLDERS)),
                os.path.join(project.root, plan)
                if isinstance(plan, str) and plan
                else project.plan,
                *_hook_files(project.root),
            ]
            self._paths[project.root] = [real_path("/", path) for path in paths]
        return self._paths[project.root]


def _may_be(written: str, path: str) -> bool:
    """`$SOMEWHERE/.leopold/ALLOW_GIT` counts, and so does `.leopold/$NAME`."""
    start, unknown, end = written.partition(UNKNOWN)
    if not unknown or f"/{FOLDER}/{WORKTREES}/" in start:
        return False
    end = end.rpartition(UNKNOWN)[2]
    names_folder = f"/{FOLDER}/" in start or f"{FOLDER}/" in end
    return names_folder and path.startswith(start) and path.endswith(end)


def work_tree_top(folder: str) -> str:
    """The nearest folder at or above that holds `.git`, or nothing."""
    if not is_traceable(folder):
        return ""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


def _hook_files(root: str) -> list[str]:
    top = work_tree_top(root)
    paths = [os.path.join(folder, name) for folder in (root, top or root) for name in _AGENT_HOOKS]
    if not top:
        return paths
    common = os.path.join(top, ".git")
    hooks = os.path.join(common, "hooks")
    if not _has_plain_hooks(common):
        from leopold_hooks.git.repository import find_repository, hooks_path

        if repository := find_repository(top):
            common, hooks = repository.common_dir, hooks_path(top)
    paths += [f"{hooks}/{name}" for name in _GIT_HOOKS]
    return paths + [f"{common}/{name}" for name in _IN_GIT_FOLDER]


def _has_plain_hooks(git_dir: str) -> bool:
    """Spares asking git where the hooks are, in the usual case."""
    return os.path.exists(os.path.join(git_dir, "hooks", "reference-transaction"))


def is_persons_command(command: Command) -> bool:
    """Whether it is one of our own commands that steer the run."""
    if command.program not in (*_PROGRAMS, "leopold-graph"):
        return False
    options = Options("h,help", command.words[1:])
    name = options.operand(0) if command.program in _PROGRAMS else "graph"
    if options.has("help", *_HARMLESS_WITH.get(name, ())):
        return False
    steers = name in _PERSONS_COMMANDS or f"{name} {options.operand(1)}" in _PERSONS_COMMANDS
    return steers or UNKNOWN in name or options.has(*_STEERS_WITH.get(name, ()))


def hides_from_git_hooks(command: Command) -> bool:
    """Whether git's hooks would be off for whatever the command starts."""
    env = command.env
    is_unmarked = not command.keeps_environment and not any(map(env.get, _AGENT_MARKS))
    is_unmarked |= any(env.get(mark) == "" for mark in _AGENT_MARKS) or RUN_VARIABLE in env
    settings = (value for name, value in env.items() if name.startswith("GIT_CONFIG_"))
    return is_unmarked or any(HOOKS_SETTING in value.lower() for value in settings)


def judge_edit(call: ToolCall, policy: Policy) -> Verdict:
    if policy.state and policy.state.is_read_only(call.session_id):
        return refuse("read-only", " ".join([call.tool, *call.paths]))
    protection = Protection(policy)
    for path in call.paths:
        if name := protection.reached_by(Write(real_path(call.cwd, os.path.expanduser(path)))):
            return refuse("unlock", f"{call.tool} {path}", f"change {name}")
    return Verdict()
