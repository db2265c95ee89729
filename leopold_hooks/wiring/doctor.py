"""`leopold doctor`: tests each part of the set-up, and changes none."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from leopold_hooks.decisions.health import decisions_health
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.install import hooks_status
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.guard.policy import NOT_HOLDING
from leopold_hooks.harness.clients import NONE_INSTALLED, installed_clients, lacks, version_of
from leopold_hooks.harness.config_files import our_hooks
from leopold_hooks.harness.hooks import GUARD_EVENT, Json, program_of, shipped_config
from leopold_hooks.harness.obstacles import OBSTACLES
from leopold_hooks.harness.registry import CLIENTS, DRIVEN
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.settings import CONVERTERS
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import (
    is_always_locked,
    load_settings,
    misspelt_settings,
    prose_warnings,
)
from leopold_hooks.store.state import DRIVER, State
from leopold_hooks.wiring import plan_hook
from leopold_hooks.wiring.agent_hooks import file_to_wire, read_config, wired_files
from leopold_hooks.wiring.probe import locked_project, probe
from leopold_hooks.wiring.receipt import project_receipt
from leopold_hooks.wiring.site import Site, is_tracked, shown
from leopold_hooks.wiring.user_hooks import user_file, user_receipt, wired_clients

RUN_INIT, RUN_GLOBAL_INIT = "Run `leopold init`.", "Run `leopold init --global`."
_DAY = 24 * 3600


@dataclass(frozen=True)
class Check:
    level: Literal["ok", "note", "fault"]
    text: str
    fix: str = ""


def ok(text: str) -> Check:
    return Check("ok", text)


def note(text: str, fix: str = "") -> Check:
    """Worth knowing, but it may well be what the person chose."""
    return Check("note", text, fix)


def fault(text: str, fix: str = "") -> Check:
    """Leave out `fix` only if the text holds it."""
    return Check("fault", text, fix)


def examine(site: Site | None) -> Iterator[Check]:
    """Without a site, it tests only what `init --global` wired."""
    parts: list[Callable[[], Iterable[Check]]] = [
        _versions,
        *(_Wiring(site, harness).checks for harness in CLIENTS),
    ]
    if site:
        parts += [partial(part, site) for part in (_git_hooks, _plan_hook, _lock)]
        parts += [partial(_settings, site.project), partial(_decisions, site)]
    else:
        parts += [partial(_settings, None), _without_a_project]
    parts.append(partial(_snapshots, site.project.root if site else os.getcwd()))
    for part in parts:
        try:
            yield from part()
        except LeopoldError as error:
            yield fault(str(error))


def _versions() -> Iterator[Check]:
    installed = installed_clients()
    if installed.keys().isdisjoint(DRIVEN):
        yield note(f"{NONE_INSTALLED}, so only @tool items can run.")
    for name, program in installed.items():
        client = CLIENTS[name]
        if not (version := version_of(program)):
            yield note(f"{client.title} does not say its version.", f"Try `{program} --version`.")
        elif missing := lacks(client, version):
            for since, what in missing:
                text = f"{client.title} {version} may lack {what}."
                yield note(text, f"Update it to {since} or later.")
        else:
            yield ok(f"{client.title} {version} is installed.")


class _Wiring:
    """One client's hooks, in the project's files and in the person's."""

    def __init__(self, site: Site | None, harness: str) -> None:
        self._site = site
        self._harness = harness
        self._client = CLIENTS[harness]
        self._program = installed_clients().get(harness, "")
        self._in_project = wired_files(site, harness) if site else []
        self._for_user = [user_file(harness)] if harness in wired_clients() else []

    def checks(self) -> Iterator[Check]:
        yield from self._gaps()
        if not (self._in_project or self._for_user):
            return
        shipped = shipped_config(self._harness)["hooks"]
        for path in self._in_project:
            yield from self._hooks_in(path, shipped, RUN_INIT)
        for path in self._for_user:
            yield from self._hooks_in(path, {GUARD_EVENT: shipped[GUARD_EVENT]}, RUN_GLOBAL_INIT)
        yield from self._obstacles()

    def _gaps(self) -> Iterator[Check]:
        """Hooks that are gone, and a client that has none."""
        site, client = self._site, self._client
        if client.user_file and not self._for_user:
            path = user_file(self._harness)
            if user_receipt().has_changed(path):
                yield fault(f"The guard is gone from {shown(path)}.", RUN_GLOBAL_INIT)
                return
        if self._in_project:
            return
        paths = [site.top / name for name in client.project_files] if site else []
        was_wired = site and any(map(project_receipt(site).has_changed, paths))
        if not was_wired and (self._for_user or self._borrows_hooks() or not self._program):
            return
        fix = f"Run `leopold init{'' if site else ' --global'} --harness {self._harness}`."
        if site and paths and file_to_wire(site.top, self._harness) is None:
            fix = f"Untrack {shown(paths[0])}. {fix}"
        is_needed = was_wired or (self._is_first_choice() and not self._wired_others())
        yield (fault if is_needed else note)(f"{client.title} is not wired to the guard here.", fix)

    def _borrows_hooks(self) -> bool:
        lender = self._client.loads_files_of
        if lender and self._site and wired_files(self._site, lender):
            return True
        return not self._client.user_file and lender in wired_clients()

    def _wired_others(self) -> set[str]:
        in_project = {name for name in CLIENTS if self._site and wired_files(self._site, name)}
        return {*in_project, *wired_clients()} - {self._harness}

    def _is_first_choice(self) -> bool:
        """Whether `leopold run` would use this client."""
        project = self._site.project if self._site else None
        named = load_settings(project, keys=("harness",)).harness
        return self._harness == (named or next(iter(installed_clients()), ""))

    def _is_relied_on(self) -> bool:
        """Else `init` wired the client only because it is on the PATH."""
        receipts = [user_receipt(), *([project_receipt(self._site)] if self._site else [])]
        is_chosen = any(self._harness in receipt.chosen for receipt in receipts)
        return is_chosen or self._is_first_choice() or not self._wired_others()

    def _hooks_in(self, path: Path, wanted: Json, fix: str) -> Iterator[Check]:
        wired = {event: (group, hook) for event, group, hook in our_hooks(read_config(path))}
        with locked_project() as scratch:
            for event, (shipped,) in wanted.items():
                name = f"{shown(path)}: {event}"
                if event not in wired:
                    yield fault(f"{name} has no hook of ours.", fix)
                    continue
                group, hook = wired[event]
                missed = _missed_tools(group, shipped)
                if named := [tool for tool in missed if tool.isidentifier()]:
                    yield fault(f"{name} does not match {', '.join(named)}.", fix)
                elif problem := probe(self._harness, event, hook["command"], scratch):
                    yield fault(f"{name}: {problem}.", fix)
                else:
                    yield ok(f"{name}: {program_of(hook['command']).name} answers as it should.")
                    if missed:
                        yield note(f"{name} does not match the tools of MCP servers.", fix)
        if is_tracked(path):
            text = f"{shown(path)} is tracked, and holds paths of this machine."
            yield note(text, f"git rm --cached {shown(path)}")

    def _obstacles(self) -> Iterator[Check]:
        site, client = self._site, self._client
        if self._harness not in OBSTACLES:
            return
        if client.asks_for_trust and not self._program:
            yield note(
                f"`{client.program}` is not on the PATH, so whether it trusts the hooks is unknown."
            )
            return
        folders = [Path(site.project.root), *site.checkouts] if site else [Path.cwd()]
        found = list(
            OBSTACLES[self._harness](self._program, [*dict.fromkeys(folders)], self._in_project)
        )
        for obstacle in found:
            is_idle = obstacle.may_be_unused and not self._is_relied_on()
            yield (note if is_idle else fault)(obstacle.problem, obstacle.fix)
        if client.asks_for_trust and not found:
            yield ok(f"{client.title} trusts the hooks.")


def _missed_tools(group: Json, shipped: Json) -> list[str]:
    matcher = group.get("matcher") or "*"
    try:
        pattern = re.compile(".*" if matcher == "*" else matcher)
    except (re.error, TypeError):
        pattern = re.compile("")
    tools = shipped.get("matcher", "Bash").split("|")
    return [tool for tool in tools if not pattern.fullmatch(tool)]


def _git_hooks(site: Site) -> Iterator[Check]:
    project = site.project
    is_held = State(project).is_locked
    status = hooks_status(project.root, locked=is_held or is_always_locked(project))
    if status.is_on:
        yield ok("Git's own hooks are in place.")
        if not status.knows_all_clients:
            yield note("They are from an earlier release, which knew fewer clients.", RUN_INIT)
    elif project.is_makeshift and not is_held:
        yield note("Git's own hooks are in place only during a run, or after `start`.", RUN_INIT)
    else:
        yield fault(f"The guard's git hooks are off. {status.reason}", status.lines_to_add)


def _plan_hook(site: Site) -> Iterator[Check]:
    program = site.git_config(plan_hook.PROGRAM_KEY)
    if not (plan_hook.is_configured(site) or plan_hook.has_own_line(site)):
        was_added = plan_hook.changed_configs(site, project_receipt(site))
        where = shown(plan_hook.config_path(site))
        text = f"The plan is not checked on commit: {where} lacks {plan_hook.HOOK_ID}."
        yield (fault if was_added else note)(text, RUN_INIT)
    elif program and not os.access(program, os.X_OK):
        yield fault(f"The plan check's path is stale, since {program} is gone.", RUN_INIT)
    elif not plan_hook.runs_on_commit(site):
        fix = RUN_INIT if plan_hook.can_install(site) else plan_hook.advice(site)
        yield fault(f"{shown(plan_hook.hook_file(site))} does not start the plan check.", fix)
    else:
        yield ok("The plan is checked on commit.")


def _lock(site: Site) -> Iterator[Check]:
    state = State(site.project)
    if (pid := live_driver(site.project)) is not None:
        yield ok(f"A driver is running (process {pid}).")
    elif not state.is_readable:
        yield fault("state.json cannot be read, which keeps the lock on.", "Run `leopold stop`.")
    elif state.engine == DRIVER:
        yield fault(
            "The lock was left on by a dead run.",
            "Resume it with `leopold run`, or turn the lock off with `leopold stop`.",
        )
    elif is_always_locked(site.project):
        yield ok("The lock is on (`lock: always`).")
    else:
        yield ok(f"The lock is {'on' if state.is_locked else 'off'}.")
    if is_always_locked(None) and not is_always_locked(site.project):
        yield note("This project's settings override your `lock: always`.")


def _snapshots(folder: str) -> Iterator[Check]:
    if missed := missed_snapshots(folder):
        count = f" That makes {len(missed)} in the last week." if missed[1:] else ""
        level = fault if missed[-1].time > time.time() - _DAY else note
        yield level(f"{missed[-1]}{count}", "`leopold undo --list` shows what can be brought back.")


def _settings(project: Project | None) -> Iterator[Check]:
    problems = misspelt_settings(project)
    for key in CONVERTERS:
        try:
            load_settings(project, keys=[key])
        except LeopoldError as error:
            problems.append(str(error))
    yield from map(fault, problems) if problems else [ok("The settings are valid.")]
    yield from map(note, prose_warnings(project))
    if project and not problems and load_settings(project, keys=["external"]).external != "hold":
        yield note(NOT_HOLDING)


def _decisions(site: Site) -> Iterator[Check]:
    for is_well, line in decisions_health(site.project):
        yield (ok if is_well else fault)(line)


def _without_a_project() -> Iterator[Check]:
    if is_always_locked(None):
        yield ok("The lock is on everywhere (`lock: always`).")
    yield note(
        "Git's own hooks, which also stop a script, are no part of `init --global`.",
        "Run `leopold init` in each repository that should have them.",
    )
