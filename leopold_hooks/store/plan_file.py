"""Reads and rewrites a plan's file. The commit hook loads this, so writing is imported late."""

from __future__ import annotations

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from leopold_hooks.store.project import Project

MAX_MEBIBYTES = 16
MAX_BYTES = MAX_MEBIBYTES << 20


def read_plan_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"No plan at {path}. Write one there, or run `leopold init`.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name the plan's Markdown file.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Mend it, or name another."
        ) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_MEBIBYTES} MiB. Split the plan.")
    return decode(data, path)


def edit_plan(project: Project | None, path: str, change: Callable[[str], str]) -> None:
    """Apply `change` to the file as it is now, since a person may be editing it too."""
    from contextlib import nullcontext

    from leopold_hooks.store.files import exclusive, write_atomic

    with exclusive(project) if project else nullcontext():
        text = read_plan_text(path)
        changed = change(text)
        if changed != text:
            write_atomic(path, changed.encode())
