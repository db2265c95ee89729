"""Backslash escapes, as `$'...'`, `echo -e` and `printf` read them."""

import re

_NAMED = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4})|(.))", re.DOTALL)


def _character(match: re.Match[str]) -> str:
    octal, hexadecimal, letter = match.groups()
    if letter:
        return _NAMED.get(letter, match[0])
    code = int(octal, 8) if octal else int(hexadecimal[1:], 16)
    return chr(code).encode(errors="replace").decode()


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text)
