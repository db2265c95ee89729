"""Reads words as bash does: quoting, expansions and the bodies of heredocs."""

from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.syntax import (
    MAX_NESTING,
    MAX_WORDS,
    Node,
    Opaque,
    Parameter,
    Part,
    Redirect,
    ShellLimitError,
    ShellSyntaxError,
    Substitution,
    Text,
    Word,
)

WORD_ENDS = " \t\n;&|()<>"
NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_QUALIFIERS = NAME_CHARACTERS | frozenset("./@=*%^-+,:[]#")  # no quote, so none that runs code
_LONGEST_QUALIFIERS = 40
_LONG_HEREDOC = 50_000
_SPECIAL_PARAMETERS = frozenset("@*#?-$!0123456789")
_OPERATORS = (":-", ":=", ":+", ":?", "##", "%%", "//", ",,", "^^", *"-=+?#%/:")


class Scanner:
    """A position in a text. The parser adds the grammar, which words need for `$(...)`."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.words_read = 0
        self.open_substitutions = 0
        self.heredocs: list[tuple[Redirect, str, bool]] = []  # with delimiter and whether quoted

    def commands_until(self, *ends: str) -> Node:
        raise NotImplementedError

    def peek(self, count: int = 1) -> str:
        return self.text[self.at : self.at + count]

    def take(self, *choices: str) -> str:
        """Steps over the first of the choices that comes next, and returns it."""
        if self.text.startswith(choices, self.at):
            for choice in choices:
                if self.text.startswith(choice, self.at):
                    self.at += len(choice)
                    return choice
        return ""

    def take_name(self) -> str:
        text, start, at = self.text, self.at, self.at
        while text[at : at + 1] in NAME_CHARACTERS:
            at += 1
        self.at = at
        return text[start:at]

    def take_until(self, stops: str) -> str:
        text, start, end = self.text, self.at, len(self.text)
        at = start
        while at < end and text[at] not in stops:
            at += 1
        self.at = at
        return text[start:at]

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.error(f"`{mark}`")

    def error(self, expected: str) -> ShellSyntaxError:
        line = self.text.count("\n", 0, self.at) + 1
        return ShellSyntaxError(f"{expected} was expected on line {line}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ShellLimitError(MAX_NESTING, "levels of nesting")

    def count_word(self) -> None:
        self.words_read += 1
        if self.words_read > MAX_WORDS:
            raise ShellLimitError(MAX_WORDS, "words")

    def word(self) -> Word:
        """The next word, which is empty where there is none."""
        word = self.unquoted(WORD_ENDS)
        while True:
            if self.take("<(", ">("):
                word.append(Substitution(self._substitution(), True, is_file=True))
            elif word and self.peek() == "(" and self.text[self.at - 1] in "?*+@!":
                word.append(Opaque(self.bracketed("(", ")")))  # an extended glob
            elif not self._skip_glob_qualifiers(word):
                return word
            word += self.unquoted(WORD_ENDS)

    def _skip_glob_qualifiers(self, word: Word) -> bool:
        """Steps over the `(.N)` of zsh's `*.py(.N)`, which only narrows what the glob finds."""
        if self.peek() != "(":
            return False
        is_path = any(type(part) is Text and {*part.text} & {*"*?/."} for part in word)
        qualifiers, closed, _ = self.peek(_LONGEST_QUALIFIERS)[1:].partition(")")
        if not (is_path and closed and qualifiers and _QUALIFIERS.issuperset(qualifiers)):
            return False
        self.at += len(qualifiers) + 2
        return True

    def unquoted(self, ends: str) -> Word:
        word: Word = []
        while True:
            if text := self.take_until(ends + "\\'\"$`"):
                self.count_word()
                word.append(Text(text, False))
            mark = self.peek()
            if not mark or mark in ends:
                return word
            if mark in "\\'\"":  # an expansion counts itself
                self.count_word()
            if self.take("\\\n"):
                continue
            if self.take("\\"):
                word.append(Text(self.peek() or "\\", True))
                self.at += len(self.peek())
            elif self.take("'"):
                word.append(Text(self.take_until("'"), True))
                self.expect("'")
            elif self.take("$'"):
                word.append(Text(self._ansi_quoted(), True))
            elif self.take('"', '$"'):
                if self.peek() == '"':
                    word.append(Text("", True))
                self.quoted('"', word)
                self.expect('"')
            else:
                word.append(self._expansion(False))

    def quoted(self, end: str, word: Word) -> None:
        """Adds the inside of double quotes to a word or, with no `end`, all of a heredoc."""
        while True:
            if text := self.take_until(end + "\\$`"):
                word.append(Text(text, True))
            if self.peek() in ("", end):
                return
            if not self.take("\\"):
                word.append(self._expansion(True))
            elif not self.take("\n"):
                word.append(Text(self.take("$", "`", "\\", end) or "\\", True))

    def bracketed(self, opening: str, closing: str) -> Word:
        """Everything from an opening bracket to the one that matches it."""
        self.descend()
        self.expect(opening)
        word = self.unquoted(opening + closing)
        while self.peek() == opening:
            word += self.bracketed(opening, closing)
            word += self.unquoted(opening + closing)
        self.expect(closing)
        self.depth -= 1
        return word

    def is_at_arithmetic(self) -> bool:
        """`((a) | b)` starts like arithmetic and is two subshells."""
        if self.peek(2) != "((":
            return False
        depth = 0
        for at in range(self.at + 1, len(self.text)):
            depth += (self.text[at] == "(") - (self.text[at] == ")")
            if depth == 0 or depth > MAX_NESTING:
                return self.text.startswith("))", at)
        return True

    def _ansi_quoted(self) -> str:
        from leopold_hooks.parsing.shell.escapes import unescape

        start = self.at
        self.take_until("\\'")
        while self.take("\\"):
            self.at += len(self.peek())
            self.take_until("\\'")
        self.expect("'")
        return unescape(self.text[start : self.at - 1])

    def _expansion(self, is_quoted: bool) -> Part:
        self.count_word()
        if self.take("`"):
            return Substitution(self._backticks(is_quoted), is_quoted)
        self.at += 1
        if self.peek() in _SPECIAL_PARAMETERS:
            return Parameter(self.take(self.peek()), is_quoted)
        if name := self.take_name():
            return Parameter(name, is_quoted)
        if self.is_at_arithmetic():
            return Opaque(self.bracketed("(", ")"))
        if self.take("("):
            return Substitution(self._substitution(), is_quoted)
        return self._braced(is_quoted) if self.take("{") else Text("$", is_quoted)

    def _substitution(self) -> Node:
        outer_heredocs, self.heredocs = self.heredocs, []
        self.open_substitutions += 1
        body = self.commands_until(")")
        self.expect(")")
        self.open_substitutions -= 1
        self.heredocs = outer_heredocs + self.heredocs
        return body

    def _backticks(self, is_quoted: bool) -> Node:
        pieces = [self.take_until("\\`")]
        while self.take("\\"):
            pieces += self.take("$", "`", "\\", '"' * is_quoted) or "\\", self.take_until("\\`")
        self.expect("`")
        inner = type(self)("".join(pieces), self.depth)
        inner.words_read = self.words_read
        try:
            return inner.commands_until("")
        except ShellSyntaxError as error:
            # Bash parses backticks only when it runs them, and goes on after a mistake.
            return error.before or Opaque([])
        finally:
            self.words_read = inner.words_read

    def _braced(self, is_quoted: bool) -> Part:
        self.descend()
        name = self.take("!") + (self.take_name() or self.take("@", "*"))
        index = self.take("[@]", "[*]")[1:2]
        if not index and self.peek(3)[::2] == "[]" and self.peek(2)[1] in NAME_CHARACTERS:
            index = self.take(self.peek(3))[1]
        operator = self.take(*_OPERATORS)
        if is_quoted and operator.lstrip(":") in ("-", "=", "+", "?"):
            argument = self._quoted_default()
        else:
            argument = self.unquoted("}")
        self.expect("}")
        self.depth -= 1
        if not name or (argument and not operator):
            return Opaque(argument)
        return Parameter(name, is_quoted, index, operator, argument)

    def _quoted_default(self) -> Word:
        """In `"${a:-'$(b)'}"` the single quotes are plain characters, and `b` runs."""
        word: Word = []
        while True:
            word += self.unquoted("}'")
            if not self.take("'"):
                return word
            word.append(Text("'", True))

    def read_heredocs(self) -> None:
        """Call at the start of a line: the bodies that the line before announced begin here."""
        heredocs, self.heredocs = self.heredocs, []
        for redirect, delimiter, is_quoted in heredocs:
            body = self._heredoc_body(delimiter, redirect.operator == "<<-", is_quoted)
            redirect.target = [Text(body, True)] if is_quoted else self._expandable(body)

    def _heredoc_body(self, delimiter: str, strips_tabs: bool, is_quoted: bool) -> str:
        text, start = self.text, self.at
        end = self.at = len(text)
        line_end = start - 1
        while line_end < len(text) and (found := text.find(delimiter, line_end + 1)) >= 0:
            line_start = text.rfind("\n", 0, found) + 1
            line_end = text.find("\n", found) % (len(text) + 1)  # the end, if there is none
            line = text[line_start:line_end].lstrip("\t" if strips_tabs else "")
            if self.open_substitutions and line.startswith(delimiter + ")"):
                end, self.at = line_start, line_end - len(line) + len(delimiter)
                break
            if line == delimiter and (is_quoted or not _is_continued(text, line_start)):
                end, self.at = line_start, min(line_end + 1, len(text))
                break
        lines = text[start:end].split("\n") if strips_tabs else [text[start:end]]
        return "\n".join(line.lstrip("\t" if strips_tabs else "") for line in lines)

    def _expandable(self, body: str) -> Word:
        """A broken expansion fails the one command, after those ahead of it have run."""
        if len(body) > _LONG_HEREDOC and "$(" not in body and "`" not in body:
            return [
                Text(body.replace("$", UNKNOWN), True)
            ]  # it runs nothing, whatever it expands to
        word: Word = []
        try:
            type(self)(body, self.depth).quoted("", word)
        except ShellSyntaxError:
            word.append(Opaque([]))
        return word


def _is_continued(text: str, line_start: int) -> bool:
    """Whether the line before ends with a backslash that is not itself escaped."""
    before = text[text.rfind("\n", 0, line_start - 1) + 1 : line_start - 1]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1
