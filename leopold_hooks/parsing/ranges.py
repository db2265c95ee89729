"""Lists of item numbers as people type them: `3,5-8`."""

import re
from collections.abc import Iterable
from itertools import groupby

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.text import one_line

_RANGE = re.compile(r"([0-9]{1,9})(?:[-–]([0-9]{1,9}))?")


def read_ranges(text: str, flag: str) -> list[range]:
    ranges = []
    for part in re.split(r"[,\s]+", re.sub(r"\s*([-–])\s*", r"\1", text).strip(", ")):
        found = _RANGE.fullmatch(part)
        numbers = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not numbers:
            raise InputError(f"{flag} takes numbers such as 3,5-8, not {one_line(text, 80)!r}.")
        ranges.append(numbers)
    return ranges


def as_ranges(numbers: Iterable[int]) -> str:
    by_run = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in pairs] for _, pairs in by_run)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
