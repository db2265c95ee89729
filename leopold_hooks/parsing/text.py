"""What every text that a person or an agent wrote has in common."""

from leopold_hooks.errors import InputError

_CONTROLS = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "\ufffd"
)


def decode(data: bytes, name: str) -> str:
    """A BOM and the line ends stay in the text, so that an edit can keep every other byte."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        offset = error.start
    else:
        # UTF-16 without a BOM is valid UTF-8 with a NUL beside each letter.
        offset = data.find(0)
        if offset < 0:
            return text
    line = data.count(b"\n", 0, offset) + 1
    raise InputError(f"{name}:{line}: the file is not UTF-8 text. Save it with the UTF-8 encoding.")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, splits only where an editor would start a new line."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def one_line(text: str, width: int | None = None) -> str:
    """Text that cannot steer a terminal or start a new line, cut to `width` characters."""
    # Half a surrogate pair, from JSON or a file name, cannot be printed.
    flat = " ".join(text.split()).translate(_CONTROLS).encode(errors="replace").decode()
    return flat if width is None or len(flat) <= width else flat[: width - 1] + "…"


def printable(line: str) -> str:
    """A line with its spacing, and with a mark in the place of each control character."""
    shown = "\t".join(part.translate(_CONTROLS) for part in line.split("\t"))
    return shown.encode(errors="replace").decode()


def plain_lines(text: str) -> list[str]:
    """An agent's or a program's text with its layout, and with nothing that steers a terminal."""
    import re  # the guard's common path does without it

    colours = r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\(B|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))"
    return list(map(printable, split_lines(re.sub(colours, "", text).strip("\r\n"))))


def name_files(paths: list[str], most: int = 8) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(one_line, paths[:most])) + more
