"""The Markdown of a plan: which lines are items, and which item owns each other line."""

from __future__ import annotations

import re

from leopold_hooks.parsing.plan.inline import masked, without_comments
from leopold_hooks.parsing.plan.markers import BULLET, is_marker_line
from leopold_hooks.parsing.plan.model import Heading, Item, Plan

# `[x](url)` is a link, and a `*` behind the box is how some tools mark optional work.
CHECKBOX = re.compile(
    rf"(\s*+)(?:{BULLET})++\[([ xX])\](?!\((?!(?i:after|deps):))(?:\\?\*(?!\S))?\s*+(.*)"
)
# What follows a box that is only being explained: `- [~] means started`.
LEGEND = r"[*_\s]*+(?:=|(?:means|marks|indicates|denotes)\s)"
_LIST_ENTRY = re.compile(BULLET)
FENCE = re.compile(rf"(?:{BULLET})*+(`{{3,}}+(?!.*`)|~{{3,}})")
_HEADING = re.compile(r"#{1,6}(?:\s|$)")
_RULE = re.compile(r"(?:[-*_=] *+){3,}+$")
_EMPTY_COMMENT = "<!---->"
_NESTING = 2  # the least indentation that puts one list entry inside another
_TAB = 4


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(_TAB))


class _Outline:
    def __init__(self, lines: list[str]) -> None:
        self.plan = Plan(lines)
        self.lines = lines
        self.heading = ""
        self.open: list[tuple[int, Item]] = []  # with their indentation, outermost first
        self.paragraph_end = -1  # the last line that the next one can continue
        self.entry_indent: int | None = None  # of the list entry that we are in, box or not

    def read(self) -> Plan:
        items, open_items, is_checkbox = self.plan.items, self.open, CHECKBOX.match
        hidden_until = 0
        for number, line in enumerate(self.lines, 1):
            if number <= hidden_until or not line:
                continue
            if "<!--" in line:
                line = self._cut_long_comment(number, line)
            if box := is_checkbox(line):
                blanks, mark, text = box.groups()
                indent = self.entry_indent = len(blanks.expandtabs(_TAB)) if blanks else 0
                while open_items and open_items[-1][0] > indent - _NESTING:
                    open_items.pop()
                parent = open_items[-1][1].index if open_items else 0
                item = Item(len(items) + 1, number, mark != " ", text, self.heading, parent)
                items.append(item)
                open_items.append((indent, item))
            elif open_items and self.paragraph_end == number - 1 and line.lstrip()[:1] == "@":
                open_items[-1][1].below.append((number, line))
            else:
                hidden_until = self._read_other(number, line)
                continue
            self.paragraph_end = number
        return self.plan

    def _read_other(self, number: int, line: str) -> int:
        """Returns the last line that it has dealt with."""
        text, indent = without_comments(line.strip()), indent_of(line)
        if not text:
            if line.strip() and self.paragraph_end == number - 1:
                self.paragraph_end = number
            return number
        if fence := FENCE.match(text):
            return self._read_fence(number, indent, fence)
        if _HEADING.match(text) or _RULE.match(text):
            self._read_divider(number, indent, text)
            return number
        if _LIST_ENTRY.match(text):
            self._close(indent - _NESTING + 1)
            self.entry_indent = indent
        elif self.paragraph_end != number - 1 or text[0] in ">|":
            # A marker that lost its indentation still belongs to the item above.
            self._close(max(indent, 1) if is_marker_line(text) else indent)
        owner = self.open[-1][1].below if self.open else self.plan.loose
        owner.append((number, line))
        self.paragraph_end = number
        return number

    def _close(self, indent: int) -> None:
        """End every item that a line with this indentation is outside of."""
        while self.open and self.open[-1][0] >= indent:
            self.open.pop()
        if self.entry_indent is not None and self.entry_indent >= indent:
            self.entry_indent = self.open[-1][0] if self.open else None

    def _read_divider(self, number: int, indent: int, text: str) -> None:
        loose = self.plan.loose
        self._close(indent)
        if self.open:
            self.open[-1][1].below.append((number, self.lines[number - 1]))
        elif text[0] == "#":
            title = text.lstrip("#")
            self._add_heading(number, len(text) - len(title), title.strip())
            if self.heading[:1] == "[":  # it may have been meant as an item
                loose.append((number, text))
        elif loose and loose[-1][0] == number - 1 and not self._ends_front_matter():
            self._add_heading(
                number - 1, 1 if text[0] == "=" else 2, loose[-1][1].strip().lstrip("# ")
            )

    def _add_heading(self, number: int, level: int, text: str) -> None:
        headings = self.plan.headings
        headings.append(Heading(number, level, text, headings[-1] if headings else None))
        self.heading = text

    def _ends_front_matter(self) -> bool:
        return self.lines[0] == "---" and not self.plan.items and ":" in self.plan.loose[0][1]

    def _read_fence(self, number: int, indent: int, fence: re.Match[str]) -> int:
        self._close(indent)
        inside = indent if fence.start(1) else self.entry_indent
        last = self._fence_end(number, fence[1], indent + fence.start(1), inside)
        code = range(number, last + 1)
        self.plan.code_lines.update(code)
        if self.open:
            self.open[-1][1].below.extend((each, self.lines[each - 1]) for each in code)
        return last

    def _fence_end(self, start: int, mark: str, indent: int, entry_indent: int | None) -> int:
        for number in range(start + 1, len(self.lines) + 1):
            line = self.lines[number - 1]
            text = line.strip()
            if text.startswith(mark) and indent_of(line) < indent + _TAB:
                if not text.strip(mark[0]):
                    return number
                self.plan.has_nested_fence = True
            if entry_indent is None or not _LIST_ENTRY.match(text):
                continue
            if indent_of(line) < min(indent, entry_indent + _NESTING):
                return number - 1  # the list entry that held the fence has ended
        self._note_unclosed(start, mark)
        return len(self.lines)

    def _cut_long_comment(self, start: int, line: str) -> str:
        """Take out a comment that goes on below this line. What follows it keeps its column."""
        column = masked(line).find("<!--")
        if column < 0:
            return line
        is_block = not line[:column].strip()
        last = self._comment_end(start, is_block)
        if last is None and not is_block:
            return line
        if last is None:
            self._note_unclosed(start, "<!--")
            del self.lines[start:]
        else:
            comment, closer, rest = self.lines[last - 1].partition("-->")
            self.lines[start:last] = [_EMPTY_COMMENT] * (last - start)
            if rest.strip():
                self.lines[last - 1] = " " * len(comment + closer) + rest
        self.lines[start - 1] = line[:column] + _EMPTY_COMMENT
        return self.lines[start - 1]

    def _comment_end(self, start: int, is_block: bool) -> int | None:
        """A comment that starts behind text must end in the same paragraph."""
        for number in range(start + 1, len(self.lines) + 1):
            text = self.lines[number - 1].strip()
            if not is_block and (not text or _LIST_ENTRY.match(text) or "<!--" in text):
                break
            if "-->" in text:
                return number
        return None

    def _note_unclosed(self, start: int, mark: str) -> None:
        if any(map(CHECKBOX.match, self.lines[start:])):
            self.plan.unclosed = (start, mark)


def read_outline(lines: list[str]) -> Plan:
    """Each item's `text` still holds its markers."""
    return _Outline(lines).read()
