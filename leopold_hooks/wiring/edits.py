"""Changes to files. All are worked out before the first is made, so bad input changes nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.atomic import write_atomic
from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import decode, one_line
from leopold_hooks.wiring.site import shown

_SIZE_LIMIT = 4 << 20


@dataclass(frozen=True)
class Edit:
    """`None` stands for no file."""

    path: Path
    before: str | None
    after: str | None
    #: Whether a folder that is left empty stays, since it was there before the file.
    keeps_folder: bool = False

    @property
    def changes_file(self) -> bool:
        return self.after != self.before

    @property
    def line(self) -> str:
        """How a report names it."""
        verb = "create" if self.before is None else "delete" if self.after is None else "update"
        return f"  {verb}  {shown(self.path)}"

    def apply(self) -> None:
        if self.after is not None:
            write_atomic(str(self.path), self.after.encode(errors="backslashreplace"))
            return
        self.path.resolve().unlink(missing_ok=True)  # a link is the person's, as in a write
        if not self.keeps_folder:
            with suppress(OSError):
                self.path.parent.rmdir()


def read_text(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            data = file.read(_SIZE_LIMIT + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(
            f"{shown(path)} cannot be read: {error.strerror}. Mend or move it."
        ) from None
    if len(data) > _SIZE_LIMIT:
        raise InputError(f"{shown(path)} is over {_SIZE_LIMIT >> 20} MB. Shorten or move it.")
    return decode(data, shown(path))


def require_writable(path: Path) -> None:
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{shown(folder)} is not a folder that can be written. Mend or move it.")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns a complaint about some text into one about its file."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        problem = one_line(str(error), 200)
        raise InputError(f"{shown(path)}: {problem}. Mend the file, then try again.") from None
