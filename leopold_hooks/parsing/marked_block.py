"""Our own lines in someone else's file, between two `#` comments."""

import re

_BEGIN, _END = "# leopold: begin", "# leopold: end"
_BLOCK = re.compile(rf"^{_BEGIN}\r?\n(.*?)^{_END}\r?$\n?", re.MULTILINE | re.DOTALL)


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def block_lines(text: str) -> list[str]:
    found = _BLOCK.search(text)
    return found[1].splitlines() if found else []


def with_block(text: str, lines: list[str]) -> str:
    """Replaces the block where it stands, or adds it at the end."""
    newline = line_end(text)
    block = newline.join([_BEGIN, *lines, _END, ""])
    if found := _BLOCK.search(text):
        return text[: found.start()] + block + text[found.end() :]
    return text + (newline if text and not text.endswith("\n") else "") + block


def without_block(text: str) -> str:
    return _BLOCK.sub("", text)
