"""Reads the blocks with which an agent ends a reply. Of several blocks the last one counts."""

import json
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from leopold_hooks.parsing.signals import split_signal
from leopold_hooks.parsing.text import split_lines

STATUS_BLOCK = "leopold-status"
DECISION_BLOCK = "leopold-decision"
_STATUS_FIELDS = ("status", "summary", "whole-summary", "subject", "decision-needed", "signals")
_DECISION_FIELDS = ("persona", "fork", "charter", "decision", "why", "reversal")
_UNUSED_FIELDS = ("item", "next", "evidence")  # which other tools' prompts ask for
_ONE_LINE = ("status", "signals", "subject")
#: Any other word behind `done` may be a reservation.
_ASSURANCES = {
    *("all", "and", "are", "check", "checks", "complete", "completed", "fully", "green", "pass"),
    *("passed", "passes", "passing", "steps", "successfully", "test", "tests", "the", "verified"),
}
_NOTHING = ("", "none", "n/a", "nothing", "-")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*([\w-]*)\s*")
_FIELD = re.compile(r"[\s*_-]*([A-Za-z][A-Za-z _-]{0,30}?)\**:\**(.*)")
# A comma starts the next signal, unless it stands inside quotes.
_SIGNAL = re.compile(r"""(?:"[^"]*"|[^,;])+""")


@dataclass(frozen=True)
class StatusBlock:
    """A status block. `prose` is the reply without it. A `done` with reservations is `partial`."""

    status: str
    summary: str
    question: str
    signals: dict[str, str]
    prose: str
    subject: str = ""
    whole_summary: str = ""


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


def _field(line: str) -> tuple[str, str]:
    found = _FIELD.match(line)
    return (re.sub("[ _]", "-", found[1].lower()), found[2].strip()) if found else ("", "")


def _starts_field(line: str, first: str, known: Container[str]) -> bool:
    """A wrapped `status: 404` is told from a field by being written unlike the block's first."""
    key = _field(line)[0]
    is_deeper = len(line) - len(line.lstrip()) > len(first) - len(first.lstrip())
    is_unlike = first.partition(":")[0].isupper() and not line.partition(":")[0].isupper()
    may_be_text = is_deeper or key in _UNUSED_FIELDS or key == _field(first)[0]
    return (key in known or key in _UNUSED_FIELDS) and not (may_be_text and is_unlike)


def _fields(lines: list[str], known: Container[str]) -> dict[str, str]:
    """A line that starts no field goes on with the one above. Only a fence holds blank lines."""
    fields, name = dict[str, list[str]](), ""
    is_fenced = bool(lines and _FENCE.fullmatch(lines[0]))
    first = next((line for line in lines if _field(line)[0] in known), "")
    for line in lines:
        if _starts_field(line, first, known):
            name, value = _field(line)
            fields[name] = [value]
        elif _FENCE.fullmatch(line) or not (line.strip() or is_fenced):
            name = ""
        elif name and (name not in _ONE_LINE or (name == "status" and _is_aside(line))):
            fields[name].append(line.strip())
    return {key: " ".join(filter(None, parts)) for key, parts in fields.items()}


def _is_aside(line: str) -> bool:
    return bool(re.match(r"\s*(?:\(|but\b|except\b)", line, re.IGNORECASE))


def _has_reservation(remark: str) -> bool:
    shares = re.findall(r"(\d+) ?/ ?(\d+)", remark)
    words = re.findall(r"[^\W\d_]+|[?❌⚠]", remark)
    return any(part != whole for part, whole in shares) or not _ASSURANCES.issuperset(words)


def _status(said: str) -> str | None:
    found = re.match(r"(done|blocked|needs[ _-]decision)\b(.*)", said.strip("`* ").lower())
    if found is None or "|" in said:  # "done | blocked" is the form, copied and not filled in
        return None
    if found[1] == "done" and _has_reservation(found[2]):
        return "partial"
    return re.sub("[ _]", "-", found[1])


def _signals(text: str) -> dict[str, str]:
    parts = (part.strip().strip("`") for part in _SIGNAL.findall(text))
    return dict(split_signal(part) for part in parts if part.strip("().").lower() not in _NOTHING)


def read_report(reply: str) -> StatusBlock | None:
    """None unless the reply has a status that ends a turn. A block without fences counts too."""
    lines = split_lines(reply)
    span = _block_span(lines, STATUS_BLOCK)
    if span is None:
        starts = [n for n, line in enumerate(lines) if _field(line)[0] == "status"]
        span = slice(starts[-1] if starts else len(lines), None)
    fields = _fields(lines[span], _STATUS_FIELDS)
    if (status := _status(fields.get("status", ""))) is None:
        return None
    del lines[span]
    return StatusBlock(
        status=status,
        summary=fields.get("summary", ""),
        question=fields.get("decision-needed", ""),
        signals=_signals(fields.get("signals", "")),
        prose="\n".join(lines).strip(),
        subject=fields.get("subject", "").strip("`\"'"),
        whole_summary=fields.get("whole-summary", ""),
    )


def read_decision(reply: str) -> dict[str, str]:
    """The fields of the decision block, by lower-case name."""
    return _fields(block_lines(reply, DECISION_BLOCK) or [], _DECISION_FIELDS)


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
