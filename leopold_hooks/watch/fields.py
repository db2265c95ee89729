"""Reads the fields of a logged event. Older releases and other tools write the log too."""

import math
from collections.abc import Mapping

from leopold_hooks.parsing.text import one_line

Event = Mapping[str, object]
_LONGEST = 1000


def text(event: Event, name: str) -> str:
    value = event.get(name)
    return one_line(value[: 2 * _LONGEST], _LONGEST) if isinstance(value, str) else ""


def texts(event: Event, name: str) -> list[str]:
    values = event.get(name)
    return [text({name: value}, name) for value in values] if isinstance(values, list) else []


def number(event: Event, name: str) -> float | None:
    """JSON for a browser has no NaN and no infinity."""
    value = event.get(name)
    return value if isinstance(value, int | float) and -math.inf < value < math.inf else None
