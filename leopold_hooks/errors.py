"""Failures that are expected: each program prints them as one line, without a traceback."""

INTERRUPTED = 130


class LeopoldError(Exception):
    """The message says what is wrong and what to do next."""

    exit_status = 1


class InputError(LeopoldError):
    """Wrong usage, or input that is missing or cannot be read."""

    exit_status = 2
