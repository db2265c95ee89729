"""Tells the person what happens. Text from plans and agents is never read as markup."""

from typing import Protocol, Self

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from leopold_hooks.parsing.text import one_line, split_lines
from leopold_hooks.store.logged import masked


class Progress(Protocol):
    def say(self, line: str, style: str = "") -> None:
        """A line that stays."""

    def show(self, task: str, doing: str | None) -> None:
        """What a task is busy with, or None when it is over."""


class Transcript:
    """Keeps the lines, for a hook, whose stdout belongs to the client."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def say(self, line: str, style: str = "") -> None:
        self.lines.append(_printable(line))

    def show(self, task: str, doing: str | None) -> None:
        pass


def _printable(line: str) -> str:
    return " " * (len(line) - len(line.lstrip(" "))) + one_line(masked(line))


class Terminal:
    """Prints the lines and, on a terminal, a spinner for each task below them."""

    def __init__(self, *, stderr: bool = False) -> None:
        self._console = Console(highlight=False, soft_wrap=True, stderr=stderr)
        self._spinners: dict[str, Spinner] = {}
        self._live = Live(console=self._console, transient=True, get_renderable=self._render)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, line: str, style: str = "") -> None:
        try:
            self._console.print(Text(_printable(line), style))
        except (OSError, SystemExit):
            # A closed terminal or pipe must not keep a run from ending in good order.
            self._console.quiet = True

    def show(self, task: str, doing: str | None) -> None:
        if doing is None:
            self._spinners.pop(task, None)
        else:
            text = Text(one_line(f"{task}: {doing}", self._console.width - 3))
            self._spinners.setdefault(task, Spinner("dots")).update(text=text)

    def _render(self) -> Group:
        return Group(*list(self._spinners.values()))


def quoted_lines(text: str, margin: str = "  ") -> list[str]:
    """An agent's text with its layout, and with nothing that could steer a terminal."""
    lines = (line.expandtabs(4) for line in split_lines(text.strip("\n")))
    return [margin + " " * (len(line) - len(line.lstrip(" "))) + one_line(line) for line in lines]
