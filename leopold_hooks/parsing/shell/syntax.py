"""The tree that a command line parses into, and the limits of what is read."""

from leopold_hooks.errors import LeopoldError

MAX_CHARACTERS = 4_000_000
MAX_NESTING = 40
MAX_COMMANDS = 5_000
MAX_WORDS = 50_000  # each quoted or expanded piece of a word counts as one


class ShellSyntaxError(LeopoldError):
    """`before` holds the whole lines ahead of the mistake, which bash runs all the same."""

    before: "Node | None" = None


class ShellLimitError(LeopoldError):
    def __init__(self, limit: int, unit: str) -> None:
        super().__init__(f"it is past the limit of {limit:,} {unit}")


class Text:
    def __init__(self, text: str, is_quoted: bool) -> None:
        self.text = text
        self.is_quoted = is_quoted


class Parameter:
    """`${name[index]<operator>argument}`."""

    def __init__(
        self,
        name: str,
        is_quoted: bool,
        index: str = "",
        operator: str = "",
        argument: "Word | None" = None,
    ) -> None:
        self.name = name
        self.is_quoted = is_quoted
        self.index = index
        self.operator = operator
        self.argument = argument or []


class Substitution:
    """`$(body)` or backticks. With `is_file`, `<(body)` or `>(body)`."""

    def __init__(self, body: "Node", is_quoted: bool, is_file: bool = False) -> None:
        self.body = body
        self.is_quoted = is_quoted
        self.is_file = is_file


class Opaque:
    """Arithmetic, a test or a pattern: only the substitutions in it matter."""

    def __init__(self, word: "Word") -> None:
        self.word = word


class Assignment:
    """`name=value`, `name+=value` or `name=(values)`."""

    def __init__(self, name: str, values: "list[Word]", is_array: bool, appends: bool) -> None:
        self.name = name
        self.values = values
        self.is_array = is_array
        self.appends = appends


class Redirect:
    """The target of a heredoc is its body."""

    def __init__(self, descriptor: str, operator: str, target: "Word") -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Simple:
    """Among the words, an assignment is an argument of `export`, `local` or the like."""

    def __init__(self) -> None:
        self.assignments: list[Assignment] = []
        self.words: list[Word | Assignment] = []
        self.redirects: list[Redirect] = []
        self.source = ""


class Compound:
    """How `children` are run.

    `;` in turn; `&&` each after a success; `|` as a pipeline; `(` in a subshell;
    `?` perhaps; `!` negated; `while` as a condition and a body; `if` as pairs of those.
    """

    def __init__(self, kind: str, children: "list[Node]") -> None:
        self.kind = kind
        self.children = children


class ForEach:
    def __init__(self, name: str, words: "list[Word]", body: "Node") -> None:
        self.name = name
        self.words = words
        self.body = body


class Function:
    def __init__(self, name: str, body: "Node") -> None:
        self.name = name
        self.body = body


class Redirected:
    def __init__(self, body: "Node", redirects: list[Redirect], source: str) -> None:
        self.body = body
        self.redirects = redirects
        self.source = source


Part = Text | Parameter | Substitution | Opaque
Word = list[Part]
Node = Simple | Compound | ForEach | Function | Redirected | Opaque
