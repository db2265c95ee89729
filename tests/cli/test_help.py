import tomllib

import click
import pytest
from click.testing import CliRunner

from leopold_hooks.cli.main import leopold
from tests.support.box import CHECKOUT

PROGRAMS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["scripts"]


def command_lines(command, *words):
    yield words
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_lines(command.get_command(context, name), *words, name)


@pytest.mark.parametrize("words", list(command_lines(leopold)), ids=" ".join)
def test_every_command_has_help_with_an_example_of_itself(words):
    shown = CliRunner().invoke(leopold, [*words, "--help"], terminal_width=78)
    assert shown.exit_code == 0
    assert " ".join(["leopold", *words]) in shown.output.partition("Example")[2]
    assert "..." not in shown.output.partition("Commands:")[2], "a summary is cut short"


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_program_has_help_with_an_example(box, program):
    shown = box.run(program, "--help").stdout
    assert "Example" in shown or "run: leopold " in shown
