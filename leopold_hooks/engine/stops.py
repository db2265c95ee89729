"""Why a run ends, and what the person is told to do about it."""

from dataclasses import dataclass
from enum import StrEnum

from leopold_hooks.errors import INTERRUPTED, LeopoldError

PAUSED = 3


class Stop(StrEnum):
    """The values are stored in `state.json` and the event log."""

    COMPLETE = "plan_complete"
    ROUTED_COMPLETE = "routed_complete"
    CHOSEN_COMPLETE = "chosen_complete"
    REVISED = "revised"
    NOT_REVISED = "revision_failed"
    FAILED = "repeated_failure"
    CHECK_RED = "check_red"
    REVIEW_FAILED = "review_failed"
    STRANDED = "deadlock"
    INVALID_PLAN = "invalid_plan"
    BAD_KEY = "api_error"
    ERROR = "error"
    NEEDS_PERSON = "awaiting_human"
    UNCONFIRMED = "unconfirmed_tick"
    UNTICKED = "unticked"
    GIT_MOVED = "git_moved"
    ASKED_TO_STOP = "kill_switch"
    OUT_OF_ATTEMPTS = "iteration_budget"
    OUT_OF_MONEY = "budget_exceeded"
    RATE_LIMITED = "rate_limit"
    NO_PROGRESS = "no_progress"
    INTERRUPTED = "interrupted"


_GOES_ON = "`{resume}` goes on from here."
#: The exit status, and the advice that follows the cause.
_ENDINGS = {
    Stop.COMPLETE: (0, ""),
    Stop.ROUTED_COMPLETE: (0, ""),
    Stop.REVISED: (0, ""),
    Stop.NOT_REVISED: (1, ""),
    Stop.FAILED: (1, "`{resume}` tries it again."),
    Stop.CHOSEN_COMPLETE: (0, "`{resume}` does the rest."),
    Stop.CHECK_RED: (1, "Mend that or add a task that does, then `{resume}` looks again."),
    Stop.REVIEW_FAILED: (1, f"Mend that, then {_GOES_ON}"),
    Stop.STRANDED: (1, ""),
    Stop.INVALID_PLAN: (1, ""),
    Stop.BAD_KEY: (1, f"Mend that, then {_GOES_ON}"),
    Stop.ERROR: (1, f"Mend that, then {_GOES_ON}"),
    Stop.NEEDS_PERSON: (PAUSED, f"Then {_GOES_ON}"),
    Stop.UNCONFIRMED: (PAUSED, f"Then {_GOES_ON}"),
    Stop.UNTICKED: (PAUSED, ""),
    Stop.GIT_MOVED: (PAUSED, f"Then {_GOES_ON}"),
    Stop.ASKED_TO_STOP: (PAUSED, _GOES_ON),
    Stop.OUT_OF_ATTEMPTS: (PAUSED, "`{resume}` goes on from here, and counts anew."),
    Stop.OUT_OF_MONEY: (PAUSED, "`{resume}` goes on from here, with the budget anew."),
    Stop.RATE_LIMITED: (PAUSED, f"Later, {_GOES_ON}"),
    Stop.NO_PROGRESS: (PAUSED, _GOES_ON),
    Stop.INTERRUPTED: (INTERRUPTED, _GOES_ON),
}


@dataclass(frozen=True)
class RunEnd:
    """How a run ended, well or not."""

    reason: Stop
    cause: str

    @property
    def exit_status(self) -> int:
        return _ENDINGS[self.reason][0]

    def message(self, resume_command: str) -> str:
        advice = _ENDINGS[self.reason][1].format(resume=resume_command)
        stop = "." if advice and self.cause[-1:].isalnum() else ""  # a client's words may have none
        return f"{self.cause}{stop} {advice}".rstrip()


class Halt(LeopoldError):
    """Cuts a run short. An item that is at work stays open, and keeps what it has done."""

    def __init__(self, reason: Stop, cause: str, question: str = "") -> None:
        super().__init__(cause)
        self.end = RunEnd(reason, cause)
        self.question = question  # for the person, from the item that was at work
        self.exit_status = self.end.exit_status


def end_after(error: LeopoldError | OSError) -> RunEnd:
    """Any expected failure ends the run in good order. The records let the next one go on."""
    if isinstance(error, Halt):
        return error.end
    cause = str(error)
    if isinstance(error, OSError):
        cause = f"{error.filename or 'A file cannot be written'}: {error.strerror}"
    return RunEnd(Stop.ERROR, f"{cause.rstrip('.')}.")
