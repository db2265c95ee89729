"""Finds a program's rows in `programs.txt`, whose head explains them. No other row is parsed."""

import os

_PATH = os.path.join(os.path.dirname(__file__), "programs.txt")


class Row:
    def __init__(self, heading: str, lines: list[str]) -> None:
        #: The built-in rule's name, and what it says that the command does.
        self.rule, _, self.effect = heading[1:].partition("] ")
        self.fields: dict[str, list[str]] = {}
        for line in lines:
            name, _, text = line.strip().partition(": ")
            self.fields.setdefault(name, []).extend(text.split(", "))

    def patterns(self, name: str) -> list[list[str]]:
        return [pattern.split() for pattern in self.fields.get(name, ())]

    def words(self, name: str) -> list[str]:
        return [word for pattern in self.patterns(name) for word in pattern]


class Table:
    def __init__(self) -> None:
        with open(_PATH, "rb") as file:
            self._lines = file.read().decode().split("\n")
        self._found: dict[str, list[Row]] = {}

    def rows(self, program: str) -> list[Row]:
        if program not in self._found:
            self._found[program] = [
                self._row(number)
                for number, line in enumerate(self._lines)
                if program in line and line[:1] not in " #[" and program in line.split()
            ]
        return self._found[program]

    def rows_by_ending(self, program: str) -> list[Row]:
        """Those such as `*ctl`, for a program that has none of its own."""
        endings = (line.split() for line in self._lines if line.startswith("*"))
        names = [name for each in endings for name in each if program.endswith(name[1:])]
        return self.rows(names[0]) if names else []

    def _row(self, number: int) -> Row:
        heading = next(line for line in self._lines[number::-1] if line.startswith("["))
        end = number + 1
        while self._lines[end].startswith(" "):
            end += 1
        return Row(heading, self._lines[number + 1 : end])
