"""`DECISIONS.md`: each choice made in the person's absence, and how to take it back."""

import re
from collections.abc import Mapping
from pathlib import Path

from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.files import exclusive
from leopold_hooks.store.journal import timestamp
from leopold_hooks.store.project import Project

DECISIONS = "DECISIONS.md"
_LABEL_WIDTH = 13


def _inert(text: str) -> str:
    """An agent's words can neither start a block of their own nor hide the ones below."""
    return one_line(text).replace("<!--", r"<\!--")


def log_decision(project: Project, title: str, fields: Mapping[str, str], turn: int = 0) -> None:
    """Append a block with one `Label: text` line for each field."""
    with exclusive(project), Path(project.path(DECISIONS)).open("ab+") as file:
        file.seek(0)
        earlier = file.read()
        visible = re.sub(rb"(?s)<!--.*?-->", b"", earlier)
        number = 1 + max(map(int, re.findall(rb"(?m)^## D(\d+) ", visible)), default=0)
        lines = [
            "" if earlier else "# Decisions\n",
            f"## D{number} — {_inert(title)}   (turn {turn}, {timestamp()})",
            *(f"{label + ':':<{_LABEL_WIDTH}}{_inert(text)}" for label, text in fields.items()),
        ]
        file.write("\n".join([*lines, ""]).encode(errors="replace"))
