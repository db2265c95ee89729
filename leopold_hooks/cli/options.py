"""Options and questions that several commands share."""

import sys
from collections.abc import Callable
from typing import Any

import click

from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import DRIVEN
from leopold_hooks.parsing.settings import convert_setting

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def setting_option(*flags: str, metavar: str, help: str) -> Decorator:
    """A flag that overrides the setting of its name, and takes the same values."""

    def convert(_: click.Context, option: click.Parameter, text: str | None) -> object:
        return None if text is None else convert_setting(str(option.name), text, flags[0])

    return click.option(*flags, metavar=metavar, help=help, callback=convert)


def confirm(question: str) -> bool:
    """For a command that has `--yes`."""
    try:
        return click.confirm(question)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise InputError("Nobody answered, so nothing was changed. Add --yes.") from None


harness_option = setting_option(
    "--harness", "--provider", "harness", metavar="|".join(DRIVEN), help="The client to use."
)
plan_option = click.option(
    "--plan", metavar="PATH", help="A plan other than the one that ran last."
)
