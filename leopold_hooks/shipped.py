"""Finds `hooks/` and `templates/`: inside the package in a wheel, beside it in a checkout."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def shipped_path(name: str) -> str:
    in_wheel = os.path.join(_PACKAGE, "_shipped")
    return os.path.join(in_wheel if os.path.isdir(in_wheel) else os.path.dirname(_PACKAGE), name)


def shipped_text(name: str) -> str:
    with open(shipped_path(name), encoding="utf-8") as file:
        return file.read()
