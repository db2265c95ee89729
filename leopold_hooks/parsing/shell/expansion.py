"""Turns parsed words into arguments. Globs are left as they were written."""

import os

from leopold_hooks.parsing.shell.command import UNKNOWN, Scope
from leopold_hooks.parsing.shell.syntax import (
    MAX_CHARACTERS,
    MAX_WORDS,
    Assignment,
    Opaque,
    Parameter,
    Part,
    ShellLimitError,
    Substitution,
    Text,
    Word,
)

_MAX_EXPANDED = 4 * MAX_CHARACTERS
_MAX_FIELDS = 4 * MAX_WORDS


class Expander:
    """The walker adds how to run commands, which expansion needs for `$(...)`."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._characters = self._fields = 0

    def substitute(self, substitution: Substitution) -> str:
        raise NotImplementedError

    def spend(self, texts: list[str]) -> list[str]:
        """Loops and doubled variables can make a short line expand without bound."""
        self._characters += sum(map(len, texts))
        self._fields += len(texts)
        if self._characters > _MAX_EXPANDED:
            raise ShellLimitError(_MAX_EXPANDED, "characters after expansion")
        if self._fields > _MAX_FIELDS:
            raise ShellLimitError(_MAX_FIELDS, "words after expansion")
        return texts

    def text(self, word: Word) -> str:
        """One string, as for an assignment or a heredoc."""
        texts = []
        for part in self._home(word):
            texts += (
                [part.text]
                if isinstance(part, Text)
                else self.spend([" ".join(self._values(part))])
            )
        return self.spend(["".join(texts)])[0]

    def fields(self, words: list[Word]) -> list[str]:
        fields = []
        for word in words:
            choices = [word]
            if any(type(part) is Text and not part.is_quoted and "{" in part.text for part in word):
                from leopold_hooks.parsing.shell.braces import expand_braces

                choices = expand_braces(word)
            for choice in choices:
                fields += self.spend(self._split(self._home(choice)))
        return fields

    def assign(self, assignment: Assignment, *, exports: bool = False) -> None:
        before = (self.scope.get(assignment.name) or []) if assignment.appends else []
        if assignment.is_array:
            values = before + self.fields(assignment.values)
        else:
            values = ["".join(before[:1]) + self.text(assignment.values[0])]
        self.scope.set(assignment.name, self.spend(values), exports=exports)

    def _home(self, word: Word) -> Word:
        first = word[0] if word else None
        if not isinstance(first, Text) or first.is_quoted:
            return word
        if first.text.startswith("~/") or (first.text == "~" and len(word) == 1):
            return [Parameter("HOME", True), Text(first.text[1:], False), *word[1:]]
        if first.text.startswith("~") and ("/" in first.text or len(word) == 1):  # `~user`
            return [Text(os.path.expanduser(first.text), False), *word[1:]]
        return word

    def _split(self, word: Word) -> list[str]:
        fields: list[list[str]] = [[]]  # the pieces of each; one with no piece is no field
        for part in word:
            is_whole = isinstance(part, Text | Opaque) or part.is_quoted
            for number, value in enumerate(self.spend(self._values(part))):
                for count, piece in enumerate([value] if is_whole else self._pieces(value)):
                    if number or count:
                        fields.append([])
                    if piece or is_whole:
                        fields[-1].append(piece)
        return ["".join(pieces) for pieces in fields if pieces]

    def _pieces(self, value: str) -> list[str]:
        separators = "".join(self.scope.get("IFS") or [" \t\n"]).replace(UNKNOWN, "")
        if not separators:
            return [value]
        return value.translate(dict.fromkeys(map(ord, separators), separators[0])).split(
            separators[0]
        )

    def _values(self, part: Part) -> list[str]:
        if isinstance(part, Text):
            return [part.text]
        if isinstance(part, Substitution):
            return [self.substitute(part)]
        if isinstance(part, Parameter):
            return self._parameter(part)
        self.text(part.word)
        return [UNKNOWN]

    def _parameter(self, parameter: Parameter) -> list[str]:
        values = self.scope.get(parameter.name)
        selector = parameter.name if parameter.name in ("@", "*") else parameter.index or "0"
        if values and selector.isdigit():
            values = values[int(selector) :][:1] or ([UNKNOWN] if UNKNOWN in values else [])
        elif values and selector != "@":
            values = [" ".join(values) if selector == "*" else UNKNOWN]
        if parameter.operator:
            values = self._operate(parameter, values)
        if values is None:
            return [UNKNOWN]
        return values if values or selector == "@" else [""]

    def _operate(self, parameter: Parameter, values: list[str] | None) -> list[str] | None:
        operator, argument = parameter.operator, self.text(parameter.argument)
        is_set = bool(values and (any(values) or not operator.startswith(":")))
        if operator in (":-", "-", ":=", "="):
            if "=" in operator and not is_set:
                self.scope.set(parameter.name, [argument])
            return values if is_set else [argument]
        if operator in (":+", "+"):
            return [argument] if is_set else []
        if values is None or operator in (":?", "?"):
            return values
        from leopold_hooks.parsing.shell.transforms import transform

        is_slice_of_list = operator == ":" and "@" in (parameter.name, parameter.index)
        return None if is_slice_of_list else [transform(v, operator, argument) for v in values]
