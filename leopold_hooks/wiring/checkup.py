"""One line of what `doctor` finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    level: Literal["ok", "note", "fault"]
    text: str
    fix: str = ""


def ok(text: str) -> Check:
    return Check("ok", text)


def note(text: str, fix: str = "") -> Check:
    """Worth knowing, but it may well be what the person chose."""
    return Check("note", text, fix)


def fault(text: str, fix: str = "") -> Check:
    """Leave out `fix` only if the text holds it."""
    return Check("fault", text, fix)


RUN_INIT = "Run `leopold init`."
