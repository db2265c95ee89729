"""The talk with an agent about one item, from its first prompt to its ending.

The driver and the in-session engine both hand each reply to `Exchange.hear`, and say what it
returns. All that must last from one reply to the next is in `Turn`.
"""

from dataclasses import dataclass, field, replace

from leopold_hooks.decisions.effort import Effort, route_effort
from leopold_hooks.engine.board import title
from leopold_hooks.engine.commands import RedCheck
from leopold_hooks.engine.feedback import take_amendments
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.prompts import describe_report, item_prompt
from leopold_hooks.engine.review import Reviewer
from leopold_hooks.engine.run import Run, wait_for_person
from leopold_hooks.engine.settle import routes_taken
from leopold_hooks.graph.outcomes import owed_keys
from leopold_hooks.parsing.replies import StatusBlock, read_decision, read_report
from leopold_hooks.parsing.text import name_files
from leopold_hooks.prompt_text import bullets, fenced, paragraphs, template
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.settings import brief_text

_MAX_QUESTIONS = 3


@dataclass
class Turn:
    attempt: int = 1
    is_reminded: bool = False
    open_question: str = ""
    questions: int = 0
    red_rounds: int = 0
    review_rounds: int = 0
    #: The reply that stands if the agent adds nothing, after it was told of an old red check.
    standing_reply: str = ""
    prose: str = ""
    decision: dict[str, str] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)


class Exchange:
    def __init__(
        self, run: Run, job: Job, turn: Turn | None = None, reviewer: Reviewer | None = None
    ) -> None:
        self._run = run
        self._board = run.board
        self._job = job
        self._item = job.item
        self._reviewer = reviewer
        self.turn = turn or Turn()
        self.effort = Effort("medium", False, "", "keywords")

    def open(self) -> str:
        """The first prompt of an attempt."""
        run, item = self._run, self._item
        iteration = run.meter.count_attempt()
        if self.turn.attempt == 1:
            charter = brief_text(self._board.project, "CHARTER.md")
            self.effort = route_effort(
                self._board.project, f"{item.text}\n{item.details}".strip(), charter
            )
        self._board.log(
            "item_start",
            item=item.text,
            index=item.index,
            kind=item.kind,
            iteration=iteration,
            effort=self.effort.level,
            critical=self.effort.critical,
            reason=self.effort.reason,
            source=self.effort.source,
        )
        return item_prompt(self._board, self._job, run.checks.commands)

    def retries(self, ending: Ending) -> bool:
        """Whether a failure gets another attempt, which `open` then begins."""
        run, item, attempt = self._run, self._item, self.turn.attempt
        if ending.ok or not item.traits.is_work or routes_taken(self._board, item, ending):
            return False
        self._board.log("item_incomplete", item=item.text, index=item.index, fails=attempt)
        if attempt >= run.settings.max_failures:
            return False
        run.progress.say(f"↻ {item.index}. Attempt {attempt} failed: {ending.summary}", "yellow")
        job = self._job
        job.earlier = replace(job.earlier, summary=ending.summary, findings=ending.findings)
        self.turn = Turn(attempt + 1)
        return True

    def hear(self, reply: str) -> str | Ending:
        """What to say next, or how the item ends."""
        turn = self.turn
        turn.decision = read_decision(reply) or turn.decision
        report = read_report(reply) or read_report(turn.standing_reply)
        prose = report.prose if report else reply.strip()
        # A later "Mended it." must not take the place of the output that other items read.
        if not (turn.is_reminded and turn.prose) and prose not in turn.prose:
            turn.prose = paragraphs(turn.prose, prose)
        if report is None:
            return self._remind("Your reply has no status block that can be read.")
        turn.signals |= report.signals
        if turn.open_question and report.status != "needs-decision":
            self._record_decision(turn.open_question, report)
        if report.status == "needs-decision":
            return self._ask(report.question or report.summary or title(self._item))
        if report.status == "blocked":
            return self.end(report.summary or "the agent is blocked", blocked=True)
        if owed := owed_keys(self._item, self._board.routed_keys, turn.signals):
            return self._remind(f"You must report a declared value for {', '.join(owed)}.")
        turn.is_reminded = False
        return self._check(reply) or self._review(report) or self._succeed(report)

    def end(self, summary: str, *, ok: bool = False, blocked: bool = False) -> Ending:
        item, turn = self._item, self.turn
        signals = turn.signals
        if not item.traits.may_edit:
            if edited := [change.path for change in self._job.changes()]:
                self._board.log(
                    "review_node_edited", item=item.text, index=item.index, files=edited
                )
                summary = f"it may only read, and yet these changed: {name_files(edited)}"
                ok, blocked, signals = False, False, {}
            event = "feedback" if item.traits.amends_plan else "gate"
            facts = {"kind": item.kind, "ok": ok, "summary": summary}
            self._board.log(event, item=item.text, index=item.index, **facts)
        elif not (ok or blocked):
            signals = {}  # they came with a claim of success that did not hold
        output = paragraphs(turn.prose, "" if summary in turn.prose else summary)
        return Ending(ok, summary, output, signals, blocked, turn.findings)

    def _remind(self, lack: str) -> str | Ending:
        if self.turn.is_reminded:
            return self.end(f"even after a reminder, the report fell short. {lack}")
        self.turn.is_reminded = True
        self._board.log("reminder", index=self._item.index, reason=lack)
        return paragraphs(lack, describe_report(self._board, self._item))

    def _ask(self, question: str) -> str | Ending:
        if self._run.settings.autonomy == "ask":
            raise wait_for_person(self._board, self._item, question)
        self.turn.questions += 1
        if self.turn.questions > _MAX_QUESTIONS:
            return self.end(f"it would not decide: {question}", blocked=True)
        self.turn.open_question, self.turn.decision = question, {}
        return paragraphs(template("decide", question=question), template("decision"))

    def _record_decision(self, fork: str, report: StatusBlock) -> None:
        """Write down a choice made in the person's stead. What is missing is not made up."""
        board, item, said = self._board, self._item, self.turn.decision
        diff, redo = board.command("diff", item.index), board.resume_command("--redo", item.index)
        fields = {
            "Persona": said.get("persona") or f"whoever answers for item {item.index}",
            "Fork": said.get("fork") or fork,
            "Charter": said.get("charter") or "no basis was named",
            "Decision": said.get("decision") or report.summary or "none was stated",
            "Why": said.get("why") or "no reason was given",
            "Reversal": said.get("reversal") or f"undo what `{diff}` shows, then `{redo}`",
        }
        heading = f"Item {item.index}: {title(item)}"
        log_decision(board.project, heading, fields, self._run.meter.attempts)
        lowered = {label.lower(): text for label, text in fields.items()}
        board.log("persona_decision", item=item.text, index=item.index, **lowered)
        self._run.progress.say(f"  Decided as {fields['Persona']}: {fields['Decision']}")
        self.turn.open_question = ""

    def _check(self, reply: str) -> str | Ending | None:
        run, job, turn = self._run, self._job, self.turn
        is_checked = self._item.traits.is_work or (self._item.traits.asks_person and job.changes())
        if not (run.settings.check and is_checked):
            return None
        run.progress.show(job.task, "checks")
        red = run.checks.run(job.cwd, job.key, self._item.index)
        new = [check for check in red if check.command not in run.checks.already_red]
        turn.findings = [f"`{check.command}` fails (exit {check.exit})." for check in new]
        if new:
            turn.red_rounds += 1
            turn.standing_reply = ""
            if turn.red_rounds > run.settings.max_review_rounds:
                return self.end(f"the check `{new[0].command}` still fails")
            run.progress.say(f"  {job.task}: {turn.findings[0]} Back to the worker.", "yellow")
            return template("check-failed", checks=_describe_checks(new))
        if red and not turn.standing_reply:
            turn.standing_reply = reply
            return template("check-was-red", checks=_describe_checks(red))
        turn.findings = [f"`{check.command}` fails, as it did before the run." for check in red]
        return None

    def _review(self, report: StatusBlock) -> str | Ending | None:
        run, turn = self._run, self.turn
        if not (self._reviewer and self._item.traits.is_work):
            return None
        turn.review_rounds += 1
        blockers = self._reviewer.review(self.effort, report.summary, turn.review_rounds)
        if not blockers:
            return None
        turn.findings, turn.standing_reply = blockers, ""
        if turn.review_rounds > run.settings.max_review_rounds:
            return self.end(f"review still blocks it: {blockers[0]}")
        run.progress.say(f"  {self._job.task}: review blocks it: {blockers[0]}", "yellow")
        return template("review-blocked", blockers=bullets(blockers))

    def _succeed(self, report: StatusBlock) -> Ending:
        if self._item.traits.asks_person:
            self._record_decision(self._item.text, report)
        ending = self.end(report.summary, ok=True)
        if ending.ok and self._item.traits.amends_plan:
            promotion, progress = self._run.settings.promotion, self._run.progress
            take_amendments(self._board, self._item, self.turn.prose, promotion, progress)
        return ending


def _describe_checks(checks: list[RedCheck]) -> str:
    return paragraphs(
        *(f"`{check.command}` exited {check.exit}:\n\n{fenced(check.output)}" for check in checks)
    )
