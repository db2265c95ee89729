"""How hard an agent should think about an item."""

from leopold_hooks.engine.effort_words import Effort, effort_by_keywords
from leopold_hooks.store.project import Project

__all__ = ["Effort", "route_effort"]


def route_effort(project: Project, item_text: str, charter: str) -> Effort:
    return effort_by_keywords(item_text, charter)
