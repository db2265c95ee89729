"""What keeps a person's own client from running the hooks that are wired for it."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from leopold_hooks.errors import InputError
from leopold_hooks.harness.claude import HOOKS_OFF_VARIABLES
from leopold_hooks.harness.claude_settings import policy_against_hooks, read_settings
from leopold_hooks.harness.codex import inspect_codex
from leopold_hooks.harness.hooks import is_ours
from leopold_hooks.harness.registry import CLIENTS

_TRUTHS = ("1", "true", "yes", "on")


class Obstacle(NamedTuple):
    problem: str
    fix: str
    #: Whether it is also what we would find if the person never uses this client here.
    may_be_unused: bool = False


def _in_claude_code(_: str, folders: Sequence[Path], __: Sequence[Path]) -> Iterator[Obstacle]:
    off = "Claude Code's hooks are switched off by"
    if policy := policy_against_hooks():
        yield Obstacle(f"{off} {policy}.", "Ask your administrator.")
    names = ("settings.local.json", "settings.json")  # the one that wins comes first
    paths = [folder / ".claude" / name for name in names for folder in folders]
    paths.append(Path(CLIENTS["claude"].user_path))
    files = {os.path.relpath(path): read_settings(path) for path in paths}
    deciding = next((name for name in files if "disableAllHooks" in files[name]), None)
    if deciding and files[deciding]["disableAllHooks"]:
        yield Obstacle(f"{off} disableAllHooks in {deciding}.", "Remove that setting.")
    variables = {name: settings.get("env") for name, settings in files.items()}
    for where, env in {**variables, "the environment": dict(os.environ)}.items():
        for name in HOOKS_OFF_VARIABLES:
            if isinstance(env, dict) and str(env.get(name)).lower() in _TRUTHS:
                yield Obstacle(f"{off} {name} in {where}.", "Unset it.")


def _in_codex(program: str, folders: Sequence[Path], wired: Sequence[Path]) -> Iterator[Obstacle]:
    try:
        loaded = inspect_codex(program, folders[0])
    except InputError as error:
        yield Obstacle(str(error), "", may_be_unused=True)
        return
    ours = [hook for hook in loaded.hooks if is_ours(hook.command)]
    user_file = Path(CLIENTS["codex"].user_path).resolve()
    # A hook's key starts with its file.
    has_project_hooks = any(
        Path(hook.key.rsplit(":", 3)[0]).resolve() != user_file for hook in ours
    )
    is_skipped = not ours or bool(wired and not has_project_hooks)
    if (loaded.config.get("features") or {}).get("hooks") is False:
        yield Obstacle(
            "Codex's hooks are switched off.",
            "Remove `hooks = false` from [features] in your or the project's .codex/config.toml.",
        )
    elif is_skipped and loaded.complaints:
        yield Obstacle(f"Codex does not load the hooks: {loaded.complaints[0]}", "Mend that file.")
    elif is_skipped:
        yield Obstacle(
            "Codex has not trusted this project, and so does not load its hooks.",
            "Start `codex` here, and trust the folder and then the hooks.",
            may_be_unused=True,
        )
    elif events := sorted({hook.event for hook in ours if not hook.is_trusted}):
        yield Obstacle(
            f"Codex has not trusted the hooks for {', '.join(events)}, and skips them in silence.",
            "Start `codex` here, and trust them when it asks or under /hooks.",
            may_be_unused=not (has_project_hooks or (user_file.parent / "sessions").exists()),
        )
    elif events := sorted({hook.event for hook in ours if not hook.is_enabled}):
        yield Obstacle(
            f"Codex's hooks for {', '.join(events)} are switched off.",
            "Start `codex` here, and switch them on under /hooks.",
        )


#: By client. Each takes its program, the project's folders, and the project's wired files.
OBSTACLES: dict[str, Callable[[str, Sequence[Path], Sequence[Path]], Iterator[Obstacle]]] = {
    "claude": _in_claude_code,
    "codex": _in_codex,
}
