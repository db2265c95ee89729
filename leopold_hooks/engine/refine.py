"""Thins out a review panel's blockers before they go back to the worker."""

from dataclasses import dataclass

from leopold_hooks.store.project import Project


@dataclass(frozen=True)
class Blocker:
    file: str
    issue: str


def _without_repeats(blockers: list[Blocker]) -> list[Blocker]:
    first: dict[tuple[str, ...], Blocker] = {}
    for blocker in blockers:
        first.setdefault((blocker.file.casefold(), *blocker.issue.casefold().split()), blocker)
    return list(first.values())


def refine_blockers(project: Project, blockers: list[Blocker]) -> list[Blocker]:
    return _without_repeats(blockers)
