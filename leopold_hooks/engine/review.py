"""Sessions that did not write an item's diff say whether it may be ticked."""

from leopold_hooks.decisions.effort import Effort
from leopold_hooks.decisions.refine import Blocker, refine_blockers
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.jobs import Job
from leopold_hooks.engine.prompts import describe_diff, describe_item
from leopold_hooks.engine.session import Launcher, Session, SessionError
from leopold_hooks.harness.session import Request
from leopold_hooks.parsing.replies import json_objects
from leopold_hooks.prompt_text import template
from leopold_hooks.store.activity import ActivityLog

_FINDING = {
    "type": "object",
    "required": ["issue"],
    "properties": {
        "file": {"type": ["string", "null"]},
        "issue": {"type": "string"},
        "severity": {"type": "string"},
    },
}
_VERDICT = {
    "type": "object",
    "required": ["ok"],
    "properties": {
        "ok": {"type": "boolean"},
        "blocking": {"type": "array", "items": _FINDING},
        "summary": {"type": "string"},
    },
}
_HARMLESS = ("minor", "nit", "note", "info", "low", "suggestion", "warning", "non-blocking")


def read_verdict(reply: str) -> list[Blocker] | None:
    """The blockers of the last verdict in a reply, or None if it cannot be read."""
    from jsonschema import Draft202012Validator  # slow to load, and commands do without it

    verdict = next((found for found in [*json_objects(reply)][::-1] if "ok" in found), None)
    if verdict is None or not Draft202012Validator(_VERDICT).is_valid(verdict):
        return None
    blockers = [
        Blocker(finding.get("file") or "", finding["issue"])
        for finding in verdict.get("blocking", [])
        if finding.get("severity", "").lower() not in _HARMLESS
    ]
    if not blockers and not verdict["ok"]:
        return [Blocker("", verdict.get("summary") or "The reviewer refused, and gave no reason.")]
    return blockers


class Reviewer:
    def __init__(self, board: Board, launcher: Launcher, job: Job) -> None:
        self._board = board
        self._launcher = launcher
        self._job = job

    def _lenses(self, effort: Effort) -> list[str]:
        wanted = {
            "correctness": True,
            "security": effort.critical,
            "conformance": bool(self._job.item.scenarios) and self._launcher.settings.conformance,
        }
        return [lens for lens, is_wanted in wanted.items() if is_wanted]

    def review(self, effort: Effort, summary: str, round_number: int) -> list[str]:
        """Return what must be mended before the item is ticked."""
        board, launcher, job = self._board, self._launcher, self._job
        item, diff = describe_item(board, job), describe_diff(board, job, job.changes())
        model = launcher.settings.review_model or launcher.settings.model
        panel, blockers, unread = self._lenses(effort), [], []
        activity = ActivityLog(board.folder, job.item.index, job.key, "reviewer")
        for lens in panel:
            launcher.progress.show(job.task, f"review of {lens}")
            request = Request(
                "", job.cwd, "read", model=model, effort=effort.level, env=job.variables
            )
            brief = template(f"review-{lens}")
            prompt = template(
                "review", lens=lens, brief=brief, item=item, summary=summary, diff=diff
            )
            try:
                found = read_verdict(Session(launcher, job.task, request, activity).say(prompt))
            except SessionError:
                found = None
            blockers += found or []
            if found is None:
                unread.append(f"The {lens} review gave no readable verdict, so it has not passed.")
        refined = refine_blockers(board.project, blockers) if blockers else []
        findings = [f"{b.file}: {b.issue}" if b.file else b.issue for b in refined] + unread
        board.log(
            "review",
            item=job.item.text,
            index=job.item.index,
            round=round_number,
            ok=not findings,
            blocking=len(findings),
            findings=findings,
            panel=panel,
        )
        return findings
