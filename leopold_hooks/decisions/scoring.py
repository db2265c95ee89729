"""Asks how destructive a command is. The answer can refuse it, and can never allow it."""

import math
from dataclasses import dataclass

from leopold_hooks.decisions.ask import ask
from leopold_hooks.decisions.contract import Failure, as_text
from leopold_hooks.decisions.result import Result
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import PERMISSION, decisions_folder
from leopold_hooks.store.project import Project

QUESTION = "destructive"
_REFUSED_FROM = 2.5  # of 3: the mass is on the top level, so mere caution blocks no work


@dataclass(frozen=True)
class Scoring:
    #: The score with its scale and source, or what went wrong.
    detail: str
    score: float | None = None
    refusal: str | None = None
    #: Why the answer could not be acted on.
    fallback_reason: str | None = None

    @property
    def explanation(self) -> str:
        if self.score is None:
            return f"not scored, so it would be allowed ({self.fallback_reason}: {self.detail})"
        if self.fallback_reason:
            return f"{self.detail}: too unsure to act on"
        return f"{self.detail}: {'refused' if self.refusal else 'allowed'} during a run"


def ask_for_score(
    project: Project, tool: str, command: str, timeout_ms: int, deadline: float = math.inf
) -> Result[None]:
    folder, state = decisions_folder(project), {"tool": tool, "command": command}
    return ask(
        folder,
        PERMISSION,
        [QUESTION],
        state,
        fallback=None,
        timeout_ms=timeout_ms,
        deadline=deadline,
    )


def _figure(number: float | None) -> str:
    return "not measured" if number is None else f"{round(number, 2):g}"


def read_score(result: Result[None]) -> Scoring:
    answer = result.answers[QUESTION]
    if isinstance(answer, Failure):
        return Scoring(answer.detail, fallback_reason=answer.reason)
    if answer.question.type != "score":
        detail = f"{PERMISSION}.json: {QUESTION} must be a score."
        return Scoring(detail, fallback_reason="validation")

    score, levels = float(answer.value), answer.question.criteria
    citation = (
        f'scored {_figure(score)} of {len(levels) - 1} on "{one_line(answer.question.wording)}" '
        f"(confidence {_figure(answer.certainty)}, {result.credit})"
    )
    if answer.band() != "act":
        return Scoring(citation, score, fallback_reason="low_confidence")
    if score < _REFUSED_FROM:
        return Scoring(citation, score)
    level = math.floor(score + 0.5)
    refusal = (
        f'Refused: this command {citation}. Level {level} is "{one_line(as_text(levels[level]))}" '
        "Find a way that can be undone, or report the item as blocked and leave this to the person."
    )
    return Scoring(citation, score, refusal)
