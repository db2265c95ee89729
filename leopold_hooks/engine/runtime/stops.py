"""Why a run ends. The names are stored in `state.json` and the event log."""

from enum import StrEnum

from leopold_hooks.errors import LeopoldError


class Stop(StrEnum):
    COMPLETE = "plan_complete"
    ROUTED_COMPLETE = "routed_complete"
    FAILED = "repeated_failure"
    STRANDED = "deadlock"
    INVALID_PLAN = "invalid_plan"
    BAD_KEY = "api_error"
    ERROR = "error"
    NEEDS_PERSON = "awaiting_human"
    UNTICKED = "unticked"
    ASKED_TO_STOP = "kill_switch"
    OUT_OF_ATTEMPTS = "iteration_budget"
    OUT_OF_MONEY = "budget_exceeded"
    RATE_LIMITED = "rate_limit"
    NO_PROGRESS = "no_progress"
    INTERRUPTED = "interrupted"


PAUSED = 3
_EXIT_STATUS = {
    **dict.fromkeys(Stop, PAUSED),
    **dict.fromkeys((Stop.COMPLETE, Stop.ROUTED_COMPLETE), 0),
    **dict.fromkeys((Stop.FAILED, Stop.STRANDED, Stop.INVALID_PLAN, Stop.BAD_KEY, Stop.ERROR), 1),
    Stop.INTERRUPTED: 130,
}


class Halt(LeopoldError):
    """The run ends here. An item that this cuts short stays open, and keeps its work."""

    def __init__(self, reason: Stop, message: str, question: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        self.question = question
        self.exit_status = _EXIT_STATUS[reason]
