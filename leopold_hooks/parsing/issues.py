"""Reads the output of `gh issue list --json number,title,body`."""

from dataclasses import dataclass

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.json_text import parse_json

MOST_BYTES = 64 << 20
_REMEDY = "Make it with `gh issue list --json number,title,body`."


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str


def _issue(fields: object, where: str) -> Issue:
    if not isinstance(fields, dict):
        raise InputError(f"{where} is not an object. {_REMEDY}")
    number, title, body = (fields.get(name) for name in ("number", "title", "body"))
    if type(number) is not int:
        raise InputError(f'{where} needs a whole number in "number". {_REMEDY}')
    if not isinstance(title, str):
        raise InputError(f'{where} needs text in "title". {_REMEDY}')
    if "body" not in fields or not isinstance(body, str | None):
        raise InputError(f'{where} needs text in "body". {_REMEDY}')
    return Issue(number, title, body or "")


def parse_issues(data: bytes, name: str) -> list[Issue]:
    if len(data) > MOST_BYTES:
        raise InputError(f"{name} is larger than 64 MiB. Give `gh issue list` a lower --limit.")
    entries = parse_json(data, name)
    if not isinstance(entries, list):
        raise InputError(f"{name} is not a list of issues. {_REMEDY}")
    return [_issue(fields, f"{name}: entry {place}") for place, fields in enumerate(entries, 1)]
