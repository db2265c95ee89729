"""`state.json`: whether the lock is on, and whose run it is. No other module spells its fields.

The guard loads this, so writing is imported late.
"""

import os

from leopold_hooks.parsing.quick_json import loads
from leopold_hooks.store.project import RUN_VARIABLE, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict, TypeVar, Unpack

    Value = TypeVar("Value")

    class Owner(TypedDict, total=False):
        engine: str
        claimed_at: str
        pid: int  # of a driver
        harness: str | None
        token: str  # with which a session claims an in-session run
        session_id: str  # of the session that has done so

    class Fields(TypedDict, total=False):
        active: bool
        locked_by_hand: bool | None
        owner: Owner | None
        session_id: None  # where Jonhvmp/leopold keeps the owner
        started_at: str
        stopped_reason: str | None
        plan: str
        resume: list[str]
        settings: dict[str, object] | None
        iteration: int
        max_iterations: int
        budget_usd: float | None
        spent_usd: float
        spent_tokens: int
        red_checks: list[str]
        awaiting_item: int | None
        awaiting_text: str | None
        turn: dict[str, Any] | None
        read_only: bool | None
        amendments_added: int
        amendments_plan: str
        amendments_of_other_plans: dict[str, int] | None


STATE = "state.json"
LOCK_MARK = "LOCKED"  # keeps the lock on if state.json is deleted
ALLOW_COMMIT = "ALLOW_GIT"
ALLOW_PUSH = "ALLOW_PUSH"
STOP = "STOP"
TOKENS = (ALLOW_COMMIT, ALLOW_PUSH, STOP)
READ_ONLY_VARIABLE = "LEOPOLD_READ_ONLY"  # set in the driver's sessions that may not edit
ITEM_VARIABLE = "LEOPOLD_ITEM"  # NUMBER:KEY, in the sessions that the driver starts for an item
ALLOWS_VARIABLE = "LEOPOLD_ITEM_ALLOWS"  # beside it: the item's `@allow` commands, one a line
DRIVER, IN_SESSION = "driver", "skill"  # the stored names of the two engines


class State:
    """A field of the wrong type reads as absent."""

    __slots__ = ("_fields", "is_driven", "is_locked", "is_readable")

    def __init__(self, project: Project) -> None:
        self._fields: dict[str, Any] = {}
        self.is_readable = True
        try:
            with open(project.path(STATE), "rb") as file:
                fields = loads(file.read())
            if not (isinstance(fields, dict) and isinstance(fields.get("active", False), bool)):
                raise ValueError("not a state")
            self._fields, is_active = fields, fields.get("active", False)
        except FileNotFoundError:
            is_active = os.path.exists(project.path(LOCK_MARK))
        except (OSError, ValueError, RecursionError):
            self.is_readable, is_active = False, True
        #: Whether the driver started this very process.
        self.is_driven = os.environ.get(RUN_VARIABLE) == project.root
        self.is_locked: bool = is_active or self.is_driven

    def _get(self, name: str, default: "Value") -> "Value":
        value = self._fields.get(name)
        return value if isinstance(value, type(default)) else default

    def _amount(self, name: str) -> float | None:
        value = self._fields.get(name)
        return value if isinstance(value, int | float) else None

    @property
    def _owner(self) -> "dict[str, Any]":
        return self._get("owner", {"session_id": self._fields.get("session_id")})

    @property
    def engine(self) -> str:
        """`DRIVER` or `IN_SESSION` while a run holds the lock, even a dead one. Else empty."""
        if not self.is_locked:
            return ""
        if "engine" not in self._owner and "orchestrator_pid" in self._fields:
            return DRIVER
        return str(self._owner.get("engine") or "")

    @property
    def is_locked_by_hand(self) -> bool:
        """Whether `leopold start` turned the lock on, so that the end of a run leaves it on."""
        has_no_run = not (self.engine or self.session_id)
        return self._get("active", False) and self._get("locked_by_hand", has_no_run)

    @property
    def session_id(self) -> str:
        return str(self._owner.get("session_id") or "")

    @property
    def claim_token(self) -> str:
        """Empty once a session has claimed the in-session run."""
        return str(self._owner.get("token") or "") if self.is_locked else ""

    def owns(self, session_id: str) -> bool:
        """Whether the session works for the active run."""
        is_owner = bool(session_id) and self.session_id == session_id
        return self.is_driven or (self.is_locked and is_owner)

    def is_read_only(self, session_id: str) -> bool:
        """Whether the session is on an item that may not edit, such as a gate."""
        if self.is_driven:
            return READ_ONLY_VARIABLE in os.environ
        return self.owns(session_id) and self._get("read_only", False)

    def item_of(self, session_id: str) -> tuple[int, str] | None:
        """The number and the key of the item that the session works on, in either engine."""
        if self.is_driven:
            index, _, key = os.environ.get(ITEM_VARIABLE, "").partition(":")
            return (int(index), key) if index.isdecimal() else None
        turn = self.turn if self.owns(session_id) else {}
        return (turn["index"], turn["key"]) if "index" in turn else None

    def item_allows(self, session_id: str) -> list[str]:
        """The `@allow` commands of the item that the session works on, in either engine."""
        if self.is_driven:
            return os.environ.get(ALLOWS_VARIABLE, "").splitlines()
        return list(self.turn.get("allows", ())) if self.owns(session_id) else []

    @property
    def started_at(self) -> float:
        """When the lock last went on, in seconds since the epoch, or 0."""
        from datetime import datetime

        try:
            return datetime.fromisoformat(self._get("started_at", "")).timestamp()
        except ValueError:
            return 0

    @property
    def stopped_reason(self) -> str | None:
        return self._get("stopped_reason", "") or None

    @property
    def plan(self) -> str:
        """The plan that runs or ran last, from the project's root. Empty before the first run."""
        return self._get("plan", "")

    @property
    def resume(self) -> list[str]:
        """The words behind `leopold` that go on with that run, apart from `--plan`."""
        return [str(word) for word in self._get("resume", list[object]())]

    @property
    def settings(self) -> dict[str, object] | None:
        """Those with which the run that holds the lock began."""
        settings = self._fields.get("settings")
        return settings if self.is_locked and isinstance(settings, dict) else None

    @property
    def attempts(self) -> int:
        return self._get("iteration", 0)

    @property
    def budget_usd(self) -> float | None:
        return self._amount("budget_usd")

    @property
    def spent_usd(self) -> float:
        return self._amount("spent_usd") or 0

    @property
    def spent_tokens(self) -> int:
        return self._get("spent_tokens", 0)

    @property
    def red_checks(self) -> set[str]:
        return set(self._get("red_checks", list[str]()))

    @property
    def turn(self) -> "dict[str, Any]":
        """What the in-session engine keeps about the item in hand. Empty between items."""
        return self._get("turn", {}) if self.is_locked else {}

    @property
    def amendments_added(self) -> int | None:
        """None if the count cannot be read."""
        count = self._fields.get("amendments_added") or 0
        return count if isinstance(count, int) and count >= 0 else None

    @property
    def amendments_plan(self) -> str:
        return self._get("amendments_plan", "")

    @property
    def amendments_of_other_plans(self) -> dict[str, int]:
        return self._get("amendments_of_other_plans", {})


def update_state(project: Project, **fields: "Unpack[Fields]") -> None:
    """Merge fields in, keeping unknown ones. `None` removes a field."""
    from leopold_hooks.store.files import exclusive, keep_corrupt, write_json

    with exclusive(project):
        state = State(project)
        path = project.path(STATE)
        if not state.is_readable:
            keep_corrupt(path)
        merged = {"active": state.is_locked, **state._fields, **fields}
        removed = {key for key, value in fields.items() if value is None}
        write_json(path, {key: value for key, value in merged.items() if key not in removed})


def has_token(project: Project, token: str) -> bool:
    return os.path.exists(project.path(token))
