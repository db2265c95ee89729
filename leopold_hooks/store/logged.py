"""Reads a logged row so that it can be shown. Older releases and other tools write the log too."""

import os
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

from leopold_hooks.parsing.secrets import mask_secrets, masked_excerpt, secret_values
from leopold_hooks.parsing.text import one_line

_LARGEST = 2**53
_LONGEST_OUTCOME = 7


def known_secrets() -> tuple[str, ...]:
    return tuple(secret_values(os.environ))


def masked(text: str) -> str:
    return mask_secrets(text, known_secrets())


def is_secret(key: str, value: str) -> bool:
    """Of a signal. A short value, as in `tests_pass=true`, is an outcome whatever its name."""
    return len(value) > _LONGEST_OUTCOME and masked(f"{key}={value}") != f"{key}={value}"


@lru_cache(maxsize=256)  # a log repeats its rules, reasons and commands
def _masked_line(text: str, known: tuple[str, ...]) -> str:
    return one_line(masked_excerpt(text, known))


class Logged:
    """A field of the wrong type reads as empty, and text comes with its credentials masked."""

    def __init__(self, row: Mapping[str, object], known: tuple[str, ...] = ()) -> None:
        self._row = row
        self._known = known

    def __contains__(self, name: str) -> bool:
        return name in self._row

    def word(self, name: str) -> str:
        """A name of our own, such as a key or a rule, as it was written."""
        value = self._row.get(name)
        return value if isinstance(value, str) else ""

    def line(self, name: str) -> str:
        return self._as_line(self._row.get(name))

    def lines(self, name: str) -> list[str]:
        return [line for value in self._list(name) if (line := self._as_line(value))]

    def block(self, name: str) -> str:
        """Text with its layout, and with whatever control characters it holds."""
        return mask_secrets(self.word(name), self._known)

    def rows(self, name: str) -> list["Logged"]:
        return [Logged(row, self._known) for row in self._list(name) if isinstance(row, dict)]

    def is_true(self, name: str) -> bool:
        return self._row.get(name) is True

    def number(self, name: str) -> float | None:
        """One that a browser can read, which NaN and infinity are not."""
        value = self._row.get(name)
        return value if isinstance(value, int | float) and abs(value) < _LARGEST else None

    def count(self, name: str) -> int:
        return int(self.number(name) or 0)

    @property
    def time(self) -> float:
        """When it was written, in seconds since the epoch, or 0."""
        try:
            return datetime.fromisoformat(self.word("ts")).timestamp()
        except (ValueError, OverflowError):
            return 0

    def _list(self, name: str) -> list[object]:
        values = self._row.get(name)
        return values if isinstance(values, list) else []

    def _as_line(self, value: object) -> str:
        return _masked_line(value, self._known) if isinstance(value, str) else ""
