"""The commands that the guard held for the person, ready to paste."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.engine.board import Board
from leopold_hooks.git.repository import find_repository
from leopold_hooks.morning.account import Account, Refusal
from leopold_hooks.store.project import WORKTREES, Project

_SHELLS = ("Bash", "PowerShell")


@dataclass(frozen=True)
class Held:
    """A call that reaches beyond the project. Its fields are the keys of `held` in the JSON."""

    item: int | None
    folder: str
    tool: str
    command: str
    reason: str
    #: A line that runs it from the present folder. Empty if it is no shell command, or was cut.
    paste: str


def _lasting_folder(project: Project, cwd: str) -> str:
    """An item's worktree is gone by morning, and its work is in the main tree."""
    folder, worktrees = Path(cwd or project.root), project.path(WORKTREES)
    if folder.is_relative_to(worktrees) and (repository := find_repository(project.root)):
        return str(Path(repository.top, *folder.relative_to(worktrees).parts[1:]))
    return str(folder)


def _held(board: Board, index: int | None, refusal: Refusal) -> Held:
    folder, command = _lasting_folder(board.project, refusal.cwd), refusal.command
    if refusal.tool not in _SHELLS:
        command = command.removeprefix(f"{refusal.tool} ")  # an edit is logged with its tool
    paste = command if refusal.tool in _SHELLS and not command.endswith("…") else ""
    if paste and (way := folder if board.is_elsewhere else os.path.relpath(folder)) != os.curdir:
        paste = f"cd {shlex.quote(f'./{way}' if way.startswith('-') else way)} && {paste}"
    return Held(index, folder, refusal.tool, command, refusal.reason, paste)


def held_commands(board: Board, account: Account) -> list[Held]:
    """Those of each item's latest try, and those of the latest run that name no item."""
    by_item = {item.index: account.on(board, item).held for item in board.items}
    return [
        _held(board, index, refusal)
        for index, held in [*by_item.items(), (None, account.run.held)]
        for refusal in held.values()
    ]
