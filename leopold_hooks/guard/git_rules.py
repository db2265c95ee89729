"""Holds what a git command would do against what the project allows."""

from __future__ import annotations

import os

from leopold_hooks.git.intent import forecast as effects
from leopold_hooks.git.intent.call import GitCall, is_git
from leopold_hooks.git.intent.changes import EVERYTHING, STAGED, TRACKED, UNCOMMITTED, UNSTAGED
from leopold_hooks.git.intent.forecast import Effect, Forecast, World, is_within, some_of
from leopold_hooks.git.intent.stash import staged_and_taken
from leopold_hooks.git.intent.verbs import forecast
from leopold_hooks.git.run import GitError
from leopold_hooks.guard.deletion import (
    forecast_in,
    inner_losses,
    play_deletions,
    takes_snapshots,
    vital_folders,
    wipes,
    work_at,
)
from leopold_hooks.guard.policy import Policy
from leopold_hooks.guard.protected import HOOKS_SETTING, Protection, work_tree_top
from leopold_hooks.guard.verdict import Verdict, excerpt, refuse, refuse_because, refuse_unsaved
from leopold_hooks.guard.writes import Write
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.store.state import ALLOW_COMMIT, ALLOW_PUSH

_STASH = (
    "would take away the staged work of the run's earlier items: {}. Leave it staged. To set "
    "aside only your own edits, add --keep-index or name their files."
)


class GitRules:
    """For one line: it remembers what the earlier commands would have done."""

    def __init__(self, cwd: str, policy: Policy, protection: Protection) -> None:
        #: The first command that may run only after a snapshot.
        self.risk = ""
        self.folders: list[str] = []
        self._policy = policy
        self._protection = protection
        self._world = World()
        self._takes_snapshots = False
        self._searched: set[tuple[int, str]] = set()
        self._root = policy.project.root if policy.project else work_tree_top(cwd)
        self._vital = vital_folders(self._root)

    def judge(self, command: Command) -> tuple[Verdict | None, list[tuple[str, str]]]:
        """The refusal, if any, and each script that git would run, with its folder."""
        call, self._world.command = GitCall(command), command
        self.folders.append(call.location.get("GIT_WORK_TREE", call.folder))
        try:
            git = forecast(call, self._world)
        except GitError as error:
            git = Forecast(call, self._world)
            git.note(effects.UNCLEAR, f"effect ({error})")
        scripts = [(e.detail, e.where) for e in git.effects if e.kind == effects.RUN]
        return self._first_refusal(git, command.source), scripts

    def judge_deletion(self, command: Command, write: Write, *others: Write) -> Verdict | None:
        writes = [write, *others]
        for folder, name in self._vital.items():
            if any(wipes(each, folder) for each in writes):
                return refuse("outside", command.source, name)
        writes = [each for each in writes if UNKNOWN not in each.path]
        if not (self._root and writes):
            return None
        git, self._world.command = forecast_in(self._root, self._world), command
        if losses := inner_losses(writes, git):
            return refuse_unsaved(command.source, losses)
        play_deletions(writes, git)
        common = git.view.common_dir
        self._takes_snapshots = self._takes_snapshots or takes_snapshots(writes, common)
        can_be_undone = not any(each.hits(common) for each in writes)  # the snapshots are in there
        return self._first_refusal(git, command.source, can_be_undone=can_be_undone)

    def judge_unsaved(self, deleted: dict[str, str]) -> Verdict | None:
        """Once the whole line is seen: if it takes the snapshots too, they hold nothing."""
        if self._takes_snapshots:
            path, losses = work_at(list(deleted), self._root)
            if losses:
                return refuse_unsaved(deleted.get(path, ""), losses)
        return None

    def found_for(self, command: Command, commands: list[Command]) -> list[Write]:
        """Once for each `find`, although each of its starting points makes a command."""
        from leopold_hooks.guard.finding import found_for

        finders = sum(each.program == "find" for each in commands[: commands.index(command)])
        if (finders, command.source) in self._searched:
            return []
        self._searched.add((finders, command.source))
        return found_for(command, commands, work_tree_top(self._root) if self._root else "")

    @property
    def lost(self) -> list[str]:
        """The files whose work git's commands would destroy."""
        return [path.rstrip("/") for path in self._world.lost]

    def see_read_only(self, command: Command, commands: list[Command]) -> None:
        """`git diff > file` keeps a copy of the changes."""
        call, self._world.command = GitCall(command) if is_git(command) else None, command
        is_kept = any(other.writes and other.source == command.source for other in commands)
        if call and call.verb == "diff" and is_kept:
            options = Options("cached,staged", call.arguments)
            if not options.values.keys() - {"staged", "binary", "p", "no-color"}:
                paths = [word for word in options.operands if word != "HEAD"]
                places = (STAGED,) if options.has("staged") else (UNSTAGED,)
                whole = TRACKED if "HEAD" in options.operands else places
                Forecast(call, self._world).move(paths or EVERYTHING, whole)

    def see_backup(self, command: Command) -> None:
        git, self._world.command = forecast_in(command.cwd, self._world), command
        words = Options("f=" if command.program == "tar" else "", command.words[1:]).operands
        paths = [git.path(word) for word in (words if command.program == "tar" else words[:-1])]
        if inside := [path for path in paths if git.view.top and is_within(path, git.view.top)]:
            git.move(inside, UNCOMMITTED)

    def _first_refusal(
        self, git: Forecast, source: str, *, can_be_undone: bool = True
    ) -> Verdict | None:
        losses = [effect.detail for effect in git.effects if effect.kind == effects.DISCARD]
        settings = self._policy.settings
        if losses and not (settings.discard == "snapshot" and settings.snapshots and can_be_undone):
            if self._is_in_a_run(git) or not can_be_undone:  # a stash is no way on there
                return refuse_unsaved(source, losses)
            return refuse("discard", source, "; ".join(dict.fromkeys(losses)))
        for effect in git.effects:
            if effect.kind in (effects.DISCARD, effects.RISK, effects.UNCLEAR):
                self.risk = self.risk or source
            if verdict := self._refusal(effect, git, source):
                return verdict
        return None

    def _refusal(self, effect: Effect, git: Forecast, source: str) -> Verdict | None:
        match effect.kind:
            case effects.COMMIT:
                if any(policy.forbids_without(ALLOW_COMMIT) for policy in self._policies(git)):
                    return refuse("commit", source)
            case effects.PUSH | effects.FORCE | effects.LEASE:
                if rule := self._push_rule(effect, git):
                    return refuse(rule, source)
            case effects.STASH if self._is_in_a_run(git):
                if staged := staged_and_taken(git):
                    return refuse_because(
                        "discard", source, _STASH.format(excerpt(some_of(staged)))
                    )
            case effects.UNCLEAR if self._policy.is_locked:
                return refuse("unclear", source, f"its {effect.detail} cannot be worked out")
            case effects.CONFIGURE if effect.detail == HOOKS_SETTING:
                if any(policy.is_locked for policy in self._policies(git)):
                    return refuse("unlock", source, "switch off git's hooks")
            case effects.REMOVE:
                if os.path.isfile(f"{effect.detail}/.git"):
                    self.folders.append(effect.detail)
                write = Write(effect.detail, is_deep=True)
                return self._protection.refusal(write, source, "remove")
        return None

    def _push_rule(self, effect: Effect, git: Forecast) -> str:
        if not self._policies(git) and self._is_scratch_remote(effect.where):
            return ""
        policies = [self._policy, *self._policies(git)]
        is_locked = any(policy.is_locked for policy in policies)
        may_lease = policies[-1].settings.force == "lease" and not is_locked
        if effect.kind == effects.FORCE or (effect.kind == effects.LEASE and not may_lease):
            return "force"
        return "push" if any(policy.forbids_without(ALLOW_PUSH) for policy in policies) else ""

    def _is_in_a_run(self, git: Forecast) -> bool:
        states = (policy.state for policy in self._policies(git) if policy.is_held)
        return any(state and (state.engine or state.is_driven) for state in states)

    def _policies(self, git: Forecast) -> list[Policy]:
        """Those of the projects that the repository belongs to. A throw-away one has none."""
        if git.is_new_repository:
            return []
        there = self._protection.policy_at(git.call.folder)
        own = [self._policy] if git.is_lost or self._is_ours(git) else []
        return own if there is self._policy else [*own, there]

    def _is_ours(self, git: Forecast) -> bool:
        view, root = git.view, self._root
        if not root or (view.top and is_within(root, view.top)):
            return True
        ours = self._world.view(root).common_dir
        if ours and view.common_dir:
            return is_within(view.common_dir, ours)  # a worktree's is the same, a submodule's below
        return is_within(os.path.realpath(view.folder), root)

    def _is_scratch_remote(self, where: str) -> bool:
        """A folder on this machine that is neither the project nor one of its remotes."""
        if self._world.made_around(where):
            return True
        if not (where.startswith("/") and os.path.isdir(where)):
            return False
        view = self._world.view(self._root or "/")
        urls = [url for key, urls in view.config.items() if key.endswith("url") for url in urls]
        ours = [resolve_path(view.top, url.removeprefix("file://")) for url in urls]
        real = os.path.realpath(where)
        return not any(is_within(real, os.path.realpath(p)) for p in [view.top or "/", *ours])
