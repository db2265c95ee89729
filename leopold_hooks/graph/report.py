"""All findings on one plan, and their text form."""

from __future__ import annotations

from leopold_hooks.graph.finding import Finding
from leopold_hooks.parsing.text import one_line

RED, GREEN, YELLOW, CYAN, BOLD, DIM = "31", "32", "33", "36", "1", "2"


class Report:
    def __init__(self, diagnostics: list[Finding], warnings: list[Finding]) -> None:
        self.diagnostics = diagnostics
        self.warnings = warnings


def painted(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def format_findings(path: str, report: Report, colour: bool = False) -> str:
    """Two lines for each finding, the first in the form that editors can jump to."""
    name = one_line(path)
    levels = (("error", RED, report.diagnostics), ("warning", YELLOW, report.warnings))
    return "\n".join(
        f"{name}:{finding.line}: {painted(f'{level}[{finding.code}]', style, colour)}:"
        f" {finding.message}\n  fix: {finding.fix}"
        for level, style, findings in levels
        for finding in findings
    )
