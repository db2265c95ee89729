"""Reads and rewrites a plan's file. The commit hook loads this, so writing is imported late."""

from __future__ import annotations

import os

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from leopold_hooks.store.project import Project

#: Of the files beside a plan that may hold its specification or design.
DOCUMENT_TYPES = (".md", ".markdown", ".rst", ".txt", ".yaml", ".yml", ".json")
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

    from leopold_hooks.atomic import write_atomic
    from leopold_hooks.store.files import exclusive

    with exclusive(project) if project else nullcontext():
        text = read_plan_text(path)
        changed = change(text)
        if changed != text:
            write_atomic(path, changed.encode())


def overwrite_mark(project: Project, path: str, old: str, new: str) -> bool:
    """Write the one byte in which `new` differs, unless the file is no longer `old`.

    One byte in place cannot tear, needs no free space, and loses no line that is being appended.
    """
    from leopold_hooks.atomic import write_atomic
    from leopold_hooks.store.files import exclusive

    before, after = old.encode(), new.encode()
    difference = int.from_bytes(before) ^ int.from_bytes(after)
    offset = len(before) - (difference.bit_length() + 7) // 8
    with exclusive(project), open(path, "r+b") as file:
        if file.read() != before:
            return False
        if len(after) == len(before):
            os.pwrite(file.fileno(), after[offset : offset + 1], offset)
        else:  # the box held a no-break space
            write_atomic(path, after)
    return True
