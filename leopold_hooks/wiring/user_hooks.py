"""`init --global`: the guard in the config that a person's clients load in every repository.

The other two hooks stay with a project, since Codex would run them twice beside its own.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.clients import NONE_INSTALLED
from leopold_hooks.harness.config_files import json_with_hooks, json_without_hooks
from leopold_hooks.harness.hooks import guard_config
from leopold_hooks.harness.registry import CLIENTS, is_wired
from leopold_hooks.store.settings import user_settings_path
from leopold_hooks.wiring.agent_hooks import chosen_clients, trust_advice
from leopold_hooks.wiring.edits import Edit, require_writable
from leopold_hooks.wiring.receipt import Change, Receipt
from leopold_hooks.wiring.site import is_tracked, shown


def user_receipt() -> Receipt:
    """Not beside the settings, which people publish: it holds copies of the clients' files."""
    moved = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(moved) if os.path.isabs(moved) else Path.home() / ".local/state"
    return Receipt(folder, folder)


def user_file(harness: str) -> Path:
    return Path(os.path.abspath(CLIENTS[harness].user_path))


def wired_clients() -> list[str]:
    return [name for name, each in CLIENTS.items() if each.user_file and is_wired(each.user_path)]


def _remover(path: Path) -> Change:
    return partial(json_without_hooks, name=shown(path), ours={"hooks": {}})


class UserInstallation:
    """Making one reads and checks everything. Only `apply` writes."""

    def __init__(self, choice: str | None) -> None:
        self._receipt = user_receipt()
        wanted = [
            name if CLIENTS[name].user_file else CLIENTS[name].loads_files_of
            for name in chosen_clients(choice)
        ]
        harnesses = list(dict.fromkeys([*wanted, *wired_clients()]))
        if not harnesses:
            raise InputError(f"{NONE_INSTALLED}. Install one, or name a client with --harness.")
        self._tracked = [name for name in harnesses if is_tracked(user_file(name))]
        if self._tracked == harnesses:
            raise InputError(" ".join(map(_tracked_advice, harnesses)))
        self._receipt.note_chosen(wanted if choice else ())
        edits = {name: self._adding(name) for name in harnesses if name not in self._tracked}
        self._edits = {name: edit for name, edit in edits.items() if edit.changes_file}
        for edit in self._edits.values():
            require_writable(edit.path)

    def _adding(self, harness: str) -> Edit:
        path = user_file(harness)
        add = partial(json_with_hooks, name=shown(path), ours=guard_config(harness))
        return self._receipt.adding(path, add, _remover(path))

    def changes(self) -> list[str]:
        return [edit.line for edit in self._edits.values()]

    def apply(self) -> None:
        self._receipt.save()
        for edit in self._edits.values():
            edit.apply()

    def advice(self) -> Iterator[str]:
        """What is left for the person to do."""
        yield from map(_tracked_advice, self._tracked)
        yield from trust_advice(self._edits)
        if self._edits:
            yield (
                "To keep agents from committing and pushing everywhere, write `lock: always` in "
                f"{shown(user_settings_path())}.\n"
                "Git's hooks, which also stop a script, still need `leopold init` in a repository."
            )


def _tracked_advice(harness: str) -> str:
    return (
        f"Git tracks {shown(user_file(harness))}, and the hook holds a path of this machine, so "
        f"{CLIENTS[harness].title} was not wired. Untrack the file, or use `leopold init` in "
        "each repository."
    )


def uninstall_for_user() -> list[str]:
    """Returns the lines of the report."""
    receipt = user_receipt()
    # A variable such as CLAUDE_CONFIG_DIR may have led `init` to other files than it does now.
    paths = dict.fromkeys([*map(user_file, wired_clients()), *receipt.files])
    edits = [receipt.removing(path, _remover(path)) for path in paths if is_wired(str(path))]
    for edit in edits:
        require_writable(edit.path)
    for edit in edits:
        edit.apply()
    receipt.forget(edit.path for edit in edits)
    return [edit.line for edit in edits]
