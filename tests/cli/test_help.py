import re
import tomllib

import click
import pytest
from click.testing import CliRunner

from leopold_hooks.cli.main import COMMANDS, leopold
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
    assert "..." not in re.split("Commands:|Set up:|$", shown.output, maxsplit=1)[1], (
        "a summary is cut short"
    )


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_program_has_help_with_an_example(box, program):
    shown = box.run(program, "--help").stdout
    assert "Example" in shown or "run: leopold " in shown


def test_help_fits_a_terminal_with_a_line_for_each_command():
    shown = CliRunner().invoke(leopold, ["--help"], terminal_width=78).output
    listed = shown.partition("Set up:")[2].partition("  To complete")[0]
    assert re.findall(r"(?m)^  (\S*)", listed) == list(COMMANDS)


@pytest.mark.parametrize(
    ("typed", "meant"), [("stauts", "status"), ("log", "logs"), ("resume", "run")]
)
def test_a_wrong_command_names_the_nearest(typed, meant):
    shown = CliRunner().invoke(leopold, [typed])
    assert (shown.exit_code, f"Did you mean `leopold {meant}`?" in shown.output) == (2, True)


def test_bash_completes_commands_and_flags(box):
    script = """eval "$(_LEOPOLD_COMPLETE=bash_source leopold)"
    COMP_WORDS=(leopold rep) COMP_CWORD=1; _leopold_completion leopold
    COMP_WORDS=(leopold diff --st) COMP_CWORD=2; _leopold_completion leopold
    echo "${COMPREPLY[*]}\""""
    assert box.run("bash", "-c", script).stdout == "report --stat\n"


@pytest.mark.parametrize("reason", [(), ("--reason", "No")])
def test_rejecting_an_item_points_at_drop(box, reason):
    box.plan("- [x] One\n")
    assert "`leopold drop 1`" in box.leopold("reject", "1", *reason, status=2).stderr
