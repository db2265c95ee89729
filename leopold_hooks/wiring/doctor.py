"""`leopold doctor`: tests each part of the set-up, and changes none."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from leopold_hooks.decisions.health import decisions_health
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.install import hooks_status
from leopold_hooks.harness.clients import NONE_INSTALLED, installed_clients
from leopold_hooks.harness.config_files import our_hooks
from leopold_hooks.harness.hooks import Json, program_of, shipped_config
from leopold_hooks.harness.obstacles import OBSTACLES
from leopold_hooks.harness.registry import CLIENTS, DRIVEN
from leopold_hooks.lock import live_driver
from leopold_hooks.parsing.settings import CONVERTERS
from leopold_hooks.store.settings import load_settings, misspelt_settings
from leopold_hooks.store.state import DRIVER, State
from leopold_hooks.wiring import plan_hook
from leopold_hooks.wiring.agent_hooks import file_to_wire, read_config, wired_files
from leopold_hooks.wiring.probe import locked_project, probe
from leopold_hooks.wiring.receipt import Receipt
from leopold_hooks.wiring.site import Site, is_tracked, shown

RUN_INIT = "Run `leopold init`."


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


def _missed_tools(group: Json, shipped: Json) -> list[str]:
    matcher = group.get("matcher") or "*"
    try:
        pattern = re.compile(".*" if matcher == "*" else matcher)
    except (re.error, TypeError):
        pattern = re.compile("")
    tools = shipped.get("matcher", "Bash").split("|")
    return [tool for tool in tools if not pattern.fullmatch(tool)]


def _hooks_in(path: Path, harness: str, scratch: Path) -> Iterator[Check]:
    wired = {event: (group, hook) for event, group, hook in our_hooks(read_config(path))}
    for event, (shipped,) in shipped_config(harness)["hooks"].items():
        name = f"{shown(path)}: {event}"
        if event not in wired:
            yield fault(f"{name} has no hook of ours.", RUN_INIT)
            continue
        group, hook = wired[event]
        if missed := _missed_tools(group, shipped):
            yield fault(f"{name} does not match {', '.join(missed)}.", RUN_INIT)
        elif problem := probe(harness, event, hook["command"], scratch):
            yield fault(f"{name}: {problem}.", RUN_INIT)
        else:
            yield ok(f"{name}: {program_of(hook['command']).name} answers as it should.")
    if is_tracked(path):
        yield note(
            f"{shown(path)} is tracked, and holds paths of this machine.",
            f"git rm --cached {shown(path)}",
        )


def _unwired(site: Site, harness: str) -> Iterator[Check]:
    receipt, title = Receipt(site), CLIENTS[harness].title
    was_wired = any(receipt.has_changed(site.top / name) for name in CLIENTS[harness].project_files)
    if not (was_wired or harness in installed_clients()):
        return
    fix = f"Run `leopold init --harness {harness}`."
    if file_to_wire(site.top, harness) is None:
        fix = f"Untrack {shown(site.top / CLIENTS[harness].project_files[0])}. {fix}"
    is_choice = not was_wired and any(wired_files(site, other) for other in DRIVEN)
    yield (note if is_choice else fault)(f"{title} is not wired to the guard here.", fix)


def check_client(site: Site, harness: str) -> Iterator[Check]:
    files = wired_files(site, harness)
    if not files:
        yield from _unwired(site, harness)
        return
    with locked_project() as scratch:
        for path in files:
            yield from _hooks_in(path, harness, scratch)
    client, program = CLIENTS[harness], installed_clients().get(harness, "")
    if client.asks_for_trust and not program:
        yield note(f"`{harness}` is not on the PATH, so whether it trusts the hooks is unknown.")
        return
    folders = list(dict.fromkeys([Path(site.project.root), *site.checkouts]))
    yield from (fault(*obstacle) for obstacle in OBSTACLES[harness](program, folders, files))


def _clients(site: Site) -> Iterator[Check]:
    if not installed_clients():
        yield note(f"{NONE_INSTALLED}, so only @tool items can run.")


def _git_hooks(site: Site) -> Iterator[Check]:
    status = hooks_status(site.project.root, locked=State(site.project).is_locked)
    if status.is_on:
        yield ok("Git's own hooks are in place.")
    else:
        yield fault(f"The guard's git hooks are off. {status.reason}", status.lines_to_add)


def _plan_hook(site: Site) -> Iterator[Check]:
    program = site.git_config(plan_hook.PROGRAM_KEY)
    if not (plan_hook.configured_hook(site) or plan_hook.has_own_line(site)):
        was_added = Receipt(site).has_changed(site.top / plan_hook.CONFIG)
        yield (fault if was_added else note)("The plan is not checked on commit.", RUN_INIT)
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
    else:
        yield ok(f"The lock is {'on' if state.is_locked else 'off'}.")


def _settings(site: Site) -> Iterator[Check]:
    problems = misspelt_settings(site.project)
    for key in CONVERTERS:
        try:
            load_settings(site.project, keys=[key])
        except LeopoldError as error:
            problems.append(str(error))
    yield from map(fault, problems) if problems else [ok("The settings are valid.")]


def _decisions(site: Site) -> Iterator[Check]:
    for is_well, line in decisions_health(site.project):
        yield (ok if is_well else fault)(line)


def examine(site: Site) -> Iterator[Check]:
    parts: list[Callable[[Site], Iterator[Check]]] = [
        _clients,
        *(partial(check_client, harness=harness) for harness in DRIVEN),
        *(_git_hooks, _plan_hook, _lock, _settings, _decisions),
    ]
    for part in parts:
        try:
            yield from part(site)
        except LeopoldError as error:
            yield fault(str(error))
