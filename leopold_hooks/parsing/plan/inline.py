"""Backticks and HTML comments inside one line: what they hold is never a marker."""

from __future__ import annotations

import re

# The bound on backticks and the ban on a second `<!--` keep the search linear.
_OPAQUE = re.compile(
    r"(?<!`)(`{1,3})(?!`)(?P<code>.+?)(?<!`)\1(?!`)|(?P<comment><!--(?:(?!<!--).)*?-->)"
)


def _filler(span: re.Match[str]) -> str:
    return (" " if span["comment"] else "\0") * len(span[0])


def masked(text: str) -> str:
    """The text with code and comments blotted out, and every other character in its place."""
    return _OPAQUE.sub(_filler, text) if "`" in text or "<!--" in text else text


def without_comments(text: str) -> str:
    if "<!--" not in text:
        return text
    return _OPAQUE.sub(lambda span: "" if span["comment"] else span[0], text).strip()


def blank_comments(text: str) -> str:
    """Like `without_comments`, with every other character in its place."""
    if "<!--" not in text:
        return text
    return _OPAQUE.sub(lambda span: _filler(span) if span["comment"] else span[0], text)


def first_code_span(text: str) -> str | None:
    if "`" not in text:
        return None
    return next((span["code"].strip() for span in _OPAQUE.finditer(text) if span["code"]), None)
