"""What a signal may look like. The limits keep work products off the bus."""

from leopold_hooks.errors import InputError

MAX_KEY = 64
MAX_VALUE = 256
_LETTERS = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")
_KEY_CHARACTERS = _LETTERS | frozenset("0123456789_.-")
_CONTROLS = frozenset(map(chr, (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)))


def key_problem(key: str) -> str | None:
    if key[:1] not in _LETTERS or not _KEY_CHARACTERS.issuperset(key):
        return "a key starts with a letter and holds only A-Z, a-z, digits, `_`, `.` and `-`"
    return f"a key has at most {MAX_KEY} characters" if len(key) > MAX_KEY else None


def value_problem(value: str) -> str | None:
    if not _CONTROLS.isdisjoint(value):
        return "a value is one line without control characters"
    return f"a value has at most {MAX_VALUE} characters" if len(value) > MAX_VALUE else None


def split_signal(text: str) -> tuple[str, str]:
    """`key=value`, or a bare `key`, which means `key=true`."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'`":
        value = value[1:-1]
    return key, value if equals else "true"


def parse_signal(text: str) -> tuple[str, str]:
    """A signal that a person typed on the command line."""
    key, value = split_signal(text)
    if problem := key_problem(key) or value_problem(value):
        raise InputError(f"{text!r} is not a signal: {problem}.")
    return key, value
