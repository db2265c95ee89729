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
from leopold_hooks.harness.claude import HOOKS_OFF_VARIABLES, policy_against_hooks, read_settings
from leopold_hooks.harness.clients import TITLES, installed_clients
from leopold_hooks.harness.codex import inspect_codex
from leopold_hooks.harness.config_files import CONFIG_FILES, our_hooks
from leopold_hooks.harness.hooks import Json, is_ours, program_of, shipped_config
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
_TRUTHS = ("1", "true", "yes", "on")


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


def _claude_settings(site: Site) -> list[Path]:
    """The one that wins comes first."""
    folders = list(dict.fromkeys([Path(site.project.root), *site.checkouts]))
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    names = ("settings.local.json", "settings.json")
    in_project = [folder / ".claude" / name for name in names for folder in folders]
    return [*in_project, home / "settings.json"]


def _claude_loads(site: Site) -> Iterator[Check]:
    off = "Claude Code's hooks are switched off by"
    if policy := policy_against_hooks():
        yield fault(f"{off} {policy}.", "Ask your administrator.")
    files = {path: read_settings(path) for path in _claude_settings(site)}
    deciding = next((path for path in files if "disableAllHooks" in files[path]), None)
    if deciding and files[deciding]["disableAllHooks"]:
        yield fault(f"{off} disableAllHooks in {shown(deciding)}.", "Remove that setting.")
    variables = {shown(path): settings.get("env") for path, settings in files.items()}
    for where, env in {**variables, "the environment": dict(os.environ)}.items():
        for name in HOOKS_OFF_VARIABLES:
            if isinstance(env, dict) and str(env.get(name)).lower() in _TRUTHS:
                yield fault(f"{off} {name} in {where}.", "Unset it.")


def _codex_loads(site: Site, program: str) -> Iterator[Check]:
    loaded = inspect_codex(program, Path(site.project.root))
    ours = [hook for hook in loaded.hooks if is_ours(hook.command)]
    if (loaded.config.get("features") or {}).get("hooks") is False:
        yield fault(
            "Codex's hooks are switched off.",
            "Remove `hooks = false` from [features] in your or the project's .codex/config.toml.",
        )
    elif not ours and loaded.complaints:
        yield fault(f"Codex does not load the hooks: {loaded.complaints[0]}", "Mend that file.")
    elif not ours:
        yield fault(
            "Codex has not trusted this project, and so does not load its hooks.",
            "Start `codex` here, and trust the folder and then the hooks.",
        )
    elif events := sorted({hook.event for hook in ours if not hook.is_trusted}):
        yield fault(
            f"Codex has not trusted the hooks for {', '.join(events)}, and skips them in silence.",
            "Start `codex` here, and trust them when it asks or under /hooks.",
        )
    elif events := sorted({hook.event for hook in ours if not hook.is_enabled}):
        yield fault(
            f"Codex's hooks for {', '.join(events)} are switched off.",
            "Start `codex` here, and switch them on under /hooks.",
        )
    else:
        yield ok("Codex trusts the hooks.")


def _unwired(site: Site, harness: str) -> Iterator[Check]:
    receipt, title = Receipt(site), TITLES[harness]
    was_wired = any(receipt.has_changed(site.top / name) for name in CONFIG_FILES[harness])
    if not (was_wired or harness in installed_clients()):
        return
    fix = f"Run `leopold init --harness {harness}`."
    if file_to_wire(site.top, harness) is None:
        fix = f"Untrack {shown(site.top / CONFIG_FILES[harness][0])}. {fix}"
    is_choice = not was_wired and any(wired_files(site, other) for other in TITLES)
    yield (note if is_choice else fault)(f"{title} is not wired to the guard here.", fix)


def check_client(site: Site, harness: str) -> Iterator[Check]:
    files = wired_files(site, harness)
    if not files:
        yield from _unwired(site, harness)
        return
    with locked_project() as scratch:
        for path in files:
            yield from _hooks_in(path, harness, scratch)
    program = installed_clients().get(harness)
    if harness == "claude":
        yield from _claude_loads(site)
    elif program:
        yield from _codex_loads(site, program)
    else:
        yield note("`codex` is not on the PATH, so whether it trusts the hooks is unknown.")


def _clients(site: Site) -> Iterator[Check]:
    if not installed_clients():
        yield note("Neither `claude` nor `codex` is on the PATH, so only @tool items can run.")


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
        *(partial(check_client, harness=harness) for harness in TITLES),
        *(_git_hooks, _plan_hook, _lock, _settings, _decisions),
    ]
    for part in parts:
        try:
            yield from part(site)
        except LeopoldError as error:
            yield fault(str(error))
