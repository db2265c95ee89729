"""`events.jsonl`: what happened, one flat object on each line."""

from leopold_hooks.store.journal import append_row, timestamp
from leopold_hooks.store.project import Project

EVENTS = "events.jsonl"


def log_event(project: Project, event: str, **fields: object) -> None:
    append_row(project.path(EVENTS), {"ts": timestamp(), "event": event, **fields})
