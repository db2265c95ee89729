import pytest

from leopold_hooks.parsing.shell.parser import parse
from leopold_hooks.parsing.shell.syntax import ShellSyntaxError, Simple
from tests.support.shell_cases import shell_cases

VALID = [case for case in shell_cases() if case.is_valid]
INVALID = [case.line for case in shell_cases() if not case.is_valid]


def word_counts(node):
    """Of every simple command in the tree that has words."""
    if isinstance(node, Simple) and node.words:
        yield len(node.words)
    children = node if isinstance(node, list) else getattr(node, "__dict__", {}).values()
    for child in children:
        yield from word_counts(child)


@pytest.mark.parametrize("case", VALID, ids=lambda case: case.line)
def test_finds_every_command_with_its_words(case):
    assert sorted(word_counts(parse(case.line))) == sorted(case.word_counts)


@pytest.mark.parametrize(
    "line", [*INVALID, "f() ls", "a=(1", "case x in", "[[ a", "echo ${a", "{ a }"]
)
def test_rejects_what_bash_rejects(line):
    with pytest.raises(ShellSyntaxError):
        parse(line)


def test_keeps_the_whole_lines_ahead_of_a_mistake():
    with pytest.raises(ShellSyntaxError, match="line 3") as raised:
        parse("a 1\nb 1 2\nc; fi")
    assert list(word_counts(raised.value.before)) == [2, 3]
