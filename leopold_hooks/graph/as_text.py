"""A plan for the terminal. Each item starts at the margin, so a long chain never drifts right."""

from __future__ import annotations

from unicodedata import combining, east_asian_width

from leopold_hooks.graph.report import BOLD, CYAN, DIM, GREEN, painted
from leopold_hooks.graph.tasks import Tasks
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


def _ranges(numbers: tuple[int, ...]) -> str:
    """`1-3, 5`."""
    present = set(numbers)
    firsts = [number for number in numbers if number - 1 not in present]
    lasts = [number for number in numbers if number + 1 not in present]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _task_row(tasks: Tasks, task: Item, above: Item | None, columns: int) -> tuple[str, list[str]]:
    """It says what a task waits for only where that is not simply the task above."""
    after = ""
    if above and task.after and task.after is above.after:
        after = f"(beside {above.index}) "
    elif above and task.after not in ((), (above.index,)):
        after = f"(after {_ranges(task.after)}) "
    headline = _fitted(f"{after}{'(optional) ' if task.is_optional else ''}{task.text}", columns)
    if len(task.boxes) == 1:
        return headline, []
    boxes = f"boxes {_ranges(task.boxes)}"
    ticked = sum(tasks.plan.items[box - 1].done for box in task.boxes)
    if 0 < ticked < len(task.boxes):
        boxes += f", {ticked} ticked"
    if task.optional_boxes:
        boxes += f"; optional: {_ranges(task.optional_boxes)}"
    return headline, [_fitted(boxes, columns - len("└─ "))]


def _summary(items: list[Item], noun: str) -> str:
    required = [item for item in items if not item.is_optional]
    count, done = len(required), sum([item.done for item in required])
    optional = f", and {len(items) - count} optional" if count < len(items) else ""
    return f": {count} {noun}{'' if count == 1 else 's'}, {done} done{optional}"


def as_text(path: str, plan: Plan, columns: int = 80, colour: bool = False) -> str:
    """Given `Tasks`, it draws those, and says how the plan was read."""
    tasks = plan if isinstance(plan, Tasks) and plan.shape != "box" else None
    summary = _summary(plan.items, "task" if tasks else "item")
    lines = [_fitted(path, columns - len(summary)) + summary]
    if isinstance(plan, Tasks):
        lines.append(painted(plan.reading, DIM, colour))
    digits = len(str(len((tasks.plan if tasks else plan).items)))
    boxes = ("[ ]", painted("[x]", GREEN, colour))
    margin = " " * (digits + len(" [ ] "))
    room = columns - len(margin)
    twig_room = room - len("├─ ")
    heading, above = None, None
    for item in plan.items:
        if item.heading != heading:
            heading = item.heading
            lines += ["", painted(_fitted(heading, columns), BOLD, colour)] if heading else [""]
        if tasks:
            if item.group and item.group != (above and above.group):
                group = _fitted(tasks.plan.items[item.group - 1].text, room)
                lines.append(painted(f"{item.group:>{digits}}     {group}", DIM, colour))
            headline, twigs = _task_row(tasks, item, above, room)
        else:
            headline, twigs = _headline(item, room, colour), _twigs(item, twig_room)
        lines.append(f"{str(item.index).rjust(digits)} {boxes[item.done]} {headline}")
        if twigs:
            last = twigs.pop()
            for twig in twigs:
                lines.append(f"{margin}├─ {twig}")
            lines.append(f"{margin}└─ {last}")
        above = item
    if tasks and tasks.outside:
        lines += ["", painted("In no task, and left to you", BOLD, colour)]
        lines += [
            f"{b.index:>{digits}} {boxes[b.done]} {_fitted(b.text, room)}" for b in tasks.outside
        ]
    return "\n".join(lines)
