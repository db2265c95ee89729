"""The clients on this machine, and the one that runs the agent items."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.claude import Claude
from leopold_hooks.harness.codex import Codex
from leopold_hooks.harness.registry import CLIENTS, DRIVEN, KnownClient
from leopold_hooks.harness.session import Client

NONE_INSTALLED = f"Neither {' nor '.join(f'`{name}`' for name in DRIVEN)} is on the PATH"
_PATIENCE = 30  # seconds
#: Each takes the program and the project's root.
_ADAPTERS: dict[str, Callable[[str, Path], Client]] = {
    "claude": lambda program, _: Claude(program),
    "codex": Codex,
}


def installed_clients() -> dict[str, str]:
    """The programs on the PATH by their client's name, the preferred one first."""
    found = {name: shutil.which(client.program) for name, client in CLIENTS.items()}
    return {name: os.path.abspath(path) for name, path in found.items() if path}


def find_client(name: str, project_root: str) -> Client:
    """The named client, or without a name the first one installed. It always has the guard."""
    installed = installed_clients()
    name = name or next((driven for driven in DRIVEN if driven in installed), "")
    if not name:
        raise InputError(f"{NONE_INSTALLED}. Install one of them.")
    if name not in installed:
        raise InputError(f"`{name}` is not on the PATH. Install {CLIENTS[name].title}.")
    return _ADAPTERS[name](installed[name], Path(project_root))


def version_of(program: str) -> str:
    """The version that a client's program prints, or nothing."""
    try:
        printed = subprocess.check_output(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    found = re.search(rb"\d+(?:\.\d+)+", printed)
    return found[0].decode() if found else ""


def lacks(client: KnownClient, version: str) -> list[tuple[str, str]]:
    """What this version may lack, each after the first version that is known to have it."""

    def numbers(text: str) -> list[int]:
        return [int(number) for number in text.split(".")]

    return [row for row in client.lacks_before if numbers(version) < numbers(row[0])]
