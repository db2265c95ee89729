"""Sorts issues by kind and severity. What a model is not sure of goes to a person."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

from leopold_hooks.decisions.ask import ask
from leopold_hooks.decisions.contract import Failure, Json
from leopold_hooks.decisions.record import record
from leopold_hooks.decisions.result import Result
from leopold_hooks.parsing.issues import Issue
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import TRIAGE, decisions_folder, has_catalog
from leopold_hooks.store.project import Project

_QUESTIONS = ("kind", "severity", "needs_repro")
_NEEDS_A_PERSON = "needs a person"
_NOT_SET_UP = "no triage catalog; `leopold decisions use` adds one"
_MOST_TIMEOUTS_IN_A_ROW = 3


@dataclass(frozen=True)
class Triaged:
    """A field is `None` where the model was not sure. With no `kind`, `reason` says why."""

    issue: Issue
    kind: str | None = None
    severity: float | None = None
    needs_repro: bool | None = None
    reason: str = ""

    def as_json(self) -> Json:
        """Without the body, which is an outsider's text."""
        verdict = {name: value for name, value in vars(self).items() if name != "issue"}
        return {"number": self.issue.number, "title": self.issue.title, **verdict}


def _classify(result: Result[Triaged]) -> Triaged:
    issue, answer = result.fallback.issue, result.answers["kind"]
    if isinstance(answer, Failure):
        return Triaged(issue, reason=f"{answer.reason}: {answer.detail}")
    if kind := result.choice("kind"):
        return Triaged(issue, kind, result.score("severity"), result.noul("needs_repro"))
    if answer.band() == "escalate":
        return Triaged(issue, reason=f"perhaps {answer.value}, but the model is not sure enough")
    return result.fallback


def triage(project: Project, issues: Iterable[Issue]) -> list[Triaged]:
    if not has_catalog(project, TRIAGE):
        return [Triaged(issue, reason=_NOT_SET_UP) for issue in issues]
    report = []
    timeouts = 0
    for issue in issues:
        if timeouts == _MOST_TIMEOUTS_IN_A_ROW:
            report.append(Triaged(issue, reason="not asked, since the provider kept timing out"))
            continue
        unsure = Triaged(issue, reason="the model could not tell")
        state = {"item": asdict(issue)}
        result = ask(decisions_folder(project), TRIAGE, _QUESTIONS, state, fallback=unsure)
        timeouts = timeouts + 1 if result.failure and result.failure.reason == "timeout" else 0
        report.append(triaged := _classify(result))
        acted = [question for question in _QUESTIONS if getattr(triaged, question) is not None]
        record(project, TRIAGE, result, f"#{issue.number} {issue.title}", acted)
    return report


def _line(triaged: Triaged) -> str:
    notes = [triaged.reason] if triaged.reason else []
    if triaged.severity is not None:
        notes.append(f"severity {triaged.severity:.1f}")
    elif triaged.kind == "bug":
        notes.append("severity unknown")
    if triaged.needs_repro:
        notes.append("needs steps to reproduce")
    remark = f"  [{'; '.join(notes)}]" if notes else ""
    return f"  #{triaged.issue.number}  {one_line(triaged.issue.title, 80)}{remark}"


def _worst_first(triaged: Triaged) -> tuple[bool, float]:
    """An unknown severity may be the worst of all."""
    return triaged.severity is not None, -(triaged.severity or 0)


def report_lines(report: list[Triaged]) -> Iterator[str]:
    groups: dict[str, list[Triaged]] = {}
    for triaged in sorted(report, key=lambda each: each.kind or ""):
        groups.setdefault(triaged.kind or _NEEDS_A_PERSON, []).append(triaged)
    for place, (heading, members) in enumerate(groups.items()):
        if place:
            yield ""
        yield f"{one_line(heading)} ({len(members)})"
        yield from map(_line, sorted(members, key=_worst_first))
    if not groups:
        yield "No issues."
