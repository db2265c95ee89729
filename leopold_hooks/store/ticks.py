"""Writes a tick into the plan where it stands."""

import os

from leopold_hooks.store.files import exclusive, write_atomic
from leopold_hooks.store.project import Project


def overwrite_mark(project: Project, path: str, old: str, new: str) -> bool:
    """Write the one byte in which `new` differs, unless the file is no longer `old`.

    One byte in place cannot tear, needs no free space, and loses no line that is being appended.
    """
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
