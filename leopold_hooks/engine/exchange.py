"""The talk with an agent about one item, from its first prompt to its ending.

The driver and the in-session engine both hand each reply to `Exchange.hear`, and say what it
returns. All that must last from one reply to the next is in `Turn`.
"""

from dataclasses import dataclass, field, replace

from leopold_hooks.decisions.effort import Effort, route_effort
from leopold_hooks.engine.board import gist, title
from leopold_hooks.engine.briefing import asks_for_failing_test
from leopold_hooks.engine.checks import RedCheck
from leopold_hooks.engine.feedback import take_amendments
from leopold_hooks.engine.jobs import Ending, Job
from leopold_hooks.engine.prompts import describe_report, item_prompt
from leopold_hooks.engine.review import Reviewer
from leopold_hooks.engine.run import Run, wait_for_person
from leopold_hooks.engine.settle import routes_taken
from leopold_hooks.graph.outcomes import owed_keys
from leopold_hooks.parsing.replies import StatusBlock, read_decision, read_report
from leopold_hooks.parsing.text import name_files, one_line
from leopold_hooks.prompt_text import bullets, fenced, paragraphs, template
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.logged import masked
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
    #: Of the whole item, from its first `done`. Later replies tell only what they mended.
    summary: str = ""
    subject: str = ""
    #: The checks that were red when the attempt began.
    excused: list[str] = field(default_factory=list)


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
        self.turn.excused = sorted(run.checks.already_red)
        if self.turn.attempt == 1:
            charter = brief_text(self._board.project, "CHARTER.md")
            self.effort = route_effort(self._board.project, gist(item), charter)
        self._board.log(
            "item_start",
            item=item.text,
            index=item.index,
            key=self._job.key,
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
        self._board.log(
            "item_incomplete", item=item.text, index=item.index, key=self._job.key, fails=attempt
        )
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
        decision = {name: masked(text) for name, text in read_decision(reply).items()}
        turn.decision = decision or turn.decision
        report = _masked_report(reply) or _masked_report(turn.standing_reply)
        prose = report.prose if report else reply.strip()
        # A later "Mended it." must not take the place of the output that other items read.
        if not (turn.is_reminded and turn.prose) and prose not in turn.prose:
            turn.prose = paragraphs(turn.prose, prose)
        if report is None:
            return self._remind("Your reply has no status block that can be read.")
        if report.status == "partial":
            return self._remind(
                "Your STATUS has a reservation, so the item is not done. "
                "Finish it and report `done` alone, or report `blocked`."
            )
        turn.signals |= report.signals
        if turn.open_question and report.status != "needs-decision":
            self._record_decision(turn.open_question, report)
        if report.status == "needs-decision":
            return self._ask(report.question or report.summary or title(self._item))
        if report.status == "blocked":
            return self.end(report.summary or "the agent is blocked", blocked=True)
        if owed := owed_keys(self._item, self._board.routed_keys, turn.signals):
            return self._remind(f"You must report a declared value for {', '.join(owed)}.")
        if unmerged := self._job.unmerged_files():
            return self._remind(
                f"Work in another worktree is not in yours: {name_files(unmerged)}. "
                "Bring it over, or remove that worktree if its work is not wanted."
            )
        turn.is_reminded = False
        turn.summary = report.whole_summary or turn.summary or report.summary
        turn.subject = turn.subject or report.subject
        if report.whole_summary:
            turn.subject = report.subject
        return self._check(reply) or self._review(report) or self._succeed(report)

    def end(self, summary: str, *, ok: bool = False, blocked: bool = False) -> Ending:
        item, turn = self._item, self.turn
        signals = turn.signals
        if not ok:
            self._job.earlier = replace(self._job.earlier, left_red=[])
        if not item.traits.may_edit:
            if edited := [change.path for change in self._job.changes()]:
                self._board.log(
                    "review_node_edited",
                    item=item.text,
                    index=item.index,
                    key=self._job.key,
                    files=edited,
                )
                summary = f"it may only read, and yet these changed: {name_files(edited)}"
                ok, blocked, signals = False, False, {}
            event = "feedback" if item.traits.amends_plan else "gate"
            facts = {"kind": item.kind, "ok": ok, "summary": summary}
            self._board.log(event, item=item.text, index=item.index, key=self._job.key, **facts)
        elif not (ok or blocked):
            signals = {}  # they came with a claim of success that did not hold
        output = paragraphs(turn.prose, "" if summary in masked(turn.prose) else summary)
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
        board.log(
            "persona_decision", item=item.text, index=item.index, key=self._job.key, **lowered
        )
        self._run.progress.say(f"  Decided as {fields['Persona']}: {fields['Decision']}")
        self.turn.open_question = ""

    def _check(self, reply: str) -> str | Ending | None:
        run, job, turn, traits = self._run, self._job, self.turn, self._item.traits
        if not (traits.is_work or (traits.asks_person and job.changes())):
            return None
        hooks, red = run.checks.run_hooks(job), run.checks.run(job)
        red += [hook for hook in hooks if hook.runs_tests]
        hooks = [hook for hook in hooks if not hook.runs_tests]
        excused = {*turn.excused, *run.checks.already_red}
        new = [check for check in red if check.command not in excused]
        is_meant = bool(red) and asks_for_failing_test(self._board, job)
        if failing := hooks if is_meant else hooks + new:
            return self._send_back(failing)
        left_red = [check.command for check in red if is_meant]
        job.earlier = replace(job.earlier, left_red=left_red)
        if red and not turn.standing_reply:
            turn.standing_reply = reply
            return _mend("check-meant-red" if is_meant else "check-was-red", _describe(red))
        turn.findings = [f"`{check.command}` fails, which is not held against it." for check in red]
        return None

    def _send_back(self, failing: list[RedCheck]) -> str | Ending:
        run, turn = self._run, self.turn
        turn.findings = [f"`{check.command}` fails (exit {check.exit})." for check in failing]
        turn.red_rounds += 1
        turn.standing_reply = ""
        if turn.red_rounds > run.settings.max_review_rounds:
            return self.end(f"the check `{failing[0].command}` still fails")
        run.progress.say(f"  {self._job.task}: {turn.findings[0]} Back to the worker.", "yellow")
        return _mend("check-failed", _describe(failing))

    def _review(self, report: StatusBlock) -> str | Ending | None:
        run, turn = self._run, self.turn
        if not (self._reviewer and self._item.traits.is_work):
            return None
        turn.review_rounds += 1
        is_answer = report.summary != turn.summary
        claim = paragraphs(turn.summary, f"Since then: {report.summary}" if is_answer else "")
        blockers = self._reviewer.review(self.effort, claim, turn.review_rounds)
        if not blockers:
            return None
        turn.findings, turn.standing_reply = blockers, ""
        if turn.review_rounds > run.settings.max_review_rounds:
            return self.end(f"review still blocks it: {blockers[0]}")
        run.progress.say(f"  {self._job.task}: review blocks it: {blockers[0]}", "yellow")
        return _mend("review-blocked", bullets(blockers))

    def _succeed(self, report: StatusBlock) -> Ending:
        if self._item.traits.asks_person:
            self._record_decision(self._item.text, report)
        job = self._job
        subject = one_line(self.turn.subject, 200) or job.earlier.subject
        job.earlier = replace(job.earlier, subject=subject)
        if job.earlier.left_red:
            self._run.checks.excuse(job, job.earlier.left_red)
            command = job.earlier.left_red[0]
            self._run.progress.say(
                f"  `{command}` is red for now. The plan needs it green.", "yellow"
            )
        ending = self.end(self.turn.summary, ok=True)
        if ending.ok and self._item.traits.amends_plan:
            promotion, progress = self._run.settings.promotion, self._run.progress
            take_amendments(self._board, self._item, self.turn.prose, promotion, progress)
        return ending


def _masked_report(reply: str) -> StatusBlock | None:
    """What is stored for the person is masked at once: by morning the variables may be gone."""
    report = read_report(reply)
    return report and replace(
        report,
        summary=masked(report.summary),
        whole_summary=masked(report.whole_summary),
        question=masked(report.question),
        subject=masked(report.subject),
    )


def _mend(prompt: str, faults: str) -> str:
    return paragraphs(template(prompt, faults=faults), template("report-again"))


def _describe(checks: list[RedCheck]) -> str:
    return paragraphs(
        *(f"`{check.command}` exited {check.exit}:\n\n{fenced(check.output)}" for check in checks)
    )
