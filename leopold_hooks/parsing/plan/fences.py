"""Code fences as their author meant them, where Markdown reads them otherwise.

In Markdown a `bash` fence cannot open inside a `markdown` fence of the same length: its end closes
the outer one, and from there on code and text have changed places.
"""

from __future__ import annotations

from leopold_hooks.parsing.plan.model import Plan
from leopold_hooks.parsing.plan.outline import CHECKBOX, FENCE


def meant_as_code(plan: Plan) -> set[int]:
    """The lines inside fences, if a fence that names a language always opens one."""
    if not plan.has_nested_fence:
        return plan.code_lines
    code: set[int] = set()
    marks: list[str] = []
    for number, line in enumerate(plan.lines, 1):
        text = line.strip()
        fence = FENCE.match(text)
        if fence or marks:
            code.add(number)
        if fence is None or (marks and not fence[1].startswith(marks[-1])):
            continue
        if marks and text == fence[1]:
            marks.pop()
        else:
            marks.append(fence[1])
    return plan.code_lines if marks else code


def hidden_boxes(plan: Plan) -> list[int]:
    """The lines of the checkboxes that are code only because a fence is nested in another."""
    if not plan.has_nested_fence:
        return []
    hidden = sorted(plan.code_lines - meant_as_code(plan))
    return [number for number in hidden if CHECKBOX.match(plan.lines[number - 1])]
