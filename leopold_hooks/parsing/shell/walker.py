"""Follows a command line as bash would run it, without running anything.

Every branch counts as taken. Each step returns what it would print.
"""

from leopold_hooks.parsing.shell.builtins import BUILTINS, read_line
from leopold_hooks.parsing.shell.command import NOT_FILES, UNKNOWN, Command, Scope, resolve_path
from leopold_hooks.parsing.shell.expansion import Expander
from leopold_hooks.parsing.shell.outputs import output_of
from leopold_hooks.parsing.shell.parser import parse
from leopold_hooks.parsing.shell.syntax import (
    MAX_COMMANDS,
    MAX_NESTING,
    Assignment,
    Compound,
    ForEach,
    Function,
    Node,
    Opaque,
    Redirect,
    Redirected,
    ShellLimitError,
    ShellSyntaxError,
    Simple,
    Substitution,
)
from leopold_hooks.parsing.shell.wrappers import Inner, quote, shell_arguments, unwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))
_MAX_ROUNDS = 100  # of one loop; a longer one is followed once, with an unknown value
_MAX_STEPS = 20 * MAX_COMMANDS


class Walker(Expander):
    """`is_folder` is all that it learns of the machine. A subclass may learn more."""

    def __init__(self, scope: Scope, is_folder: "Callable[[str], bool]") -> None:
        super().__init__(scope)
        self.commands: list[Command] = []
        #: Each script that bash would reject, with the reason.
        self.mistakes: list[tuple[str, str]] = []
        self._is_folder = is_folder
        self._stdin = UNKNOWN
        self._files: dict[str, str] = {}  # what the line has written
        self._uncalled: dict[Node, Scope] = {}
        self._active: list[Node | str] = []  # the functions and aliases being followed
        self._depth = self._steps = 0

    def walk(self, text: str) -> None:
        try:
            self._script(text)
            while self._uncalled:  # a trap, a child shell or a later line may call it
                body, self.scope = self._uncalled.popitem()
                self._call(body, [UNKNOWN])
        except RecursionError:
            raise ShellLimitError(MAX_NESTING, "levels of nesting") from None

    def matches(self, pattern: str) -> list[str]:
        """The values that a word gives a `for` loop."""
        return [pattern]

    def unseen_output(self, command: Command) -> str:
        """What a program prints that cannot be followed."""
        return UNKNOWN

    def substitute(self, substitution: Substitution) -> str:
        output = self._subshell(substitution.body)
        if not substitution.is_file:
            return output.rstrip("\n")
        path = f"/dev/fd/{len(self._files) + 10}"
        self._files[path] = output
        return path

    def _script(self, text: str) -> str:
        self.spend([text] * 2)
        try:
            tree = parse(text)
        except ShellSyntaxError as error:
            self.mistakes.append((text, str(error)))
            tree = error.before or Opaque([])
        return self._run(tree)

    def _run(self, node: Node) -> str:
        self._steps += 1
        if self._steps > _MAX_STEPS or len(self.commands) > MAX_COMMANDS:
            raise ShellLimitError(MAX_COMMANDS, "commands")
        match node:
            case Simple():
                return self._simple(node)
            case Compound():
                return self.spend([_COMPOUNDS[node.kind](self, node.children)])[0]
            case ForEach():
                return self._for_each(node)
            case Redirected():
                return self._redirected(node.redirects, node.source, lambda: self._run(node.body))
            case Function():
                self.scope.functions[node.name] = node.body
                self._uncalled[node.body] = self.scope
            case Opaque():
                self.text(node.word)
        return ""

    def _in_turn(self, children: list[Node]) -> str:
        output = []
        for child in children:
            start, earlier = self.scope.cwd, len(self.commands)
            output.append(self._run(child))
            if self.scope.cwd != start and not self._may_exist(self.scope.cwd, earlier):
                self.scope.cwd = start  # `cd` fails, and the next command runs where it was
        return "".join(output)

    def _may_exist(self, folder: str, since: int) -> bool:
        if UNKNOWN in folder or self._is_folder(folder):
            return True
        if any(command.program in ("exit", "return") for command in self.commands[since:]):
            return True
        name = folder.rpartition("/")[2]
        return any(
            command.program == "mktemp" or name in " ".join(command.words)
            for command in self.commands[-_MAX_ROUNDS:]
            if command.program not in ("cd", "pushd")
        )

    def _each(self, children: list[Node]) -> str:
        return "".join([self._run(child) for child in children])

    def _and_or(self, children: list[Node]) -> str:
        output, first = [], len(self.commands)
        for child in children:
            is_fallback = isinstance(child, Compound) and child.kind == "?"
            output.append(self._after(self._last_since(first) if is_fallback else None, child))
        return "".join(output)

    def _if(self, children: list[Node]) -> str:
        output, failed = [], None
        for condition, body in zip(children[::2], children[1::2], strict=True):
            start = len(self.commands)
            output.append(self._after(failed, condition))
            tested = self._last_since(start) or failed
            if _is_negated(condition):
                output.append(self._after(tested, body))
            else:
                output.append(self._after(failed, body))
                failed = tested
        return "".join(output)

    def _last_since(self, start: int) -> Command | None:
        return self.commands[-1] if len(self.commands) > start else None

    def _after(self, failed: Command | None, node: Node) -> str:
        """Follows what runs only if that command has failed."""
        start = len(self.commands)
        output = self._run(node)
        for command in self.commands[start:] if failed else ():
            command.if_failed = command.if_failed or failed
        return output

    def _subshell(self, body: Node) -> str:
        outer, self.scope = self.scope, self.scope.copy()
        output = self._run(body)
        self.scope = outer
        return output

    def _pipeline(self, stages: list[Node]) -> str:
        outer = self._stdin
        for stage in stages:
            self._stdin = self._subshell(stage)
        output, self._stdin = self._stdin, outer
        return output

    def _perhaps(self, children: list[Node]) -> str:
        """A variable that had one value and may now have another is unknown."""
        before = dict(self.scope.variables)
        output = self._each(children)
        for name in self.spend(list(before)):
            values = before[name]
            if any(values) and self.scope.variables.get(name) != values:
                self.scope.set(name, [UNKNOWN])
        return output

    def _while(self, children: list[Node]) -> str:
        """Goes round again only while the loop reads input that is known."""
        if self._stdin.count("\n") > _MAX_ROUNDS or self._is_busy:
            self._stdin = UNKNOWN
        output = ""
        while True:
            unread = self._stdin
            output += self._run(children[0]) + self._perhaps(children[1:])
            if self._stdin in ("", unread):
                return output

    def _for_each(self, loop: ForEach) -> str:
        values = [value for word in self.fields(loop.words) for value in self.matches(word)]
        output = []
        for value in [UNKNOWN] if len(values) > _MAX_ROUNDS or self._is_busy else values:
            self.scope.set(loop.name, [value])
            output.append(self._run(loop.body))
        return "".join(output)

    @property
    def _is_busy(self) -> bool:
        return self._steps > MAX_COMMANDS // 2

    def _redirected(self, redirects: list[Redirect], source: str, run: "Callable[[], str]") -> str:
        stdin, stdout, writes = None, None, []
        for redirect in redirects:
            operator, target = redirect.operator, self.text(redirect.target)
            path = "" if operator.startswith("<<") else resolve_path(self.scope.cwd, target)
            if ">" not in operator:
                text = (
                    self._files.get(path, UNKNOWN)
                    if path
                    else target + ("\n" if "<<<" in operator else "")
                )
                stdin = text if redirect.descriptor in ("", "0") else stdin
            elif not (operator == ">&" and (target.isdigit() or target == "-")):
                writes += [] if path.startswith(NOT_FILES) else [path]
                stdout = (path, ">>" in operator) if redirect.descriptor in ("", "1") else stdout
        if writes:
            self.commands.append(Command([], self.scope, source))
            self.commands[-1].writes = writes
        outer = self._stdin
        self._stdin = outer if stdin is None else stdin
        output = run()
        self._stdin = self._stdin if stdin is None else outer
        if stdout is None:
            return output
        path, appends = stdout
        self._files[path] = self._files.get(path, UNKNOWN + "\n") * appends + output
        return ""

    def _simple(self, node: Simple) -> str:
        words = []
        for word in node.words:
            if isinstance(word, Assignment):
                self.assign(word)
                words.append(word.name)
            else:
                words += self.fields([word])
        if node.redirects:
            return self._redirected(node.redirects, node.source, lambda: self._start(node, words))
        return self._start(node, words)

    def _start(self, node: Simple, words: list[str]) -> str:
        scope = self.scope
        env, hidden = scope.env, {a.name: scope.variables.get(a.name) for a in node.assignments}
        for assignment in node.assignments:
            self.assign(assignment, exports=bool(words))
        if not words:
            return UNKNOWN * bool(node.redirects)  # `$(<file)` prints the file
        output = self._shell_command(words, node.source)
        for name, values in hidden.items():  # they held for this command alone
            scope.env = env
            scope.variables.pop(name, None)
            scope.variables.update({} if values is None else {name: values})
        return output

    def _shell_command(self, words: list[str], source: str) -> str:
        name = words[0]
        if name in self.scope.aliases and name not in self._active:
            self._active.append(name)
            output = self._script(" ".join([self.scope.aliases[name], *map(quote, words[1:])]))
            self._active.pop()
            return output
        if name in self.scope.functions:
            return self._call(self.scope.functions[name], words[1:])
        return self._execute(words, source)

    def _call(self, body: Node, arguments: list[str]) -> str:
        if self._active.count(body) > 1:
            return UNKNOWN
        self._uncalled.pop(body, None)
        self._active.append(body)
        outer = self.scope.arguments
        self.scope.arguments = outer[:1] + arguments
        output = self._run(body)
        self.scope.arguments = outer
        self._active.pop()
        return output

    def _execute(self, words: list[str], source: str) -> str:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ShellLimitError(MAX_NESTING, "levels of nesting")
        command = Command(self.spend(words), self.scope, source, self._stdin)
        self.commands.append(command)
        output = self._follow(command)
        command.is_understood = output is not None
        if output is None:
            output = output_of(command)
        if output is None:
            output = self.unseen_output(command)
        self._depth -= 1
        return output

    def _follow(self, command: Command) -> str | None:
        """`None` for a program that does more than we can see."""
        name, *arguments = command.words
        if name in BUILTINS:
            BUILTINS[name](self.scope, arguments)
            return ""
        if name == "read":
            self._stdin = read_line(self.scope, arguments, self._stdin)
            return ""
        if name == "printf" and arguments[:1] == ["-v"] and arguments[1:]:
            printed = output_of(Command([name, *arguments[2:]], self.scope, command.source))
            self.scope.set(arguments[1], [printed or ""])
            return ""
        if name == "eval":
            return self._script(" ".join(arguments))
        if name == "trap":
            return self._child(Inner(["eval", *[a for a in arguments if a != "--"][:1]]), command)
        if name in ("source", "."):
            script = self._contents("".join(arguments[:1]))
            return None if script is None else self._script(script)
        return self._follow_program(command)

    def _follow_program(self, command: Command) -> str | None:
        name, *arguments = command.words
        if command.program in _SHELLS:
            return self._shell(arguments)
        if "/" in name and (self._contents(name) or "").partition("\n")[0].endswith("sh"):
            return self._shell(command.words)
        inners = unwrap(command)
        if inners is None:
            return None
        return "".join([self._child(inner, command) for inner in inners]) if inners else UNKNOWN

    def _contents(self, path: str) -> str | None:
        if path in ("-", "/dev/stdin"):
            script, self._stdin = self._stdin, UNKNOWN
            return script
        return self._files.get(resolve_path(self.scope.cwd, path))

    def _child(self, inner: Inner, wrapper: Command) -> str:
        outer = self.scope
        if wrapper.program not in ("builtin", "command"):
            self.scope = outer.copy()
        if not inner.keeps_environment:
            self.scope.keeps_environment, self.scope.env = False, {}
        self.scope.cwd = resolve_path(outer.cwd, inner.folder)
        for name, value in inner.env.items():
            self.scope.set(name, [value], exports=True)
        output = self._execute(inner.words, wrapper.source)
        self.scope = outer
        return output

    def _shell(self, arguments: list[str]) -> str | None:
        flags, operands = shell_arguments(arguments)
        if "n" in flags:
            return ""
        if "c" in flags:
            script, operands = "".join(operands[:1]), operands[1:] or ["sh"]
        else:
            operands = ["-", *operands] if "s" in flags or not operands else operands
            if (contents := self._contents(operands[0])) is None:
                return None
            script = contents
        outer, self.scope = self.scope, self.scope.copy()
        self.scope.arguments = operands
        self.scope.variables = {
            **Scope(outer.cwd, {}).variables,
            **{name: [value] for name, value in outer.env.items()},
        }
        output = self._script(script)
        self.scope = outer
        return output


def _is_negated(condition: Node) -> bool:
    """Whether the last command of a condition stands after `!`."""
    while isinstance(condition, Compound) and condition.kind in (";", "&&") and condition.children:
        condition = condition.children[-1]
    return isinstance(condition, Compound) and condition.kind == "!"


_COMPOUNDS: "dict[str, Callable[[Walker, list[Node]], str]]" = {
    ";": Walker._in_turn,
    "&&": Walker._and_or,
    "|": Walker._pipeline,
    "(": lambda walker, children: walker._subshell(children[0]),
    "?": Walker._perhaps,
    "!": Walker._each,
    "if": Walker._if,
    "while": Walker._while,
}
