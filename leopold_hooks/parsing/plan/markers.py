"""The markers of one item: its kind, `(after:)`, `@on`, `@emit`, `@needs` and the others."""

from __future__ import annotations

import re

from leopold_hooks.parsing.plan.inline import first_code_span, masked, without_comments
from leopold_hooks.parsing.plan.model import KINDS, OUTCOMES, Item, Line, Route
from leopold_hooks.parsing.signals import split_signal

BULLET = r"(?:[-*+]|[0-9]{1,9}[.)])\s++"
NUMBER = r"[0-9]{1,9}+"
AFTER = rf"\(\s*+(?:after|deps)\s*+:\s*+({NUMBER}(?:[\s,]++{NUMBER})*+)[\s,]*+\)"
MARKER = re.compile(r"@(?<!\S@)(on|emit|needs|scenario|allow)(?::|(?!\S))", re.IGNORECASE)
TARGET = re.compile(rf"(?:->|=>|→|[–—]>)\s*+#?({NUMBER})[.,;]?\s*+$")

_KIND = rf"@(?:node:?\s++)?(?a:({'|'.join(KINDS)}))(?::|(?!\S))"
_LEAD = re.compile(rf"(?:{AFTER}|{_KIND})\s*+", re.IGNORECASE)
_LABEL = re.compile(r"([^\W\d_][\w./\u0300-\u036f-]*+)(:?)(?:\s++|$)")
_SUB_BULLET = re.compile(BULLET)

Test = tuple[str, str, str]


def is_marker_line(text: str) -> bool:
    """Whether it holds markers beyond doubt. `@human reviewers sign it` could be a sentence."""
    if MARKER.match(text):
        return True
    lead = _LEAD.match(text)
    if lead is None:
        return False
    rest = text[lead.end() :]
    return bool(lead[1] or not rest or rest[0] in "@(`" or _LABEL.fullmatch(rest))


def marker_in_command(item: Item) -> str | None:
    """A marker that the shell would get as words: `make @on fail -> 3` writes a file named 3."""
    if not item.command_is_bare or "@" not in item.command:
        return None
    unquoted = re.sub(r"""'[^']*+'|"[^"]*+\"""", "''", item.command)
    found = MARKER.search(unquoted)
    return found[0] if found else None


def read_test(when: str) -> Test:
    key, equals, value = when.partition("=")
    if not equals:
        return ("", "", when.lower()) if when.lower() in OUTCOMES else (when, "=", "true")
    op = "!=" if key.endswith("!") else "="
    key, value = split_signal(f"{key.removesuffix('!')}={value.removeprefix('=')}")
    return key, op, value


def _dedented(lines: list[str]) -> str:
    lines = [line.expandtabs(4) if line.lstrip(" ")[:1] == "\t" else line for line in lines]
    margin = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return "\n".join(line[margin:] for line in lines).strip("\n")


class _ItemReader:
    """Reads any item, however it is written."""

    def __init__(self, item: Item, code_lines: set[int]) -> None:
        self.item = item
        self.code_lines = code_lines
        self.after: list[tuple[int, tuple[int, ...]]] = []
        self.routes: list[Route] = []
        self.emits: list[tuple[int, str, str]] = []
        self.needs: list[Line] = []
        self.scenarios: list[list[str]] = []
        self.allows: list[str] = []

    def read(self) -> None:
        item = self.item
        # The last kind wins and decides what the other lines mean, so all leads come first.
        rests = {item.line: self._read_lead(item.line, item.text.strip())}
        for number, line in item.below:
            if number not in self.code_lines:
                rests[number] = self._read_lead(number, self._unbulleted(line.strip()))
        if item.traits.is_command:
            self._read_command(rests)
        item.text = self._read_markers(item.line, rests[item.line])
        self._read_details(rests)
        self._store()

    @staticmethod
    def _unbulleted(text: str) -> str:
        bullet = _SUB_BULLET.match(text)
        return text[bullet.end() :] if bullet and is_marker_line(text[bullet.end() :]) else text

    def _read_lead(self, number: int, text: str) -> str:
        """Take the kinds and `(after:)` off the start of a line."""
        if text.startswith("<!--"):
            text = without_comments(text)
        position = 0
        while lead := _LEAD.match(text, position):
            position = lead.end()
            if lead[1]:
                self.after.append((number, tuple(map(int, lead[1].replace(",", " ").split()))))
            else:
                self.item.kind, self.item.kind_line = lead[2].lower(), number
                position = self._read_label(number, text, position)
        return text[position:]

    def _read_label(self, number: int, text: str, position: int) -> int:
        label = _LABEL.match(text, position)
        if label is None:
            return position
        if not label[2]:
            end = label.end()
            is_last = end == len(text) or MARKER.match(text, end) or text.startswith("<!--", end)
            is_the_text = is_last and number == self.item.line
            if self.item.traits.is_command or is_the_text or not label[1].islower():
                return position
        self.item.label = label[1]
        return label.end()

    def _read_command(self, rests: dict[int, str]) -> None:
        item, own = self.item, without_comments(rests[self.item.kind_line])
        number = item.command_line = item.kind_line if own and not MARKER.match(own) else item.line
        text = rests[number] = self._unwrapped(number, rests)
        span = first_code_span(text)
        item.command_is_bare = span is None
        if span is None and text.endswith("-->") and " <!--" in text:
            text = text.rpartition(" <!--")[0].rstrip()
        item.command = text if span is None else span

    @staticmethod
    def _unwrapped(number: int, rests: dict[int, str]) -> str:
        """A command goes on in the next line behind a backslash, or inside open backticks."""
        parts = [rests[number]]
        in_backticks = "`" in masked(parts[0])
        while (following := rests.get(number + len(parts))) and not MARKER.match(following):
            if not in_backticks and not parts[-1].endswith("\\"):
                break
            rests[number + len(parts)] = ""
            parts[-1] = parts[-1].removesuffix("\\").rstrip()
            parts.append(following)
            in_backticks = in_backticks and "`" not in following
        return " ".join(parts)

    def _read_markers(self, number: int, text: str) -> str:
        """Each marker reaches to the next one. Returns the text in front of the first."""
        if number == self.item.command_line and self.item.command_is_bare:
            return self.item.command
        text = without_comments(text)
        markers = list(MARKER.finditer(masked(text))) if "@" in text else []
        edges = [*(marker.start() for marker in markers), len(text)]
        for marker, end in zip(markers, edges[1:], strict=True):
            self._read_marker(number, marker[1].lower(), text[marker.end() : end].strip())
        return text[: edges[0]].rstrip()

    def _read_marker(self, number: int, word: str, argument: str) -> None:
        if word == "on":
            target = TARGET.search(argument)
            when = argument[: target.start()].rstrip("- \t") if target else argument
            self.routes.append(
                Route(when, int(target[1]) if target else 0, number, read_test(when))
            )
        elif word == "emit":
            for signal in re.split(r",(?=\s*+[A-Za-z][\w.-]*+=)", argument):
                self.emits.append((number, *split_signal(signal)))
        elif word == "needs":
            joined = "=".join(part.strip() for part in argument.split("="))
            self.needs.extend((number, need) for need in joined.replace(",", " ").split())
        elif word == "allow":
            quoted = first_code_span(argument) if argument.startswith("`") else None
            self.allows.append(quoted or argument)
        elif argument:
            self.scenarios.append([argument])

    def _read_details(self, rests: dict[int, str]) -> None:
        details, prose = [], []
        scenario_indent = None
        for number, line in self.item.below:
            if number in self.code_lines:
                details.append(line.rstrip())
                continue
            blanks = line[: len(line) - len(line.lstrip())]
            known = len(self.scenarios)
            text = self._read_markers(number, rests[number])
            if len(self.scenarios) > known:
                scenario_indent = len(blanks)
            elif text and scenario_indent is not None and len(blanks) > scenario_indent:
                self.scenarios[-1].append(text)
                continue
            else:
                scenario_indent = None
            if text and not (number == self.item.command_line and self.item.command_is_bare):
                details.append(blanks + text)
                prose.append((number, text))
        self.item.details, self.item.prose = _dedented(details), tuple(prose)

    def _store(self) -> None:
        item = self.item
        item.after = item.earlier_ones([number for _, numbers in self.after for number in numbers])
        item.after_written = tuple(self.after)
        item.routes = tuple(self.routes)
        item.emits = tuple((key, value) for _, key, value in self.emits)
        item.emit_lines = tuple(number for number, _, _ in self.emits)
        item.needs = tuple(dict.fromkeys(need.partition("=")[0] for _, need in self.needs))
        item.needs_written = tuple(self.needs)
        item.scenarios = tuple(" ".join(parts) for parts in self.scenarios)
        item.allows = tuple(filter(None, self.allows))


def read_markers(item: Item, code_lines: set[int]) -> None:
    """Fill in the item from its markers, and take them out of its text."""
    _ItemReader(item, code_lines).read()
