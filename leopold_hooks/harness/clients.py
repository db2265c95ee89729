"""Finds the client that runs the agent items."""

import os
import shutil
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.claude import Claude
from leopold_hooks.harness.codex import Codex
from leopold_hooks.harness.session import Client

TITLES = {"claude": "Claude Code", "codex": "Codex"}


def installed_clients() -> dict[str, str]:
    """The programs on the PATH by name, the preferred one first."""
    return {name: os.path.abspath(path) for name in TITLES if (path := shutil.which(name))}


def find_client(name: str, project_root: str) -> Client:
    """The named client, or without a name the first one installed. It always has the guard."""
    installed = installed_clients()
    if not (name or installed):
        raise InputError("Neither `claude` nor `codex` is on the PATH. Install one of them.")
    name = name or next(iter(installed))
    if name not in installed:
        raise InputError(f"`{name}` is not on the PATH. Install {TITLES[name]}.")
    if name == "claude":
        return Claude(installed[name])
    return Codex(installed[name], Path(project_root))
