"""Warnings about lines that were meant as grammar and read as plain text."""

from __future__ import annotations

import re

from leopold_hooks.graph.finding import Finding, clipped, listed, named
from leopold_hooks.graph.spelling import Speller
from leopold_hooks.parsing.plan.fences import hidden_boxes
from leopold_hooks.parsing.plan.inline import masked
from leopold_hooks.parsing.plan.markers import AFTER, BULLET, TARGET, is_marker_line
from leopold_hooks.parsing.plan.model import KINDS, Item, Plan
from leopold_hooks.parsing.plan.outline import CHECKBOX, LEGEND
from leopold_hooks.parsing.text import plain_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from leopold_hooks.graph.tasks import Tasks

# These patterns are compiled on first use, which most plans never reach.
_AT_WORD = r"(?:^[*_]{1,2}@|@(?<!\S@))([A-Za-z]++)(?=[*_]{0,2}(?:[:(=\s]|$))"
_ROUTE_WITHOUT_AT = r"(?i)on\s++(?:ok|fail|blocked|[\w.-]++!?=[\w.]++)\s*+(?:->|=>|→)\s*+\d++$"
_NUMBERS = r"#?E?\d(?:[\d\s,;&#.+–-]|and\b)*+"
_LIKE_AFTER = rf"(?i)[(\[{{（]\s*+([a-z]++)(?:[ _-]on)?[\s:：=]*+(?:items?\s++)?{_NUMBERS}[)\]}}）]"
_LEADING_AFTER = r"(?i)[*_]*+\(\s*+(?:after|deps)\s*+:[^)]*+\)?|(?:after|deps):\s*+\d[\d,]*+"
_LIKE_CHECKBOX = (
    rf"(?P<quote>>[>\s]*+)?(?P<bullet>(?:{BULLET})++)?"
    r"(?:#{1,6}\s++|\*\*|[^\w\s\[`!]\s*+|\w{1,9}[.)]\s*+)?"
    r"(?:\\?\[(?P<mark>\s*+[^\d\s\]\\]?\ufe0f?\s*+)\\?\](?P<link>[(\[:])?|[☐☑☒])"
)

_ANYWHERE = ("on", "emit", "needs", "scenario")
_MARKERS = Speller((*KINDS, "node", "allow", *_ANYWHERE))
_AFTER_WORDS = Speller(("after", "deps", "depends", "requires", "needs"))
_SYNONYMS = {
    **dict.fromkeys(("after", "deps", "depends"), "(after: N)"),
    **dict.fromkeys(("require", "requires"), "@needs"),
}


def _after_numbers(item: Item, count: int) -> Iterator[Finding]:
    for line, numbers in item.after_written:
        for number in numbers:
            if 0 < number < item.index:
                continue
            fix = "Name an item above this one, or remove the number."
            if number == item.index:
                what = "itself"
            elif item.index < number <= count:
                what = f"item {number}, which comes later"
                fix = f"Move item {number} above this one: an item can only wait for earlier ones."
            else:
                what = f"item {number}, which does not exist"
            message = f"{named(item)} is to wait for {what}, so that is ignored."
            yield Finding("ignored-after", line, item.index, message, fix, target=number)


def _after_as_text(line: int, index: int, text: str) -> Iterator[Finding]:
    found = re.match(_LEADING_AFTER, text) or next(
        (each for each in re.finditer(_LIKE_AFTER, text) if _AFTER_WORDS.closest(each[1])), None
    )
    if found is None:
        return
    written = clipped(found[0].replace("\0", ""))
    if re.fullmatch(AFTER, found[0], re.IGNORECASE):
        fix = "Move it to the start of the item's text, or of an indented line below."
    else:
        fix = "Write it as `(after: 1, 2)`, with plain item numbers, at the start of the item."
    message = f"`{written}` is read as text, so nothing waits because of it."
    yield Finding("ignored-after", line, index, message, fix)


def _meant_marker(word: str, argument: str) -> str | None:
    """The marker that a line's first word stands for. A mention of a person has none."""
    if word == "node":
        kind = _MARKERS.closest(argument.partition(" ")[0])
        return f"@node {kind if kind in KINDS else '|'.join(KINDS)}"
    if word in _SYNONYMS:
        return _SYNONYMS[word]
    if TARGET.search(argument):
        return "@on"
    close = _MARKERS.closest(word)
    if close and close[0] == word[0]:
        return f"@{close}"
    return "@emit" if re.fullmatch(r"[\w.-]++=\S++", argument) else None


def _unknown_markers(line: int, index: int, text: str) -> Iterator[Finding]:
    for found in re.finditer(_AT_WORD, text):
        word = found[1].lower()
        if found.start() == 0:
            meant = _meant_marker(word, text[found.end() :].lstrip("*_: "))
        else:
            close = _MARKERS.closest(word)
            meant = f"@{close}" if close in _ANYWHERE and close[0] == word[0] else None
        if meant is None:
            continue
        written = clipped(f"@{found[1]}")
        message = f"`{written}` is not a marker as it stands here, so it is read as text."
        fix = f"Did you mean `{meant}`? If it is text, put it in backticks."
        if found[0][0] != "@":
            fix = f"Write `{meant}` with no `*` or `_` around it."
        elif meant == f"@{word}":
            fix = f"Start an indented line below the item with `{meant}` and a space."
        yield Finding("unknown-marker", line, index, message, fix)


def _why_no_item(box: re.Match[str]) -> tuple[str, str] | None:
    mark = box["mark"]
    is_box = mark is None or mark.strip() in ("", "x", "X")
    if (box["link"] and mark != " ") or not (box["bullet"] or (is_box and mark != "")):
        return None
    is_tag = not is_box and mark.isupper() and mark != "V"  # `[P]`, while a V is a tick
    if is_tag or re.match(LEGEND, box.string[box.end() :]):
        return None
    if box["quote"]:
        return "it is inside a quotation", "Remove the `>`, or put an example in a code fence."
    if mark not in (" ", "x", "X"):
        return "its box is not `[ ]` or `[x]`", "Write `[ ]` for open work and `[x]` for done."
    return "it does not start as `- [ ] ` does", "Write a bullet, a space, the box and a space."


def _in_text(line: int, index: int, text: str) -> Iterator[Finding]:
    text = masked(text).strip()
    if bullet := re.match(BULLET, text):
        text = text[bullet.end() :]
    if "@" in text:
        yield from _unknown_markers(line, index, text)
    elif text[:2].lower() == "on" and re.match(_ROUTE_WITHOUT_AT, text):
        message = f"`{clipped(text)}` has no `@`, so it is read as text."
        yield Finding("unknown-marker", line, index, message, "Did you mean `@on`?")
    if re.search(r"\d[\s,]*+[)\]}）]|(?i:after|deps)\s*+:", text):
        yield from _after_as_text(line, index, text)


def _not_an_item(line: int, index: int, text: str) -> Iterator[Finding]:
    if "\x1b" in text:
        plain = "".join(plain_lines(text)).strip()
        if CHECKBOX.match(plain) or plain.startswith(("#", "@")):
            message = f'"{clipped(plain)}" holds terminal colour codes, so it is read as text.'
            yield Finding("not-an-item", line, index, message, "Remove the codes.")
    box = re.match(_LIKE_CHECKBOX, text)
    if reason := box and _why_no_item(box):
        message = f'"{clipped(text)}" is not an item, since {reason[0]}. It has no number.'
        yield Finding("not-an-item", line, index, message, reason[1])


def _is_read_by_a_task(tasks: Tasks | None, line: int, text: str) -> bool:
    is_for_tasks = text.lower().startswith(("@scenario", "@allow"))
    return bool(tasks and tasks.shape != "box" and is_for_tasks and tasks.covers(line))


def _hidden_by_nested_fences(plan: Plan) -> Iterator[Finding]:
    for fence, lines in hidden_boxes(plan).items():
        where = f"box on line {lines[0]}" if len(lines) == 1 else f"boxes on lines {listed(lines)}"
        message = f"This code fence holds another of the same length, which hides the {where}."
        fix = "Open and close the outer fence with one more backtick or tilde than the inner one."
        yield Finding("not-an-item", fence, 0, message, fix)


def _outside_items(plan: Plan, tasks: Tasks | None) -> Iterator[Finding]:
    for line, raw in plan.loose:
        text = masked(raw).strip()
        yield from _not_an_item(line, 0, raw.strip())
        if text[:1] in ("@", "(") and is_marker_line(text):
            if _is_read_by_a_task(tasks, line, text):
                continue
            code = "ignored-after" if text[0] == "(" else "unknown-marker"
            message = f'"{clipped(raw)}" belongs to no item, so it has no effect.'
            yield Finding(code, line, 0, message, "Indent it, right below its item.")
        elif text[:1] == "@":
            yield from _unknown_markers(line, 0, text)
    hidden = list(_hidden_by_nested_fences(plan))
    yield from hidden
    if plan.unclosed and not hidden:
        line, mark = plan.unclosed
        what, closer = ("comment", "-->") if mark == "<!--" else ("code fence", clipped(mark))
        message = f"This {what} is never closed, so the checkboxes below it are not items."
        yield Finding("not-an-item", line, 0, message, f"End it with a line of {closer}")


def slips(plan: Plan, tasks: Tasks | None = None) -> Iterator[Finding]:
    """`ignored-after`, `unknown-marker` and `not-an-item`."""
    may_hold_a_slip = re.compile(r"[@:)\]}）]").search
    for item in plan.items:
        written = item.after_written
        if written and (len(written) > 1 or written[0][1] != item.after):
            yield from _after_numbers(item, len(plan.items))
        is_command = item.command_is_bare and item.command_line == item.line
        if may_hold_a_slip(item.text) and not is_command:
            yield from _in_text(item.line, item.index, item.text)
        for line, text in item.prose:
            yield from _not_an_item(line, item.index, text)
            yield from _in_text(line, item.index, text)
    yield from _outside_items(plan, tasks)
