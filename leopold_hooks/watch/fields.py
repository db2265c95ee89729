"""Reads the fields of a logged event. Older releases and other tools write the log too."""

from collections.abc import Mapping

from leopold_hooks.parsing.text import one_line

Event = Mapping[str, object]
_LONGEST = 1000
_LARGEST = 2**53


def as_text(value: object) -> str:
    return one_line(value[: 2 * _LONGEST], _LONGEST) if isinstance(value, str) else ""


def text(event: Event, name: str) -> str:
    return as_text(event.get(name))


def texts(event: Event, name: str) -> list[str]:
    values = event.get(name)
    return list(map(as_text, values)) if isinstance(values, list) else []


def number(event: Event, name: str) -> float | None:
    """One that a browser can read, which NaN and infinity are not."""
    value = event.get(name)
    return value if isinstance(value, int | float) and abs(value) < _LARGEST else None
