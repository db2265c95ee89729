"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

from leopold_hooks.parsing.shell.syntax import Opaque, Part, Text, Word

_MAX_WORDS = 256
_MAX_LENGTH = 1024
_Atoms = list[str | Part]  # a string is one unquoted character


def expand_braces(word: Word) -> list[Word]:
    """A word that would become too many is one unknown word."""
    atoms: _Atoms = []
    for part in word:
        atoms += part.text if isinstance(part, Text) and not part.is_quoted else [part]
    if "," not in atoms and "." not in atoms:
        return [word]
    done: list[_Atoms] = []
    pending = [atoms]
    while pending:
        if len(done) + len(pending) > _MAX_WORDS or len(atoms) > _MAX_LENGTH:
            return [[Opaque(word)]]
        current = pending.pop()
        if choices := _first_choices(current):
            pending += reversed(choices)
        else:
            done.append(current)
    return [_word(atoms) for atoms in done]


def _first_choices(atoms: _Atoms) -> list[_Atoms]:
    groups: list[list[int]] = []  # for each open brace, where it and its commas are
    found: tuple[int, int, list[_Atoms]] | None = None
    for at, atom in enumerate(atoms):
        if atom == "{":
            groups.append([at])
        elif atom == "," and groups:
            groups[-1].append(at)
        elif atom == "}" and groups:
            marks = groups.pop()
            if found is None or marks[0] < found[0]:
                ends = [*marks[1:], at]
                inside = [atoms[start + 1 : end] for start, end in zip(marks, ends, strict=True)]
                if choices := inside if len(inside) > 1 else _sequence(inside[0]):
                    found = marks[0], at, choices
    if found is None:
        return []
    return [atoms[: found[0]] + choice + atoms[found[1] + 1 :] for choice in found[2]]


def _sequence(atoms: _Atoms) -> list[_Atoms]:
    text = "".join(atom if isinstance(atom, str) else "?" for atom in atoms)
    first, _, last = text.partition("..")
    if not (first.isdecimal() and last.isdecimal()):
        return []
    step = 1 if int(first) <= int(last) else -1
    numbers = range(int(first), int(last) + step, step)[: _MAX_WORDS + 1]
    return [list(str(number)) for number in numbers]


def _word(atoms: _Atoms) -> Word:
    word: Word = []
    for atom in atoms:
        if not isinstance(atom, str):
            word.append(atom)
        elif word and isinstance(word[-1], Text) and not word[-1].is_quoted:
            word[-1] = Text(word[-1].text + atom, False)
        else:
            word.append(Text(atom, False))
    return word
