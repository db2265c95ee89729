"""Acts on a verdict: takes the snapshot, and logs a refusal."""

import os

from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.guard.verdict import Verdict, excerpt, refuse_because, refuse_unsaved
from leopold_hooks.harness.payloads import ToolCall
from leopold_hooks.harness.registry import wired_user_files
from leopold_hooks.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from leopold_hooks.store.project import Project

    Item = tuple[int, str]  # its number and its key
    Tell = Callable[[str], object]

_LONGEST_HELD = 20_000
_LARGEST_MENTIONED = 128 * 1024 * 1024  # a program may only read the file, so it is not worth more


def enforce_command(
    command: str,
    cwd: str,
    project: "Project | None",
    *,
    item: "Item | None" = None,
    tell: "Tell | None" = None,
) -> str | None:
    """The refusal, or `None` if the command may run now. `tell` gets what the person must know."""
    call = ToolCall("Bash", cwd, command=command)
    verdict = judge_command(command, cwd, project, is_persons=True)
    return _Enforcer(call, project, item, tell).enforce(verdict)


def enforce_call(
    call: ToolCall, project: "Project | None", *, tell: "Tell | None" = None
) -> str | None:
    verdict = judge_call(call, project)
    if call.is_edit and not verdict.refusal:
        from leopold_hooks.guard.stakes import before_edit

        verdict = before_edit(call, project)
    if not (verdict.refusal or verdict.needs_snapshot):
        return None
    item = State(project).item_of(call.session_id) if project else None
    return _Enforcer(call, project, item, tell).enforce(verdict)


def log_refusal(verdict: Verdict, call: ToolCall, project: "Project") -> None:
    """For a refusal that the permission hook made, and the guard never saw."""
    _Enforcer(call, project, State(project).item_of(call.session_id), None).enforce(verdict)


class _Enforcer:
    def __init__(
        self, call: ToolCall, project: "Project | None", item: "Item | None", tell: "Tell | None"
    ) -> None:
        self._call = call
        self._subject = call.command or " ".join([call.tool, *call.paths])
        self._project = project
        self._item = item
        self._tell = tell

    def enforce(self, verdict: Verdict) -> str | None:
        for folder in verdict.snapshot_folders:
            if refusal := self._save(folder, verdict):
                verdict = refusal
                break
        if verdict.refusal:
            self._log("guard_block", tool=self._call.tool, rule=verdict.rule, reason=verdict.reason)
        return verdict.refusal

    def _save(self, folder: str, verdict: Verdict) -> Verdict | None:
        """Takes the snapshot. Returns a refusal if the call relies on what it does not hold."""
        from leopold_hooks.git.snapshot.files import LARGEST_NAMED
        from leopold_hooks.git.snapshot.take import try_snapshot
        from leopold_hooks.guard.stakes import Stakes

        stakes = verdict.stakes or Stakes()
        named = dict.fromkeys(stakes.mentioned, _LARGEST_MENTIONED)
        named |= dict.fromkeys([*stakes.written, *stakes.deleted], LARGEST_NAMED)
        attempt = try_snapshot(folder, self._subject, named, self._item[0] if self._item else 0)
        for missed in attempt.missed:
            self._log("snapshot_failed", reason=missed.reason)
            if self._tell:
                self._tell(f"Leopold: {missed}")
        files = attempt.record["files"] if attempt.record else None
        failure = excerpt(attempt.missed[-1].reason) if attempt.missed else ""
        if verdict.risk and (not files or files.get("is_partial")):
            reason = f"may run only after a snapshot, which failed ({failure})."
            way_on = "Try once more, or leave this to the person."
            return refuse_because("discard", verdict.risk, f"{reason} {way_on}")
        unheld = [f"{folder}/{path}" for path in files["at_risk"]] if files else [folder]
        # The work in these is saved or listed by name, or is up to a snapshot of their own.
        inner = [f"{folder}/{name}" for name in files.get("inner", ())] if files else []
        inner += (f"{each}/" for each in verdict.snapshot_folders if each.startswith(f"{folder}/"))
        doomed = {
            path: part
            for path, part in stakes.deleted_within(unheld).items()
            if not path.startswith(tuple(inner)) or path in unheld
        }
        if doomed:
            from leopold_hooks.guard.deletion import work_at

            path, losses = work_at(list(doomed), folder)
            if losses:
                why = f" No snapshot holds it ({failure})." if failure else ""
                return refuse_unsaved(doomed.get(path, ""), losses, why)
        return None

    def _log(self, event: str, **texts: str) -> None:
        from leopold_hooks.parsing.secrets import masked_excerpt, secret_values
        from leopold_hooks.store.journal import log_event, log_event_once

        if self._project is None:
            return
        known, texts["command"] = secret_values(os.environ), self._subject
        masked = {key: masked_excerpt(text, known) for key, text in texts.items()}
        if texts.get("rule") == "external":  # the person may want to paste it
            masked["command"] = masked_excerpt(self._subject, known, _LONGEST_HELD)
        item = {"index": self._item[0], "key": self._item[1]} if self._item else {}
        log = log_event
        if self._call.id and wired_user_files():  # the project's hook may get the call too
            log, masked["call"] = log_event_once, f"{self._call.session_id}/{self._call.id}"
        try:
            log(self._project, event, **masked, cwd=self._call.cwd, **item)
        except OSError:
            return  # a log that cannot be written must not change the verdict
