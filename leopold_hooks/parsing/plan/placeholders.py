"""`#E3` and its cuts: how an item's text names the output of an earlier item."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

# ASCII word edges, because some scripts put no space around a word.
PLACEHOLDER = re.compile(
    r"#E(?<![\w&]#E)([1-9]\d{0,8})(?:\.(summary)|\.(head|last)=(\d{1,9}))?(?!\w)", re.ASCII
)
# How a `@tool` command, which takes no placeholder, names the same output.
OUTPUT_FILE = re.compile(r"""\$\{?LEOPOLD_OUT\}?"?/([1-9]\d{0,8})(?!\w)""", re.ASCII)


def placeholder_targets(text: str) -> list[int]:
    """The items that the text names, each once, in the order written."""
    return list(dict.fromkeys(int(found[1]) for found in PLACEHOLDER.finditer(text)))


def renumber_placeholders(text: str, mapping: Mapping[int, int]) -> str:
    """A number that `mapping` lacks stays as it is."""

    def renumber(found: re.Match[str]) -> str:
        number = int(found[1])
        return f"#E{mapping.get(number, number)}{text[found.end(1) : found.end()]}"

    return PLACEHOLDER.sub(renumber, text)


def without_reference_numbers(text: str) -> str:
    if "#E" not in text and "LEOPOLD_OUT" not in text:
        return text
    for pattern in (PLACEHOLDER, OUTPUT_FILE):
        text = pattern.sub(lambda found: found[0].replace(found[1], "", 1), text)
    return text


def _cut(output: str, placeholder: re.Match[str]) -> str:
    _, summary, end, count = placeholder.groups()
    if summary:
        return output.partition("\n")[0].rstrip()
    if end is None or len(output) <= int(count):
        return output
    return output[: int(count)] + "…" if end == "head" else "…" + output[len(output) - int(count) :]


def fill_placeholders(text: str, output_of: Callable[[int], str | None]) -> str:
    """One pass, so a placeholder inside an output stays text, as does one with no output."""

    def fill(placeholder: re.Match[str]) -> str:
        output = output_of(int(placeholder[1]))
        return placeholder[0] if output is None else _cut(output.strip(), placeholder)

    return PLACEHOLDER.sub(fill, text)
