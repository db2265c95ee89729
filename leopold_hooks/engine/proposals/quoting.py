"""Shows an agent's text to the person."""

from leopold_hooks.parsing.text import one_line, split_lines


def quoted_lines(text: str, margin: str = "  ") -> list[str]:
    """An agent's text with its layout, and with nothing that could steer a terminal."""
    lines = (line.expandtabs(4) for line in split_lines(text.strip("\n")))
    return [margin + " " * (len(line) - len(line.lstrip(" "))) + one_line(line) for line in lines]
