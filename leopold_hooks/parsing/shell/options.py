"""Splits arguments into options and operands, as getopt and git do.

A spec lists options between blanks. `f,force` has two spellings and is known by the last;
`m,message=` takes a value; `gpg-sign?` takes one only when it is attached.
"""


class Options:
    def __init__(self, spec: str, words: list[str], *, in_order: bool = False) -> None:
        """With `in_order`, the options end at the first operand."""
        self.values: dict[str, list[str]] = {}
        self.operands: list[str] = []
        #: How many operands come before `--`, if there is one.
        self.dashes: int | None = None
        self._known: dict[str, tuple[str, str]] = {}
        for entry in spec.split():
            spellings = entry.rstrip("=?").split(",")
            self._known |= dict.fromkeys(spellings, (spellings[-1], entry[-1]))
        self._rest = words[::-1]
        while self._rest and self.dashes is None and not (in_order and self.operands):
            self._read(self._rest.pop())
        self.operands += reversed(self._rest)

    def has(self, *names: str) -> bool:
        return any(name in self.values for name in names)

    def value(self, *names: str) -> str:
        """The last value of the first of these options that was given."""
        return next((self.values[name][-1] for name in names if name in self.values), "")

    def operand(self, index: int, default: str = "") -> str:
        return self.operands[index] if index < len(self.operands) else default

    def _read(self, word: str) -> None:
        if word in ("--", "--end-of-options"):
            self.dashes = len(self.operands)
        elif word.startswith("--"):
            self._read_long(*word[2:].partition("="))
        elif word.startswith("-") and word != "-":
            self._read_bundle(word)
        else:
            self.operands.append(word)

    def _read_long(self, written: str, equals: str, value: str) -> None:
        spelling = self._unabbreviated(written)
        name, takes = self._known.get(spelling, (spelling, ""))
        self._add(name, self._take() if takes == "=" and not equals else value)

    def _unabbreviated(self, written: str) -> str:
        long = [spelling for spelling in self._known if len(spelling) > 1]
        long += [_opposite(spelling) for spelling in long]
        if written in long:
            return written
        return next((spelling for spelling in long if spelling.startswith(written)), written)

    def _read_bundle(self, word: str) -> None:
        for after, letter in enumerate(word[1:], 2):
            name, takes = self._known.get(letter, (letter, ""))
            if takes in ("=", "?"):
                self._add(name, word[after:] or (self._take() if takes == "=" else ""))
                return
            self._add(name, "")

    def _take(self) -> str:
        return self._rest.pop() if self._rest else ""

    def _add(self, name: str, value: str) -> None:
        self.values.pop(_opposite(name), None)
        self.values.setdefault(name, []).append(value)


def _opposite(name: str) -> str:
    return name[3:] if name.startswith("no-") else f"no-{name}"
