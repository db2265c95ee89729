"""Finds references that kept their number while the item that they named moved away."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from leopold_hooks.graph.edges import leads_to, predecessors
from leopold_hooks.graph.finding import Finding, clipped, listed, named
from leopold_hooks.graph.matching import Matching
from leopold_hooks.parsing.plan.identity import wording
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.references import OUTPUT, Reference, references

_MOST_CANDIDATES = 8


class Stale(NamedTuple):
    item: Item
    reference: Reference
    meant: Item  # as it was in the old plan
    candidates: list[int]  # where that item may be now; none if it is gone
    is_certain: bool


def _by_role(found: list[Reference]) -> dict[str, list[Reference]]:
    roles = defaultdict(list)
    for reference in found:
        roles[reference.role].append(reference)
    return roles


def _left_alone(was: list[int], now: list[Reference], moved: dict[int, int]) -> list[Reference]:
    """Of one item's references in one role, those that the author has not seen to."""
    old, written = set(was), {reference.number for reference in now}
    right = {moved[number] for number in old if number in moved}
    if written == right and len(written) == len(now):
        return []
    if len(was) == len(now):
        return [each for number, each in zip(was, now, strict=True) if each.number == number]
    if old <= written and not (right and right <= written):
        return [each for each in now if each.number in old]
    untended = {number for number in old - right if moved.get(number) not in written}
    return [each for each in now if each.number in untended]


class _Comparison:
    def __init__(self, old: Plan, new: Plan) -> None:
        self.old, self.new = old, new
        self.matching = Matching(old, new)
        self.old_edges = predecessors(old)

    def stale(self) -> Iterator[Stale]:
        for item in self.new.items:
            if paired := self.matching.old_index.get(item.index):
                yield from self._stale_in(item, paired, is_same=True)
                continue
            candidates = self.matching.may_have_been.get(item.index, [])[:_MOST_CANDIDATES]
            doubts = (self._stale_in(item, each, is_same=False) for each in candidates)
            yield from {stale.reference: stale for each in doubts for stale in each}.values()

    def _stale_in(self, item: Item, old_index: int, *, is_same: bool) -> Iterator[Stale]:
        moved = self.matching.new_index
        before = _by_role(references(self.old, self.old.items[old_index - 1]))
        for role, now in _by_role(references(self.new, item)).items():
            for reference in _left_alone([each.number for each in before[role]], now, moved):
                number = reference.number
                if moved.get(number) == number or not 0 < number <= len(self.old.items):
                    continue
                if role == OUTPUT and not leads_to(self.old_edges, number, old_index):
                    continue  # it was plain text
                meant = self.old.items[number - 1]
                if number in moved:
                    yield Stale(item, reference, meant, [moved[number]], is_same)
                elif is_same or wording(item) == wording(self.old.items[old_index - 1]):
                    candidates = self.matching.may_have_become.get(number, [])
                    yield Stale(item, reference, meant, candidates, is_certain=False)


def stale_references(old: Plan, new: Plan) -> list[Stale]:
    pairs = zip(old.items, new.items, strict=False)
    if len(old.items) <= len(new.items) and all(
        was.after == now.after and wording(was) == wording(now) for was, now in pairs
    ):
        return []
    return list(_Comparison(old, new).stale())


def repairs(stale: list[Stale]) -> dict[Reference, int]:
    """The new number for each reference that leaves no doubt."""
    return {each.reference: each.candidates[0] for each in stale if each.is_certain}


def _as_written(stale: Stale) -> str:
    role, number = stale.reference.role, stale.reference.number
    if role == OUTPUT:
        return f"$LEOPOLD_OUT/{number}" if stale.item.traits.is_command else f"#E{number}"
    return f"(after: {number})" if role == "after" else f"@{clipped(role)} -> {number}"


def retargeted(stale: Stale, plan: Plan, fix_command: str) -> Finding:
    number, index = stale.reference.number, stale.item.index
    now = named(plan.items[number - 1]) if number <= len(plan.items) else "no item"
    meant = f'`{_as_written(stale)}` in item {index} meant "{clipped(stale.meant.text)}"'
    if stale.is_certain:
        message = f"{meant}, which is now item {stale.candidates[0]}. It names {now} instead."
        fix = f"Change it to {stale.candidates[0]}, or run `{fix_command}`."
    elif stale.candidates:
        message = f"{meant}, which may now be item {listed(stale.candidates)}: cannot tell."
        fix = f"It names {now}. Check that, and change the number by hand if it is wrong."
    else:
        message = f"{meant}, which was deleted or rewritten. It names {now} instead."
        fix = "Remove the reference, or give it the number of the item that you mean."
    return Finding("retargeted", stale.reference.line, index, message, fix, target=number)
