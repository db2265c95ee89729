"""The `unlock` class: the files, commands and variables that the lock rests on."""

from __future__ import annotations

import os
from functools import cached_property

from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.verdict import Verdict, refuse, refuse_because
from leopold_hooks.guard.writes import Write, is_traceable, real_path
from leopold_hooks.harness.registry import of_any_client, wired_user_files
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.store.project import (
    FOLDER,
    RUN_VARIABLE,
    WORKTREES,
    Project,
    find_project,
    holds_repository,
)
from leopold_hooks.store.settings import GUARDRAILS, user_settings_path
from leopold_hooks.store.state import LOCK_MARK, STATE, TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from leopold_hooks.harness.payloads import ToolCall

_RUN_FILES = (*TOKENS, STATE, LOCK_MARK, "bus.json", "proposals.json", "driver.pid")
_RUN_FOLDERS = ("runs", "decisions")
_AGENT_HOOKS = of_any_client("project_files")
_IN_GIT_FOLDER = ("config", "leopold", "leopold-hooks", "leopold-projects")
_GIT_HOOKS = ("pre-push", "reference-transaction")

_PROGRAMS = ("leopold", "leopold-driver")
_PERSONS_COMMANDS = (
    *("allow", "answer", "revise", "drop", "commit", "run", "start", "stop", "uninstall"),
    *("plan", "proposals", "promote", "reject", "demote", "decisions use", "decisions outcome"),
)
_HARMLESS_WITH = {"run": ["dry-run"], "plan": ["preview"], "proposals": ["list", "json", "all"]}
_STEERS_WITH = {"graph": ["fix"], "triage": ["propose"]}
#: Git's hooks act only where one of these is set.
_AGENT_MARKS = (*of_any_client("marks"), RUN_VARIABLE)
HOOKS_SETTING = "core.hookspath"
_ABOUT_THE_PLAN = (
    "would {} {}, the plan that is running. Ticking it is done for you, and any other change, such "
    "as moving it, is left to the person. Count such a step as done, and go on with your task."
)


class Protection:
    """Finds the locked file that a write reaches, in the session's project or in any other."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._paths: dict[str, list[str]] = {}

    def policy_at(self, path: str) -> Policy:
        """That of the project that holds the path. Else the session's, unless all is locked."""
        own, project = self._policy, find_project(path) if is_traceable(path) else None
        if project is None:
            return self._elsewhere if self._elsewhere.is_locked and is_traceable(path) else own
        return own if own.project and own.project.root == project.root else Policy(project)

    def refusal(self, write: Write, part: str, verb: str = "change") -> Verdict | None:
        """The refusal of `part` of a call, if its write reaches a locked file."""
        if not (reached := self._reached(write)):
            return None
        policy, path = reached
        if path == _plan(policy):
            return refuse_because("unlock", part, _ABOUT_THE_PLAN.format(verb, _name(policy, path)))
        return refuse("unlock", part, f"{verb} {_name(policy, path)}")

    def reached_by(self, write: Write) -> str:
        """The name of the locked file that the write reaches, or nothing."""
        reached = self._reached(write)
        return _name(*reached) if reached else ""

    def _reached(self, write: Write) -> tuple[Policy, str] | None:
        policies = [self._policy]
        if FOLDER in write.path.lower():
            policies.append(self.policy_at(write.path))
        # The usual file system of macOS ignores letter case.
        folded = Write(write.path.lower(), is_deep=write.is_deep)
        for policy in policies:
            for path in self._protected(policy, write.path):
                if folded.hits(path.lower()) or _may_be(folded.path, path.lower()):
                    return policy, path
        return None

    def _protected(self, policy: Policy, written: str) -> list[str]:
        if not policy.is_locked:  # `lock: run` frees one project, and not the others
            return self._user_files if self._elsewhere.is_locked else []
        paths = [*self._project_files(policy), *self._user_files]
        root, is_inside, _ = written.rpartition(f"/{FOLDER}")
        if policy.is_always_locked and is_inside:  # a new `.leopold/` could lift it for its folder
            paths += _own_files(Project(root), policy)
        return paths

    def _project_files(self, policy: Policy) -> list[str]:
        if policy.project is None:
            return []
        root = policy.project.root
        if root not in self._paths:
            paths = [*_own_files(policy.project, policy), _plan(policy), *_hook_files(root)]
            self._paths[root] = [real_path("/", path) for path in paths if path]
        return self._paths[root]

    def is_steered_by(self, command: Command) -> bool:
        """Whether it is a command of the person's, and a lock holds where it acts."""
        if not is_persons_command(command):
            return False
        is_global = "--global" in command.words
        return self.policy_at(command.cwd).is_locked or (is_global and self._elsewhere.is_locked)

    @cached_property
    def _elsewhere(self) -> Policy:
        return Policy(None)

    @cached_property
    def _user_files(self) -> list[str]:
        """The person's settings, and each client's file that holds the guard for every project."""
        return [real_path("/", path) for path in (user_settings_path(), *wired_user_files())]


def _own_files(project: Project, policy: Policy) -> list[str]:
    """A run keeps its settings, but `lock: always` is read afresh for each call."""
    settings = [GUARDRAILS] if policy.is_always_locked else []
    return [project.path(name) for name in (*_RUN_FILES, *_RUN_FOLDERS, *settings)]


def _plan(policy: Policy) -> str:
    """The plan that is locked. Under `lock: always` alone, an agent may well write one."""
    if not (policy.is_held and policy.project and policy.state):
        return ""
    return real_path(policy.project.root, policy.state.plan or policy.project.plan)


def _name(policy: Policy, path: str) -> str:
    return path.removeprefix(f"{policy.project.root}/") if policy.project else path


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
    while not (holds_repository(folder) or os.path.isfile(os.path.join(folder, ".git"))):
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
        write = Write(real_path(call.cwd, os.path.expanduser(path)))
        if verdict := protection.refusal(write, f"{call.tool} {path}"):
            return verdict
    return Verdict()
