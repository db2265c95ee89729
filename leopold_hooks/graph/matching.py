"""Follows items from one version of a plan to the next."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher

from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.placeholders import without_reference_numbers

_ALIKE_IN_PLACE = 0.6
_ALIKE_ELSEWHERE = 0.9
_CLEAR_LEAD = 0.1  # by how much the best likeness must beat the second
_MOST_COMPARISONS = 2500
_COMPARED_CHARACTERS = 200

Group = tuple[list[int], list[int]]  # indices in the old plan and in the new one


class _Version:
    def __init__(self, plan: Plan) -> None:
        self.items = {item.index: item for item in plan.items}
        self.wording = {item.index: wording(item) for item in plan.items}
        self.partner: dict[int, int] = {}

    def unpaired(self) -> list[int]:
        return [index for index in self.items if index not in self.partner]

    def neighbours(self, *, is_old: bool, above: bool) -> dict[int, int]:
        """For each item, the old index of the nearest paired item above or below it."""
        nearest, found = 0, {}
        for index in self.items if above else reversed(self.items):
            found[index] = nearest
            if index in self.partner:
                nearest = index if is_old else self.partner[index]
        return found


def _trimmings(item: Item) -> Hashable:
    """All that can tell two items with the same text apart, and survives renumbering."""
    conditions = tuple(route.when for route in item.routes)
    details = without_reference_numbers(item.details)
    return item.kind, item.label, details, item.emits, item.needs, conditions, len(item.after)


def _likeness(old: str, new: str) -> float:
    old, new = (text[:_COMPARED_CHARACTERS].casefold() for text in (old, new))
    shorter, longer = sorted((set(old.split()), set(new.split())), key=len)
    if len(shorter) > 1 and shorter <= longer:
        return _ALIKE_ELSEWHERE + (1 - _ALIKE_ELSEWHERE) * len(shorter) / len(longer)
    by_words = SequenceMatcher(None, old.split(), new.split(), autojunk=False).ratio()
    by_letters = SequenceMatcher(None, old, new, autojunk=False)
    if by_letters.quick_ratio() < _ALIKE_IN_PLACE:
        return by_words
    # Letters alone make "Build the API" and "Build the docs" too alike, so words have a say.
    letters = by_letters.ratio()
    return letters if letters >= _ALIKE_ELSEWHERE else (letters + by_words) / 2


def _clear_winner(scores: dict[int, float], least: float) -> int | None:
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    has_lead = not others or scores[best] - scores[others[0]] >= _CLEAR_LEAD
    return best if scores[best] >= least and has_lead else None


class Matching:
    """Pairs only what it is sure of. For the rest it names the candidates."""

    def __init__(self, old: Plan, new: Plan) -> None:
        self._old, self._new = _Version(old), _Version(new)
        self._comparisons_left = _MOST_COMPARISONS
        self.new_index = self._old.partner
        self.old_index = self._new.partner
        self._pair_equal_texts()
        self._pair_reworded()
        self.may_have_become: dict[int, list[int]] = {}
        self.may_have_been: dict[int, list[int]] = {}
        for olds, news in (*self._gaps(), *self._groups(_same_text)):
            self.may_have_become.update(dict.fromkeys(olds, news))
            self.may_have_been.update(dict.fromkeys(news, olds))

    def _pair(self, olds: list[int], news: list[int]) -> None:
        self.new_index.update(zip(olds, news, strict=True))
        self.old_index.update(zip(news, olds, strict=True))

    def _groups(self, key: Callable[[_Version, int], Hashable]) -> list[Group]:
        """The unpaired items that share a key, where both versions have some."""
        groups: dict[Hashable, Group] = defaultdict(lambda: ([], []))
        for side, version in enumerate((self._old, self._new)):
            for index in version.unpaired():
                groups[key(version, index)][side].append(index)
        return [group for group in groups.values() if all(group)]

    def _beside_the_same_item(self, *, above: bool, by_text: bool) -> list[Group]:
        near = {
            version: version.neighbours(is_old=version is self._old, above=above)
            for version in (self._old, self._new)
        }
        return self._groups(
            lambda each, index: (near[each][index], by_text and each.wording[index])
        )

    def _gaps(self) -> Iterator[Group]:
        for above in (True, False):
            yield from self._beside_the_same_item(above=above, by_text=False)

    def _pair_equal_texts(self) -> None:
        for key in (_same_text, _same_item):
            for olds, news in self._groups(key):
                if len(olds) == len(news) == 1:
                    self._pair(olds, news)
        for above in (True, False):
            self._pair_in_order(self._beside_the_same_item(above=above, by_text=True))
        self._pair_in_order(self._groups(_same_text))

    def _pair_in_order(self, groups: list[Group]) -> None:
        for olds, news in groups:
            if len(olds) == len(news):
                self._pair(olds, news)

    def _pair_reworded(self) -> None:
        for olds, news in self._gaps():
            self._pair_alike(olds, news, _ALIKE_IN_PLACE)
        self._pair_alike(self._old.unpaired(), self._new.unpaired(), _ALIKE_ELSEWHERE)
        for olds, news in self._gaps():
            if olds == news:  # rewritten where they stand, so no number has changed its meaning
                self._pair(olds, news)

    def _pair_alike(self, olds: list[int], news: list[int], least: float) -> None:
        if not 0 < len(olds) * len(news) <= self._comparisons_left:
            return
        self._comparisons_left -= len(olds) * len(news)
        was, now = self._old.wording, self._new.wording
        scores = {old: {new: _likeness(was[old], now[new]) for new in news} for old in olds}
        for old in olds:
            new = _clear_winner(scores[old], least)
            if new and _clear_winner({each: scores[each][new] for each in olds}, least) == old:
                self._pair([old], [new])


def _same_text(version: _Version, index: int) -> Hashable:
    return version.wording[index]


def _same_item(version: _Version, index: int) -> Hashable:
    return version.wording[index], _trimmings(version.items[index])
