"""Reads `cases/shell.txt`: `§N` marks a command of N words, and `!!` a line that bash rejects."""

import re
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parents[1] / "cases"
_MARK = re.compile(r"§(\d)")


@dataclass(frozen=True)
class ShellCase:
    line: str
    is_valid: bool
    word_counts: list[int]


def shell_cases():
    rows = (CASES / "shell.txt").read_text().splitlines()
    return [
        ShellCase(
            _MARK.sub("", row).removeprefix("!!").replace("⏎", "\n").replace("⇥", "\t"),
            not row.startswith("!!"),
            [int(count) for count in _MARK.findall(row)],
        )
        for row in rows
        if not row.startswith("# ")
    ]
