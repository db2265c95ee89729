"""Sessions that did not write an item's diff say whether it may be ticked."""

from dataclasses import dataclass

from leopold_hooks.decisions.effort import Effort
from leopold_hooks.decisions.refine import Blocker, refine_blockers
from leopold_hooks.engine.board import Board
from leopold_hooks.engine.briefing import describe_plan, describe_task
from leopold_hooks.engine.jobs import Job
from leopold_hooks.engine.prompts import describe_diff
from leopold_hooks.engine.session import Launcher, Session, SessionError
from leopold_hooks.engine.stops import Halt, Stop
from leopold_hooks.harness.session import Access, Request
from leopold_hooks.parsing.replies import json_objects
from leopold_hooks.parsing.secrets import mask_known
from leopold_hooks.parsing.text import one_line
from leopold_hooks.prompt_text import bullets, paragraphs, section, template
from leopold_hooks.store.activity import ActivityLog
from leopold_hooks.store.logged import known_secrets, masked
from leopold_hooks.store.state import ALLOW_COMMIT, has_token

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
_ASKS_FOR_A_VERDICT = 3


@dataclass(frozen=True)
class Verdict:
    blockers: list[Blocker]
    summary: str
    remarks: list[str]  # findings that block nothing


def _worded(finding: Blocker) -> str:
    """The worker must mend it, so what only looks like a credential stays."""
    words = f"{finding.file}: {finding.issue}" if finding.file else finding.issue
    return mask_known(words, known_secrets())


def read_verdict(reply: str) -> Verdict | None:
    """The last verdict in a reply, or None if it cannot be read."""
    from jsonschema import Draft202012Validator  # slow to load, and commands do without it

    verdict = next((found for found in [*json_objects(reply)][::-1] if "ok" in found), None)
    if verdict is None or not Draft202012Validator(_VERDICT).is_valid(verdict):
        return None
    blockers, remarks, summary = list[Blocker](), list[Blocker](), verdict.get("summary", "")
    for finding in verdict.get("blocking", []):
        group = remarks if finding.get("severity", "").lower() in _HARMLESS else blockers
        group.append(Blocker(finding.get("file") or "", finding["issue"]))
    if not (blockers or verdict["ok"]):
        blockers = [Blocker("", summary or "The reviewer refused, and gave no reason.")]
    return Verdict(blockers, masked(summary), [_worded(remark) for remark in remarks])


def judging_session(
    launcher: Launcher, job: Job, access: Access, effort: Effort, activity: ActivityLog
) -> Session:
    """A session that judges others' work, on the client and the model that are set for that."""
    settings = launcher.settings
    harness = settings.review_harness
    is_other_client = harness and harness != launcher.client().name
    model = settings.review_model or ("" if is_other_client else settings.model)
    request = Request("", job.cwd, access, model=model, effort=effort.level, env=job.variables)
    return Session(launcher, job.task, request, activity, harness=harness)


class Reviewer:
    """Reviews one item, round by round."""

    def __init__(self, board: Board, launcher: Launcher, job: Job) -> None:
        self._board = board
        self._launcher = launcher
        self._job = job
        self._findings: list[str] = []

    def review(self, effort: Effort, claim: str, round_number: int) -> list[str]:
        """Return what must be mended before the item is ticked. Halts if no verdict can be had."""
        board, job = self._board, self._job
        has_scenarios = job.item.scenarios and self._launcher.settings.conformance
        panel = [["correctness", "conformance"] if has_scenarios else ["correctness"]]
        if effort.critical:
            panel.append(["security"])
        may_commit = has_token(board.project, ALLOW_COMMIT)
        material = {
            "plan": describe_plan(board, job),
            "item": describe_task(board, job),
            "claim": claim,
            "earlier": section("What the last round asked for", bullets(self._findings)),
            "diff": describe_diff(board, job, job.changes(with_commits=may_commit)),
        }
        verdicts = {lenses[0]: self._judge(lenses, effort, material) for lenses in panel}
        blockers = [blocker for verdict in verdicts.values() for blocker in verdict.blockers]
        refined = refine_blockers(board.project, blockers) if blockers else []
        self._findings = [_worded(blocker) for blocker in refined]
        board.log(
            "review",
            item=job.item.text,
            index=job.item.index,
            key=job.key,
            round=round_number,
            ok=not refined,
            blocking=len(refined),
            findings=self._findings,
            panel=[lens for lenses in panel for lens in lenses],
            verdicts=[
                {"lens": lens, "ok": not v.blockers, "summary": v.summary, "remarks": v.remarks}
                for lens, v in verdicts.items()
            ],
        )
        return self._findings

    def _judge(self, lenses: list[str], effort: Effort, material: dict[str, str]) -> Verdict:
        job = self._job
        self._launcher.progress.show(job.task, f"review of {lenses[0]}")
        brief = paragraphs(*(template(f"review-{lens}") for lens in lenses))
        prompt = template("review", lens=lenses[0], brief=brief, **material)
        try:
            try:
                return self._ask(prompt, effort)
            except SessionError:
                return self._ask(prompt, effort)  # one crash need not end the night
        except SessionError as error:
            raise self._halt(f"could not review {job.task}, since {error}") from None

    def _ask(self, prompt: str, effort: Effort) -> Verdict:
        job = self._job
        activity = ActivityLog(self._board.folder, job.item.index, job.key, "reviewer")
        session = judging_session(self._launcher, job, "read", effort, activity)
        for _ in range(_ASKS_FOR_A_VERDICT):
            reply = session.say(prompt)
            if verdict := read_verdict(reply):
                return verdict
            prompt = template("review-again")
        said = one_line(masked(reply), 200)
        raise self._halt(f'gave no verdict on {job.task} that can be read. It said: "{said}"')

    def _halt(self, fault: str) -> Halt:
        advice = "The work is kept. See `review_model` and `review_harness`, or use --no-review."
        return Halt(Stop.REVIEW_FAILED, f"The reviewer {fault.rstrip('.')}. {advice}")
