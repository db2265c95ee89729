"""The guard's second layer: keeps git's own hooks in place for the projects that use them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.git.hooks.folder import (
    ASIDE,
    COMMIT_HOOK,
    PUSH_HOOK,
    HooksFolder,
    Slot,
    hooks_folder,
    settle,
)
from leopold_hooks.git.hooks.registry import Use, claim_of, read_claims, read_lines, write_claims
from leopold_hooks.git.hooks.rewrite import remove_driver_settings
from leopold_hooks.git.repository import find_repository

_CALL = """\
leopold="$(git rev-parse --git-common-dir)/{aside}/{name}"
if [ -x "$leopold" ]; then
    updates=$(mktemp) && cat >"$updates" || exit 1
    "$leopold" "$@" <"$updates" || {{ rm "$updates"; exit 1; }}
    exec <"$updates"; rm "$updates"
fi
"""


@dataclass(frozen=True)
class HooksStatus:
    is_on: bool
    reason: str = ""  # why it is off, and what to do
    lines_to_add: str = ""  # only if the hooks folder is tracked
    knows_all_clients: bool = True  # an earlier release's hooks know fewer


def install_push_hook(project_root: str, *, always_locked: bool = False) -> None:
    """Under `lock: always`, the hook for commits stays in place too."""
    if always_locked:
        _change(project_root, add=("init", "lock-always"))
    else:
        _change(project_root, add=("init",), drop=("lock-always",))


def remove_hooks(project_root: str) -> None:
    _change(project_root, drop=("init", "lock", "lock-always"))
    remove_driver_settings(project_root)


def arm(project_root: str) -> None:
    _change(project_root, add=("lock",))


def disarm(project_root: str) -> None:
    _change(project_root, drop=("lock",))
    remove_driver_settings(project_root)


def hooks_status(project_root: str, *, locked: bool = False) -> HooksStatus:
    """`locked` also asks for the hook that is in place only while the lock is on."""
    repository = find_repository(project_root)
    if repository is None:
        return HooksStatus(False, "This is not a git repository. Run `git init`.")
    folder = hooks_folder(repository)
    if folder.is_tracked and (lines := _lines_to_add(folder.path)):
        reason = f"The hooks folder {folder.path} is tracked, so leopold does not write to it."
        return HooksStatus(False, f"{reason} Add these lines yourself.", lines)
    claims = read_claims(repository.common_dir)
    uses: tuple[Use, ...] = ("init", "lock")
    claimed = {use for use in uses if claim_of(repository, project_root, use) in claims}
    names = (PUSH_HOOK, COMMIT_HOOK) if locked or "lock" in claimed else (PUSH_HOOK,)
    slots = [Slot(folder.ours, name) for name in names]
    for slot in slots:
        if not (claimed and slot.works):
            return HooksStatus(False, _why_missing(folder, slot.name))
    return HooksStatus(True, knows_all_clients=all(slot.is_current for slot in slots))


def _why_missing(folder: HooksFolder, name: str) -> str:
    nearest = next(path for path in (folder.ours, *folder.ours.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return f"No hook can be written to {folder.ours}. Check its mode and core.hooksPath."
    return f"The {name} hook in {folder.ours} is missing or out of date. Run `leopold init`."


def _lines_to_add(folder: Path) -> str:
    return "\n".join(
        f"# In {folder / name} (an executable sh script), below its first line:\n"
        + _CALL.format(aside=ASIDE, name=name)
        for name in (PUSH_HOOK, COMMIT_HOOK)
        if not any(f"/{ASIDE}/{name}" in line for line in read_lines(folder / name))
    )


def _change(project_root: str, add: tuple[Use, ...] = (), drop: tuple[Use, ...] = ()) -> None:
    repository = find_repository(project_root)
    if repository is None:
        return
    with _alone_in(repository.common_dir):
        claims = read_claims(repository.common_dir)
        claims |= {claim_of(repository, project_root, use) for use in add}
        claims -= {claim_of(repository, project_root, use) for use in drop}
        write_claims(repository.common_dir, claims)
        # Where hooks cannot be written the other layers still work, and the status says why.
        with suppress(PermissionError, NotADirectoryError, FileExistsError):
            settle(hooks_folder(repository), claims)


@contextmanager
def _alone_in(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
