"""Finds the word that a slip of the finger stood for, however many words are known."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_SHORTEST = 3  # shorter words are one slip away from too many others
_LONGEST = 64


def _forms(word: str) -> list[str]:
    """Two words share a form if a letter was added, dropped, changed or swapped."""
    word = word.lower()
    if not _SHORTEST <= len(word) <= _LONGEST:
        return [word]
    return [word, *(word[:cut] + word[cut + 1 :] for cut in range(len(word)))]


class Speller:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = words
        self._by_form: dict[str, str] | None = None

    def closest(self, word: str) -> str | None:
        if self._by_form is None:
            self._by_form = {form: known for known in self._words for form in _forms(known)}
        return next((self._by_form[form] for form in _forms(word) if form in self._by_form), None)
