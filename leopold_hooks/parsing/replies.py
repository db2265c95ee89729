"""Reads the blocks with which an agent ends a reply. Of several blocks the last one counts."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from leopold_hooks.parsing.signals import split_signal
from leopold_hooks.parsing.text import split_lines

STATUS_BLOCK = "leopold-status"
DECISION_BLOCK = "leopold-decision"
_STATUSES = ("done", "needs-decision", "blocked")
_NOTHING = ("", "none", "n/a", "nothing", "-")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*([\w-]*)\s*")
_FIELD = re.compile(r"[\s*_-]*([A-Za-z][A-Za-z _-]{0,30}?)\**:\**(.*)")
# A comma starts the next signal, unless it stands inside quotes.
_SIGNAL = re.compile(r"""(?:"[^"]*"|[^,;])+""")


@dataclass(frozen=True)
class StatusBlock:
    """A status block. `prose` is the reply without it."""

    status: str
    summary: str
    question: str
    signals: dict[str, str]
    prose: str


Report = StatusBlock  # its name in the first release


def _block_span(lines: list[str], name: str) -> slice | None:
    """The lines of the last such block, with its fences. An unclosed one runs to the end."""
    fences = [(n, found[1]) for n, line in enumerate(lines) if (found := _FENCE.fullmatch(line))]
    start = max((n for n, label in fences if label.lower() == name), default=None)
    if start is None:
        return None
    return slice(start, next((n for n, _ in fences if n > start), len(lines)) + 1)


def block_lines(reply: str, name: str) -> list[str] | None:
    lines = split_lines(reply)
    span = _block_span(lines, name)
    return span and [line for line in lines[span] if not _FENCE.fullmatch(line)]


def _fields(lines: list[str]) -> dict[str, str]:
    found = filter(None, map(_FIELD.match, lines))
    return {re.sub("[ _]", "-", field[1].lower()): field[2].strip() for field in found}


def _signals(text: str) -> dict[str, str]:
    parts = (part.strip().strip("`") for part in _SIGNAL.findall(text))
    return dict(split_signal(part) for part in parts if part.strip("().").lower() not in _NOTHING)


def read_report(reply: str) -> StatusBlock | None:
    """None unless the reply has a status that ends a turn. A block without fences counts too."""
    lines = split_lines(reply)
    span = _block_span(lines, STATUS_BLOCK)
    if span is None:
        starts = [n for n, line in enumerate(lines) if "status" in _fields([line])]
        span = slice(starts[-1] if starts else len(lines), None)
    fields = _fields(lines[span])
    said = re.sub("[ _]", "-", fields.get("status", "").strip("`* ").lower())
    status = next((status for status in _STATUSES if re.match(rf"{status}\b", said)), None)
    if status is None or "|" in said:  # "done | blocked" is the form, copied and not filled in
        return None
    del lines[span]
    return StatusBlock(
        status=status,
        summary=fields.get("summary", ""),
        question=fields.get("decision-needed", ""),
        signals=_signals(fields.get("signals", "")),
        prose="\n".join(lines).strip(),
    )


def read_decision(reply: str) -> dict[str, str]:
    """The fields of the decision block, by lower-case name."""
    return _fields(block_lines(reply, DECISION_BLOCK) or [])


def json_objects(reply: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a reply, whatever fences and prose stand around them."""
    decoder, end = json.JSONDecoder(), 0
    for opening in re.finditer(r'\{\s*"', reply):
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(reply, opening.start())
            except json.JSONDecodeError as error:
                end = error.pos  # what stands inside a broken object is not an answer
            except (ValueError, RecursionError):
                return
            else:
                yield value
