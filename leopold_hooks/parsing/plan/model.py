"""A plan as values. Plain classes, because the commit hook cannot afford `dataclasses`."""

from __future__ import annotations

from functools import cached_property

from leopold_hooks.parsing.plan.kinds import KIND_TABLE, Kind

KINDS = tuple(KIND_TABLE)
OUTCOMES = ("ok", "fail", "blocked")
EXIT = "exit"  # the signal that every `@tool` emits without declaring it

Line = tuple[int, str]  # a line's number, and some of its text
Span = tuple[int, int]  # the numbers of a first and a last line


class Route:
    """`@on WHEN -> TARGET`. A test of the outcome has no `key` and no `op`, only a `value`."""

    __slots__ = ("key", "line", "op", "target", "value", "when")

    def __init__(self, when: str, target: int, line: int, test: tuple[str, str, str]) -> None:
        self.when = when
        self.target = target  # 0 if no number can be read
        self.line = line
        self.key, self.op, self.value = test


class Heading:
    """`parent` is the heading that this one stands under."""

    __slots__ = ("level", "line", "parent", "text")

    def __init__(self, line: int, level: int, text: str, previous: Heading | None) -> None:
        self.line = line
        self.level = level
        self.text = text
        while previous and previous.level >= level:
            previous = previous.parent
        self.parent: Heading | None = previous


class Item:
    """One checkbox, and all that is written under it."""

    kind = "work"
    label = ""
    command = ""
    details = ""  # wrapped lines, sub-bullets and code, without markers
    after: tuple[int, ...] = ()  # only those that name an earlier item
    routes: tuple[Route, ...] = ()
    emits: tuple[tuple[str, str], ...] = ()
    needs: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()
    allows: tuple[str, ...] = ()  # commands that the person permits to its agent

    # As a task. Only a `Task` has other values.
    is_optional = False
    is_section = False
    group = 0  # the box that groups it with others
    optional_boxes: tuple[int, ...] = ()  # those of `boxes` that it is done without

    # How it was written, for messages and edits.
    kind_line = 0
    command_line = 0
    command_is_bare = False  # not in backticks
    after_written: tuple[tuple[int, tuple[int, ...]], ...] = ()  # each marker's line and numbers
    needs_written: tuple[Line, ...] = ()
    emit_lines: tuple[int, ...] = ()
    prose: tuple[Line, ...] = ()  # the details that are not code

    def __init__(
        self, index: int, line: int, done: bool, text: str, heading: str, parent: int
    ) -> None:
        self.index = index
        self.line = line
        self.done = done
        self.text = text
        self.heading = heading
        self.parent = parent
        self.below: list[Line] = []  # its other lines, as they stand in the file

    def earlier_ones(self, numbers: list[int] | tuple[int, ...]) -> tuple[int, ...]:
        """Those of the numbers that this item can wait for, each once."""
        return tuple({number: None for number in numbers if 0 < number < self.index})

    @cached_property
    def boxes(self) -> tuple[int, ...]:
        return (self.index,)

    @cached_property
    def span(self) -> Span:
        return self.line, self.below[-1][0] if self.below else self.line

    @property
    def traits(self) -> Kind:
        return KIND_TABLE[self.kind]

    @property
    def emitted_keys(self) -> list[str]:
        declared = [key for key, _ in self.emits]
        return [*declared, EXIT] if self.traits.is_command else declared


class Plan:
    """Item N is `items[N - 1]`."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines  # without the comments that span several of them
        self.items: list[Item] = []
        self.headings: list[Heading] = []
        self.loose: list[Line] = []  # text that belongs to no item
        self.code_lines: set[int] = set()
        self.unclosed: Line | None = None  # a fence or a comment that hides a checkbox to the end
        self.has_nested_fence = False  # one opens inside another, and is no shorter
