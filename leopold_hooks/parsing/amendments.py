"""Reads the `leopold-amend` block, in which a feedback item proposes changes to the plan."""

import re
from dataclasses import dataclass

from leopold_hooks.parsing.plan.markers import AFTER, BULLET, NUMBER
from leopold_hooks.parsing.replies import block_lines
from leopold_hooks.parsing.work_line import flattened

AMEND_BLOCK = "leopold-amend"
_NOTHING = ("", "none", "n/a", "nothing", "-")
_OPS = {
    **dict.fromkeys(("add", "append", "new"), "add"),
    **dict.fromkeys(("delete", "remove", "drop"), "delete"),
    **dict.fromkeys(("edit", "rewrite", "replace", "reword", "update", "change"), "edit"),
    **dict.fromkeys(("modify", "amend", "reopen", "uncheck", "untick"), "edit"),
    **{verb: verb for verb in ("guardrails", "insert", "move", "route", "set", "signal")},
}
_VERB = re.compile(rf"(?:{BULLET})?\**([A-Za-z]++)\**(?:\s*+:\**|\s|$)\s*+(.*)")
_AFTER = re.compile(rf"{AFTER}\s*+:?\s*+", re.IGNORECASE)
_TARGET = re.compile(rf"(?:item\s++)?#?({NUMBER})", re.IGNORECASE)


@dataclass(frozen=True)
class Amendment:
    line: str
    op: str = ""  # empty if the line starts with no verb
    text: str = ""
    after: tuple[int, ...] = ()
    target: int = 0  # the item that any verb but `add` is aimed at


def _amendment(line: str) -> Amendment:
    found = _VERB.match(line)
    if found is None:
        return Amendment(line)
    verb, text = found.groups()
    op = _OPS.get(verb.lower(), verb.lower() if verb.isupper() else "")
    if op != "add":
        target = _TARGET.match(text)
        return Amendment(line, op, text, target=int(target[1]) if target else 0)
    if after := _AFTER.match(text):
        return Amendment(
            line, op, text[after.end() :], tuple(map(int, re.findall(NUMBER, after[1])))
        )
    return Amendment(line, op, text)


def _says_nothing(text: str) -> bool:
    return text.strip("-*(). ").lower() in _NOTHING


def read_amendments(reply: str) -> list[Amendment]:
    lines = map(flattened, block_lines(reply, AMEND_BLOCK) or [])
    amendments = (_amendment(line) for line in lines if not _says_nothing(line))
    return [each for each in amendments if not (each.text and _says_nothing(each.text))]
