"""Code fences as their author meant them, where Markdown reads them otherwise.

In Markdown a `bash` fence cannot open inside a `markdown` fence of the same length: its end closes
the outer one, and from there on code and text have changed places.
"""

from __future__ import annotations

from bisect import bisect_right

from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.plan.outline import CHECKBOX, FENCE


def _meant_fences(plan: Plan) -> dict[range, bool] | None:
    """The lines of each outer fence, and whether it holds another.

    Here a fence that names a language always opens one. None if they do not add up that way.
    """
    fences, marks, start, holds_another = {}, list[str](), 0, False
    for number, line in enumerate(plan.lines, 1):
        text = line.strip()
        fence = FENCE.match(text)
        if fence is None or (marks and not fence[1].startswith(marks[-1])):
            continue
        if not marks or text != fence[1]:
            start, holds_another = (start, True) if marks else (number, False)
            marks.append(fence[1])
            continue
        marks.pop()
        if not marks:
            fences[range(start, number + 1)] = holds_another
    return None if marks else fences


def meant_as_code(plan: Plan) -> set[int]:
    fences = _meant_fences(plan) if plan.has_nested_fence else None
    return plan.code_lines if fences is None else {line for fence in fences for line in fence}


def hidden_boxes(plan: Plan) -> dict[int, list[int]]:
    """The lines of the boxes that are code only by such a slip, by the line of the outer fence."""
    fences = _meant_fences(plan) if plan.has_nested_fence else None
    if not fences:
        return {}
    starts = [fence.start for fence, holds_another in fences.items() if holds_another]
    hidden: dict[int, list[int]] = {}
    for number in sorted(plan.code_lines - meant_as_code(plan)):
        position = bisect_right(starts, number)
        if position and CHECKBOX.match(plan.lines[number - 1]):
            hidden.setdefault(starts[position - 1], []).append(number)
    return hidden
