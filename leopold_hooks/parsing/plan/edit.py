"""Changes to a plan's text. Each keeps every other byte as it was."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from leopold_hooks.errors import LeopoldError
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.text import split_lines

_LINE_END = re.compile(r"(\r\n|\r|\n)")


def mark_offset(text: str, item: Item) -> int:
    """Where the character inside the item's box is. `item` must come from this very text."""
    line_and_rest = _LINE_END.split(text, item.line - 1)[-1] if item.line > 1 else text
    return len(text) - len(line_and_rest) + line_and_rest.index("[") + 1


def set_done(text: str, item: Item, done: bool) -> str:
    if item.done == done:
        return text
    offset = mark_offset(text, item)
    return text[:offset] + ("x" if done else " ") + text[offset + 1 :]


def append_item(text: str, item_text: str) -> str:
    """Add one open item at the end, where no index moves. Further lines go under it, indented."""
    found = _LINE_END.search(text)
    end = found[0] if found else "\n"
    first, *others = split_lines(item_text.strip())
    lines = [f"- [ ] {first}", *(f"      {line}".rstrip() for line in others)]
    gap = end if split_lines(text)[-1] else ""
    longer = text + gap + end.join(lines) + end
    if len(parse_plan(longer).items) != len(parse_plan(text).items) + 1:
        raise LeopoldError(
            "Cannot add the item: it holds a checkbox of its own, or the plan ends inside a code"
            " fence or a comment. Edit the plan by hand."
        )
    return longer


def record_keys(identities: Iterable[str]) -> list[str]:
    """A short key for each text. Equal texts are told apart by their order."""
    seen: Counter[str] = Counter()
    keys = []
    for identity in identities:
        seen[identity] += 1
        keys.append(f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}-{seen[identity]}")
    return keys


def item_keys(plan: Plan) -> list[str]:
    """What records know each item by. Ticks, renumbering and spacing do not change it."""
    return record_keys(f"{item.kind}\n{item.label}\n{wording(item)}" for item in plan.items)
