"""The forms of `${name...}` that change a value, where the pattern is simple enough."""

from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.syntax import MAX_CHARACTERS


def transform(value: str, operator: str, argument: str) -> str:
    if UNKNOWN in value + argument:
        return UNKNOWN
    if operator in (",,", "^^"):
        return UNKNOWN if argument else value.lower() if operator == ",," else value.upper()
    if operator == ":":
        return _slice(value, argument.split(":"))
    return (
        _replace(value, operator, argument) if "/" in operator else _trim(value, operator, argument)
    )


def _is_plain(pattern: str) -> bool:
    return bool(pattern) and not {*pattern} & {*"*?["}


def _slice(value: str, numbers: list[str]) -> str:
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        return UNKNOWN
    rest = value[int(numbers[0]) :]
    return rest[: int(numbers[1])] if numbers[1:] else rest


def _replace(value: str, operator: str, argument: str) -> str:
    old, _, new = argument.partition("/")
    if not _is_plain(old) or old[0] in "#%" or value.count(old) * len(new) > MAX_CHARACTERS:
        return UNKNOWN
    return value.replace(old, new, -1 if operator == "//" else 1)


def _trim(value: str, operator: str, pattern: str) -> str:
    """The pattern may have a star at its outer end."""
    is_prefix = "#" in operator
    plain = pattern.removeprefix("*") if is_prefix else pattern.removesuffix("*")
    if not _is_plain(plain):
        return UNKNOWN
    if plain == pattern:
        return value.removeprefix(plain) if is_prefix else value.removesuffix(plain)
    pieces = value.split(plain, 1) if operator in ("#", "%%") else value.rsplit(plain, 1)
    return pieces[-1] if is_prefix else pieces[0]
