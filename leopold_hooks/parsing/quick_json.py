"""Reads JSON on the guard's common path, with the scanner that `json` itself is built on.

Importing `json` brings in `re` and `enum`, which take longer than judging a command does.
"""

from _json import make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    """The settings of `json.JSONDecoder()`, which the scanner reads."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(data: bytes) -> "Any":
    """Like `json.loads` for UTF-8, with or without a BOM. Raises `ValueError` for all else."""
    text = data.decode(errors="surrogatepass").removeprefix("\ufeff").strip(" \t\r\n")
    scanner: Any = make_scanner
    try:
        value, end = scanner(_Defaults)(text, 0)
    except (StopIteration, SystemError):  # the latter, if it finds no `json` to word its error
        raise ValueError("not JSON") from None
    if end < len(text):
        raise ValueError("more follows the JSON value")
    return value
