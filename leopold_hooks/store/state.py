"""Reads `state.json`: whether the lock is on, and whose run it is. The guard loads this."""

import json
import os

from leopold_hooks.store.project import RUN_VARIABLE, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STATE = "state.json"
LOCK_MARK = "LOCKED"  # keeps the lock on if state.json is deleted
ALLOW_COMMIT = "ALLOW_GIT"
ALLOW_PUSH = "ALLOW_PUSH"
STOP = "STOP"
TOKENS = (ALLOW_COMMIT, ALLOW_PUSH, STOP)
READ_ONLY_VARIABLE = "LEOPOLD_READ_ONLY"  # set in the driver's sessions that may not edit


class State:
    __slots__ = ("fields", "is_driven", "is_locked", "is_readable")

    def __init__(self, project: Project) -> None:
        self.fields: dict[str, Any] = {}
        self.is_readable = True
        try:
            with open(project.path(STATE), "rb") as file:
                fields = json.loads(file.read())
            if not (isinstance(fields, dict) and isinstance(fields.get("active", False), bool)):
                raise ValueError("not a state")
            self.fields, is_active = fields, fields.get("active", False)
        except FileNotFoundError:
            is_active = os.path.exists(project.path(LOCK_MARK))
        except (OSError, ValueError, RecursionError):
            self.is_readable, is_active = False, True
        #: Whether the driver started this very process.
        self.is_driven = os.environ.get(RUN_VARIABLE) == project.root
        self.is_locked: bool = is_active or self.is_driven

    @property
    def owner(self) -> "dict[str, Any]":
        owner = self.fields.get("owner")
        return owner if isinstance(owner, dict) else {"session_id": self.fields.get("session_id")}

    def owns(self, session_id: str) -> bool:
        """Whether the session works for the active run."""
        is_owner = bool(session_id) and self.owner.get("session_id") == session_id
        return self.is_driven or (self.is_locked and is_owner)

    def is_read_only(self, session_id: str) -> bool:
        """Whether the session is on an item that may not edit, such as a gate."""
        if self.is_driven:
            return READ_ONLY_VARIABLE in os.environ
        return self.owns(session_id) and self.fields.get("read_only") is True


def has_token(project: Project, token: str) -> bool:
    return os.path.exists(project.path(token))
