"""`leopold doctor`: tests each part of the set-up, and changes none."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from leopold_hooks.decisions.health import decisions_health
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.backstop import backstop_status
from leopold_hooks.harness.clients import TITLES, installed_clients
from leopold_hooks.parsing.settings import CONVERTERS
from leopold_hooks.store.driver_seat import live_driver
from leopold_hooks.store.settings import load_settings, misspelt_settings
from leopold_hooks.store.state import State
from leopold_hooks.wiring import plan_hook
from leopold_hooks.wiring.checkup import RUN_INIT, Check, fault, note, ok
from leopold_hooks.wiring.doctor_clients import check_client
from leopold_hooks.wiring.receipt import Receipt
from leopold_hooks.wiring.site import Site, shown


def _clients(site: Site) -> Iterator[Check]:
    if not installed_clients():
        yield note("Neither `claude` nor `codex` is on the PATH, so only @tool items can run.")


def _git_hooks(site: Site) -> Iterator[Check]:
    status = backstop_status(site.project.root, locked=State(site.project).is_locked)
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
    was_driven = state.owner.get("engine") == "driver" or "orchestrator_pid" in state.fields
    if (pid := live_driver(site.project)) is not None:
        yield ok(f"A driver is running (process {pid}).")
    elif not state.is_readable:
        yield fault("state.json cannot be read, which keeps the lock on.", "Run `leopold stop`.")
    elif state.is_locked and was_driven:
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
        *(partial(check_client, harness=harness) for harness in TITLES),
        *(_git_hooks, _plan_hook, _lock, _settings, _decisions),
    ]
    for part in parts:
        try:
            yield from part(site)
        except LeopoldError as error:
            yield fault(str(error))
