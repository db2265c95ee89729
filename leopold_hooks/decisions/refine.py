"""Thins out a review panel's blockers before they go back to the worker.

A duplicate that stays costs a turn, and a defect that goes costs a bug. So a blocker goes only
on a confident answer, and none goes if the provider fails.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from leopold_hooks.store.catalogs import REVIEW, decisions_folder, has_catalog
from leopold_hooks.store.project import Project

if TYPE_CHECKING:
    from leopold_hooks.decisions.result import Result

_MOST_ASKED_ABOUT = 10  # pairs grow with the square; blockers past these stay as they are


@dataclass(frozen=True)
class Blocker:
    file: str
    issue: str


@dataclass(frozen=True)
class _Doubt:
    """A question, and the answer on which a blocker would go."""

    blocker: Blocker
    question: str
    state: dict[str, Blocker]
    goes_on: bool


def _without_repeats(blockers: list[Blocker]) -> list[Blocker]:
    first: dict[tuple[str, ...], Blocker] = {}
    for blocker in blockers:
        first.setdefault((blocker.file.casefold(), *blocker.issue.casefold().split()), blocker)
    return list(first.values())


def _doubts(blockers: list[Blocker]) -> Iterator[_Doubt]:
    # Matters of taste go first, so that no defect is merged into a blocker that then goes.
    for blocker in blockers:
        yield _Doubt(blocker, "is_defect", {"finding": blocker}, goes_on=False)
    for earlier, later in combinations(blockers, 2):
        yield _Doubt(later, "same_defect", {"a": earlier, "b": later}, goes_on=True)


def refine_blockers(project: Project, blockers: list[Blocker]) -> list[Blocker]:
    panel = _without_repeats(blockers)
    if not has_catalog(project, REVIEW):
        return panel
    from leopold_hooks.decisions.ask import ask  # slow to load, and most projects ask no model
    from leopold_hooks.decisions.record import record

    asked: list[tuple[_Doubt, Result[list[Blocker]]]] = []
    gone: dict[Blocker, _Doubt] = {}
    for doubt in _doubts(panel[:_MOST_ASKED_ABOUT]):
        if not gone.keys().isdisjoint(doubt.state.values()):
            continue
        state = {role: asdict(blocker) for role, blocker in doubt.state.items()}
        result = ask(decisions_folder(project), REVIEW, [doubt.question], state, fallback=panel)
        asked.append((doubt, result))
        if result.failure:
            gone.clear()
            break
        if result.noul(doubt.question, "lower") is doubt.goes_on:
            gone[doubt.blocker] = doubt
    for doubt, result in asked:
        subject = " | ".join(f"{each.file}: {each.issue}" for each in doubt.state.values())
        acted = [doubt.question] if gone.get(doubt.blocker) is doubt else []
        record(project, REVIEW, result, subject, acted)
    return [blocker for blocker in panel if blocker not in gone]
