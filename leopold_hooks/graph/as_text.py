"""A plan for the terminal. Each item starts at the margin, so a long chain never drifts right."""

from __future__ import annotations

from unicodedata import combining, east_asian_width

from leopold_hooks.graph.report import BOLD, CYAN, DIM, GREEN, painted
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.text import one_line

_AFTER_IN_LINE = 3  # a longer list gets lines of its own


def _fitted(text: str, columns: int) -> str:
    """One harmless line that takes up at most so many columns."""
    if len(text) <= columns and text.isascii() and text.isprintable():
        return text
    text = one_line(text, max(columns, 1))
    if text.removesuffix("…").isascii():
        return text
    widths = [0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text]
    if sum(widths) <= columns:
        return text
    while widths and sum(widths) >= columns:
        widths.pop()
    return text[: len(widths)] + "…"


def _after_rows(after: tuple[int, ...], columns: int) -> list[str]:
    count = max(1, (columns - len("after")) // len(f" {max(after)},"))
    rows = (after[start : start + count] for start in range(0, len(after), count))
    return ["after " + ", ".join(map(str, row)) for row in rows]


def _twigs(item: Item, columns: int) -> list[str]:
    twigs = _after_rows(item.after, columns) if len(item.after) > _AFTER_IN_LINE else []
    if item.command and item.command != item.text.strip("`"):
        twigs.append(_fitted(f"runs {item.command}", columns))
    if item.needs:
        twigs.append(_fitted(f"needs {', '.join(item.needs)}", columns))
    if item.emits:
        signals = ", ".join([f"{key}={value}" for key, value in item.emits])
        twigs.append(_fitted(f"emits {signals}", columns))
    for route in item.routes:
        arrow = f" -> {route.target or '?'}"
        twigs.append(f"on {_fitted(route.when, columns - len(arrow) - 3)}{arrow}")
    return twigs


def _headline(item: Item, columns: int, colour: bool) -> str:
    after = kind = ""
    if len(item.after) == 1:
        after = f"(after {item.after[0]}) "
    elif 0 < len(item.after) <= _AFTER_IN_LINE:
        after = f"(after {', '.join(map(str, item.after))}) "
    if not item.traits.is_work or item.label:
        kind = f"@{item.kind} "
    text = f"{item.label}: {item.text}" if item.label else item.text
    text = _fitted(text, columns - len(after) - len(kind))
    if colour:
        return painted(after, DIM, bool(after)) + painted(kind, CYAN, bool(kind)) + text
    return after + kind + text


def as_text(path: str, plan: Plan, columns: int = 80, colour: bool = False) -> str:
    count, done = len(plan.items), sum([item.done for item in plan.items])
    summary = f": {count} item{'' if count == 1 else 's'}, {done} done"
    lines = [_fitted(path, columns - len(summary)) + summary]
    digits, heading = len(str(count)), None
    boxes = ("[ ]", painted("[x]", GREEN, colour))
    margin = " " * (digits + len(" [ ] "))
    room = columns - len(margin)
    twig_room = room - len("├─ ")
    for item in plan.items:
        if item.heading != heading:
            heading = item.heading
            lines += ["", painted(_fitted(heading, columns), BOLD, colour)] if heading else [""]
        number = str(item.index).rjust(digits)
        lines.append(f"{number} {boxes[item.done]} {_headline(item, room, colour)}")
        if twigs := _twigs(item, twig_room):
            last = twigs.pop()
            for twig in twigs:
                lines.append(f"{margin}├─ {twig}")
            lines.append(f"{margin}└─ {last}")
    return "\n".join(lines)
