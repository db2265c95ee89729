"""Bash's grammar, by recursive descent."""

from leopold_hooks.parsing.shell.scanner import WORD_ENDS, Scanner
from leopold_hooks.parsing.shell.syntax import (
    MAX_CHARACTERS,
    Assignment,
    Compound,
    ForEach,
    Function,
    Node,
    Opaque,
    Parameter,
    Redirect,
    Redirected,
    ShellLimitError,
    ShellSyntaxError,
    Simple,
    Text,
    Word,
)

DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")
_REDIRECTS = ("<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">")
_CASE_ENDS = (";;&", ";;", ";&")
_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_LONGEST_KEYWORD = len("function")


def parse(text: str) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise ShellLimitError(MAX_CHARACTERS, "characters")
    return _Parser(text).commands_until("")


class _Parser(Scanner):
    def commands_until(self, *ends: str) -> Node:
        """Stops ahead of a keyword or an operator among `ends`. "" is the end of the text."""
        self.descend()
        children: list[Node] = []
        on_whole_lines = 0
        try:
            while True:
                if self._skip_lines():
                    on_whole_lines = len(children)
                if self._next() in ends:
                    break
                children.append(self._and_or())
                if self._next() not in ("\n", *ends):
                    self._separator(children)
        except ShellSyntaxError as error:
            error.before = Compound(";", children[:on_whole_lines])
            raise
        self.depth -= 1
        return Compound(";", children)

    def _separator(self, children: list[Node]) -> None:
        if self._accept("&"):
            children[-1] = Compound("(", [children[-1]])
        elif not self._accept(";"):
            raise self.error("the end of the command")

    def _skip_blanks(self) -> None:
        while self.take(" ", "\t", "\\\n"):
            pass
        if self.peek() == "#":
            self.take_until("\n")

    def _skip_lines(self) -> bool:
        has_skipped = False
        while self._accept("\n"):
            self.read_heredocs()
            has_skipped = True
        return has_skipped

    def _next(self) -> str:
        """The operator that comes next, or enough of the next word to tell a keyword."""
        self._skip_blanks()
        ahead = self.peek(_LONGEST_KEYWORD + 1)
        for operator in (*_CASE_ENDS, "&&", "||", "|&", "&>"):
            if ahead.startswith(operator):
                return operator
        for length, character in enumerate(ahead):
            if character in WORD_ENDS:
                return ahead[: length or 1]
        return ahead

    def _accept(self, *tokens: str) -> str:
        token = self._next()
        return self.take(token) if token in tokens else ""

    def _block(self, end: str) -> Node:
        body = self.commands_until(end, "")
        self.expect(end)
        return body

    def _and_or(self) -> Node:
        children = [self._pipeline()]
        while operator := self._accept("&&", "||"):
            self._skip_lines()
            child = self._pipeline()
            children.append(child if operator == "&&" else Compound("?", [child]))
        return Compound("&&", children)

    def _pipeline(self) -> Node:
        is_negated = False
        while prefix := self._accept("!", "time", "coproc"):
            is_negated ^= prefix == "!"
            if prefix == "time":
                self._accept("-p")
        stages = [self._command()]
        while self._accept("|", "|&"):
            self._skip_lines()
            stages.append(self._command())
        pipeline = stages[0] if len(stages) == 1 else Compound("|", stages)
        return Compound("!", [pipeline]) if is_negated else pipeline

    def _command(self) -> Node:
        token = self._next()
        if token in _CLOSERS:
            raise self.error("a command")
        if token not in _COMPOUNDS:
            return self._simple()
        start = self.at
        self.count_word()
        body = _COMPOUNDS[token](self)
        redirects = []
        while redirect := self._redirect():
            redirects.append(redirect)
        return Redirected(body, redirects, self.text[start : self.at]) if redirects else body

    def _simple(self) -> Node:
        command, name = Simple(), ""
        start = end = self.at
        while True:
            may_assign = not command.words or name in DECLARATIONS
            if redirect := self._redirect():
                command.redirects.append(redirect)
            elif may_assign and (assignment := self._assignment()):
                (command.words if command.words else command.assignments).append(assignment)
            elif word := self.word():
                name = name if command.words else _literal(word)
                command.words.append(word)
            else:
                break
            end = self.at
        if end == start:
            raise self.error("a command")
        command.source = self.text[start:end]
        if len(command.words) == 1 and self._accept("("):
            self._skip_blanks()
            self.expect(")")
            return self._function_body(name)
        return command

    def _assignment(self) -> Assignment | None:
        start = self.at
        name = self.take_name()
        is_element = bool(name) and self.peek() == "["
        index = self.unquoted("]" + WORD_ENDS) if is_element else []
        operator = self.take("]=", "]+=") if is_element else self.take("=", "+=")
        if not (operator and name.isidentifier()):
            self.at = start
            return None
        if not self.take("("):
            value = self.word()
            return Assignment(
                name, [[Opaque(index + value)] if is_element else value], False, "+" in operator
            )
        values = []
        self._skip_lines()
        while not self.take(")"):
            values.append(self._required_word())
            self._skip_lines()
        return Assignment(name, values, True, "+" in operator)

    def _required_word(self) -> Word:
        self._skip_blanks()
        if word := self.word():
            return word
        raise self.error("a word")

    def _redirect(self) -> Redirect | None:
        self._skip_blanks()
        start = self.at
        is_named = self.take("{")
        descriptor = self.take_name()
        is_descriptor = self.take("}") if is_named else descriptor.isdigit() or not descriptor
        if descriptor and self.peek() == "&":
            is_descriptor = False
        operator = self.take(*_REDIRECTS) if is_descriptor else ""
        if not operator or (operator in ("<", ">") and self.peek() == "("):
            self.at = start
            return None
        self._skip_blanks()
        start = self.at
        redirect = Redirect(descriptor, operator, self._required_word())
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at]
            is_quoted = any(mark in written for mark in "'\"\\")
            delimiter = _literal(redirect.target) or written.strip("'\"")
            redirect.target = []
            self.heredocs.append((redirect, delimiter, is_quoted))
        return redirect

    def _group(self) -> Node:
        self.expect("{")
        return self._block("}")

    def _subshell(self) -> Node:
        if self.is_at_arithmetic():
            return Opaque(self.bracketed("(", ")"))
        self.expect("(")
        return Compound("(", [self._block(")")])

    def _test(self) -> Node:
        self.expect("[[")
        word: Word = []
        while True:
            self._skip_lines()
            if self._accept("]]"):
                return Opaque(word)
            if self.peek(2) in ("<(", ">(") or not self.take(*"&|()<>"):
                word += self._required_word()

    def _if(self) -> Node:
        children = []
        while self._accept("if", "elif"):
            children.append(self._block("then"))
            children.append(Compound("?", [self.commands_until("elif", "else", "fi", "")]))
        if self._accept("else"):
            children.append(Compound(";", []))
            children.append(Compound("?", [self.commands_until("fi", "")]))
        self.expect("fi")
        return Compound("if", children)

    def _while(self) -> Node:
        self._accept("while", "until")
        return Compound("while", [self._block("do"), self._block("done")])

    def _for(self) -> Node:
        self._accept("for", "select")
        self._skip_blanks()
        if self.peek() == "(":
            header = Opaque(self.bracketed("(", ")"))
            return Compound("while", [header, self._loop_body()])
        name = _literal(self._required_word())
        words: list[Word] = [[Parameter("@", True)]]
        self._skip_lines()
        if self._accept("in"):
            words = []
            while self._next() not in (";", "\n"):
                words.append(self._required_word())
        return ForEach(name, words, self._loop_body())

    def _loop_body(self) -> Node:
        self._accept(";")
        self._skip_lines()
        if self._next() == "{":
            return self._group()
        self.expect("do")
        return self._block("done")

    def _case(self) -> Node:
        self.expect("case")
        children: list[Node] = [Opaque(self._required_word())]
        self._skip_lines()
        self.expect("in")
        self._skip_lines()
        while not self._accept("esac"):
            self.take("(")
            children.append(Opaque(self._required_word()))
            while self._accept("|"):
                children.append(Opaque(self._required_word()))
            self.expect(")")
            children.append(Compound("?", [self.commands_until("esac", *_CASE_ENDS)]))
            self.take(*_CASE_ENDS)
            self._skip_lines()
        return Compound(";", children)

    def _function(self) -> Node:
        self.expect("function")
        name = _literal(self._required_word())
        start = self.at
        if not (self._accept("(") and self._accept(")")):
            self.at = start
        return self._function_body(name)

    def _function_body(self, name: str) -> Node:
        self._skip_lines()
        if self._next() not in _COMPOUNDS:
            raise self.error("the body of a function")
        self.descend()
        body = self._command()
        self.depth -= 1
        return Function(name, body)


_COMPOUNDS = {
    "{": _Parser._group,
    "(": _Parser._subshell,
    "[[": _Parser._test,
    "if": _Parser._if,
    "while": _Parser._while,
    "until": _Parser._while,
    "for": _Parser._for,
    "select": _Parser._for,
    "case": _Parser._case,
    "function": _Parser._function,
}


def _literal(word: Word) -> str:
    """The word without its quotes, if it holds no expansion."""
    texts = [part.text for part in word if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word) else ""
