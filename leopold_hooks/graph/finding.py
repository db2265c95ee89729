"""What a check found, and the words that all checks share."""

from __future__ import annotations

from itertools import islice

from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_QUOTED_WIDTH = 60
_LISTED = 8


class Finding:
    """`index` is the item at fault, or 0. `items` are all that are involved."""

    __slots__ = ("code", "fix", "index", "items", "key", "line", "message", "target")

    def __init__(
        self,
        code: str,
        line: int,
        index: int,
        message: str,
        fix: str,
        *,
        items: list[int] | None = None,
        target: int | None = None,
        key: str | None = None,
    ) -> None:
        self.code = code
        self.line = line
        self.index = index
        self.message = message
        self.fix = fix
        self.items = items or ([index] if index else [])
        self.target = target
        self.key = key


def clipped(text: str) -> str:
    if len(text) <= _QUOTED_WIDTH and text.isprintable():
        return text
    return one_line(text[: 4 * _QUOTED_WIDTH], _QUOTED_WIDTH)


def named(item: Item) -> str:
    return f'item {item.index} ("{clipped(item.text or item.command)}")'


def listed(values: Collection[object]) -> str:
    shown = ", ".join(clipped(str(value)) for value in islice(values, _LISTED))
    return shown if len(values) <= _LISTED else f"{shown} and {len(values) - _LISTED} more"
