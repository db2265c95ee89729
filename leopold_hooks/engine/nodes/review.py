"""Sessions that did not write an item's diff say whether it may be ticked."""

from jsonschema import Draft202012Validator

from leopold_hooks.engine.judging.effort import Effort
from leopold_hooks.engine.judging.refine import Blocker, refine_blockers
from leopold_hooks.engine.nodes.briefing import describe_diff, describe_item
from leopold_hooks.engine.running.run import Job, Run
from leopold_hooks.engine.runtime.prompts import template
from leopold_hooks.engine.runtime.sessions import Session, SessionError
from leopold_hooks.harness.session import Request
from leopold_hooks.parsing.replies import json_objects

_FINDING = {
    "type": "object",
    "required": ["issue"],
    "properties": {
        "file": {"type": ["string", "null"]},
        "issue": {"type": "string"},
        "severity": {"type": "string"},
    },
}
_VERDICT = Draft202012Validator(
    {
        "type": "object",
        "required": ["ok"],
        "properties": {
            "ok": {"type": "boolean"},
            "blocking": {"type": "array", "items": _FINDING},
            "summary": {"type": "string"},
        },
    }
)
_HARMLESS = ("minor", "nit", "note", "info", "low", "suggestion", "warning", "non-blocking")


def read_verdict(reply: str) -> list[Blocker] | None:
    """The blockers of the last verdict in a reply, or None if it cannot be read."""
    verdict = next((found for found in [*json_objects(reply)][::-1] if "ok" in found), None)
    if verdict is None or not _VERDICT.is_valid(verdict):
        return None
    blockers = [
        Blocker(finding.get("file") or "", finding["issue"])
        for finding in verdict.get("blocking", [])
        if finding.get("severity", "").lower() not in _HARMLESS
    ]
    if not blockers and not verdict["ok"]:
        return [Blocker("", verdict.get("summary") or "The reviewer refused, and gave no reason.")]
    return blockers


def lenses(run: Run, job: Job, effort: Effort) -> list[str]:
    wanted = {
        "correctness": True,
        "security": effort.critical,
        "conformance": bool(job.item.scenarios) and run.settings.conformance,
    }
    return [lens for lens, is_wanted in wanted.items() if is_wanted]


def review(run: Run, job: Job, effort: Effort, summary: str, round_number: int) -> list[str]:
    """What must be mended before the item is ticked."""
    item, diff = describe_item(run, job), describe_diff(run, job, run.changes_of(job))
    model = run.settings.review_model or run.settings.model
    panel, blockers, unread = lenses(run, job, effort), [], []
    for lens in panel:
        run.progress.show(job.task, f"review of {lens}")
        request = Request("", job.cwd, "read", model=model, effort=effort.level)
        brief = template(f"review-{lens}")
        prompt = template("review", lens=lens, brief=brief, item=item, summary=summary, diff=diff)
        try:
            found = read_verdict(Session(run, job.task, request).say(prompt))
        except SessionError:
            found = None
        blockers += found or []
        if found is None:
            unread.append(f"The {lens} review gave no readable verdict, so it has not passed.")
    refined = refine_blockers(run.project, blockers) if blockers else []
    findings = [f"{b.file}: {b.issue}" if b.file else b.issue for b in refined] + unread
    run.log(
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
