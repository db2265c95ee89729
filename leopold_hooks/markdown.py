"""Markdown in which a person's or an agent's words stay words.

They make no heading, link, image or HTML, and on a code host they notify nobody and close no issue.
"""

import re

from leopold_hooks.parsing.text import one_line, plain_lines

_SPAN = r"(?<!`)`[^`]+`(?!`)"
_WORD = re.compile(rf"(?:{_SPAN}|\S)+")
# A code host finds these in the rendered text, so a backslash does not stop them. A code span does.
_LIVE = re.compile(r"(?i)@|://|www\.|#\d|\bgh-\d|:[\w+-]{1,40}:")
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([-+=.)])")


def _fence_for(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: str) -> str:
    text = one_line(text)
    fence, gap = _fence_for(text, 1), " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}"


def _inert_word(word: str) -> str:
    parts = re.split(f"({_SPAN})", word)
    if any(_LIVE.search(part) for part in parts[::2]):
        start, end = len(word) - len(word.lstrip("(")), len(word.rstrip(".,;)"))
        return word[:start] + code(word[start:end]) + word[end:]
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def inline(text: str) -> str:
    """One line of text. Only its code spans keep their meaning."""
    inert = _WORD.sub(lambda word: _inert_word(word[0]), one_line(text))
    return _BLOCK_START.sub(r"\1\\\2", inert)


def block(text: str, language: str = "") -> list[str]:
    fence = _fence_for(text := "\n".join(plain_lines(text)), 3)
    return [fence + language, *text.split("\n"), fence]
