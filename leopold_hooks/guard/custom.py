"""The `custom` class: `deny:` lines, matched on parsed words."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from itertools import pairwise

from leopold_hooks.parsing.shell.command import Scope
from leopold_hooks.parsing.shell.walker import Walker


def denied_words(rule: str) -> list[str]:
    """A rule is read like a command, so its quotes and its comment drop out."""
    walker = Walker(Scope("/", os.environ), os.path.isdir)
    walker.walk(rule)
    return next((command.words for command in walker.commands if command.words), rule.split())


def matches(rule: list[str], words: list[str]) -> bool:
    """The rule's operands must lead the command's. Its options may come anywhere."""
    if not (rule and words and _is_program(words[0], rule[0])):
        return False
    options = [word for word in rule[1:] if word.startswith("-")]
    operands = [word for word in rule[1:] if not word.startswith("-")]
    return all(_has_option(option, words[1:]) for option in options) and _lead(
        operands, words[1:], is_anywhere=bool(options)
    )


def _is_program(word: str, wanted: str) -> bool:
    return fnmatchcase(os.path.basename(word), os.path.basename(wanted))


def _has_option(option: str, arguments: list[str]) -> bool:
    bundles = [word[1:] for word in arguments if word[:1] == "-" and word[1:].isalpha()]
    if option[1:].isalpha() and {*option[1:]} <= {*"".join(bundles)}:
        return True
    joined = [f"{word}={value}" for word, value in pairwise(arguments)]
    names = [word.partition("=")[0] for word in arguments]
    return any(fnmatchcase(word, option) for word in (*arguments, *names, *joined))


def _lead(operands: list[str], arguments: list[str], *, is_anywhere: bool) -> bool:
    """A word after an option may be that option's value, so it may be passed over."""
    wanted, may_be_value = operands[::-1], False
    for word in arguments:
        is_option = word.startswith("-")
        if wanted and fnmatchcase(word.partition("=")[2] if is_option else word, wanted[-1]):
            wanted.pop()
        elif wanted and not (is_option or may_be_value or is_anywhere):
            return False
        may_be_value = is_option and "=" not in word
    return not wanted
