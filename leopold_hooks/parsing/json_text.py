"""Reads JSON that a person wrote, refusing what `json.loads` would misread in silence."""

import json
from typing import Any, NoReturn

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import decode, one_line, split_lines


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f'"{one_line(key, 60)}" is given twice in one object')
        fields[key] = value
    return fields


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number")


def parse_json(data: bytes, name: str) -> Any:
    text = "\n".join(split_lines(decode(data, name)))
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        where = f"{name}:{error.lineno}"
        cause = f"{error.msg.removesuffix(' at')}, at column {error.colno}"
    except ValueError as error:
        where, cause = name, str(error)
    except RecursionError:
        where, cause = name, "it is nested too deeply"
    raise InputError(f"{where}: this is not valid JSON ({cause}). Correct it and try again.")
