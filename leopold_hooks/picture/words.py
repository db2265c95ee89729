"""The picture's texts, broken into lines. With no font to measure, a width is a count of cells."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells

from leopold_hooks.parsing.text import one_line
from leopold_hooks.picture.sketch import Link

_ITEM_CELLS, _ITEM_LINES = 38, 6
_HEADING_CELL, _HEADING_LINES = 9, 4
_LABEL_CELLS, _LABEL_LINES = 60, 8
_PLAIN_JUMPS_SHOWN = 3
_CODE_OR_BOLD = re.compile(r"`([^`]+)`|\*\*(\S(?:[^*]*\S)?)\*\*")


def _wrapped(text: str, cells: int, most_lines: int) -> list[str]:
    lines: list[str] = []
    for word in one_line(text, cells * (most_lines + 1)).split():
        if lines and cell_len(lines[-1]) + cell_len(word) < cells:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, cells) if cell_len(word) > cells else [word]
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [chop_cells(lines[most_lines - 1], cells - 1)[0] + "…"]
    return lines


def plain(text: str) -> str:
    """The start of a text, without the marks of code and bold."""
    return _CODE_OR_BOLD.sub(lambda found: found[1] or plain(found[2]), text[:2000])


def item_lines(text: str) -> list[str]:
    return _wrapped(plain(text), _ITEM_CELLS, _ITEM_LINES)


def heading_lines(text: str, width: float) -> list[str]:
    return _wrapped(plain(text), int(width // _HEADING_CELL), _HEADING_LINES)


def label_lines(link: Link) -> list[str]:
    return [line for when in link.conditions for line in _wrapped(when, _LABEL_CELLS, _LABEL_LINES)]


def jump_lines(links: Sequence[Link]) -> list[tuple[Link | None, str]]:
    """Names the links that have no line: every route, and the first few of the others."""
    routes = [link for link in links if link.conditions]
    others = [link for link in links if not link.conditions]
    lines: list[tuple[Link | None, str]] = [
        (link, line)
        for link in routes + others[:_PLAIN_JUMPS_SHOWN]
        for when in link.conditions or [""]
        for line in _wrapped(f"{when} → {link.target or '?'}", _LABEL_CELLS, _LABEL_LINES)
    ]
    if hidden := others[_PLAIN_JUMPS_SHOWN:]:
        lines.append((None, f"+{len(hidden)}"))
    return lines
