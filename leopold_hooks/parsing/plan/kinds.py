"""The kinds of item, and what sets each apart. Other code asks for a trait, never for a name."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal


class Kind:
    __slots__ = ("access", "amends_plan", "asks_person", "is_command", "is_work", "judges_diff")

    def __init__(
        self,
        access: Literal["write", "verify", "read"],
        *,
        is_work: bool = False,
        is_command: bool = False,
        judges_diff: bool = False,
        asks_person: bool = False,
        amends_plan: bool = False,
    ) -> None:
        #: `verify` may run commands and `read` may not. Neither may change a file.
        self.access = access
        #: It needs no marker. It is checked, reviewed and tried again, and may get a worktree.
        self.is_work = is_work
        #: Its text goes to bash and to no agent, and its exit status is a signal.
        self.is_command = is_command
        #: Its agent is shown what the run has changed.
        self.judges_diff = judges_diff
        #: It is a decision: the person's, or an agent's in their stead.
        self.asks_person = asks_person
        #: Its agent is shown the run's events, and may propose items.
        self.amends_plan = amends_plan

    @property
    def may_edit(self) -> bool:
        return self.access == "write"


KIND_TABLE = {
    "work": Kind("write", is_work=True),
    "gate": Kind("read", judges_diff=True),
    "verify": Kind("verify", judges_diff=True),
    "tool": Kind("write", is_command=True),
    "human": Kind("write", asks_person=True),
    "feedback": Kind("read", amends_plan=True),
}
