"""What an agent is told about its item."""

import os
from collections.abc import Sequence

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.briefing import describe_plan, describe_surroundings, describe_task
from leopold_hooks.engine.feedback import feedback_briefing
from leopold_hooks.engine.jobs import Job
from leopold_hooks.engine.work_tree import SavedChanges
from leopold_hooks.git.repository import latest_subjects
from leopold_hooks.git.trees import Change, changes_between, head_tree, patch
from leopold_hooks.graph.outcomes import declared_values, owed_keys
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import one_line
from leopold_hooks.prompt_text import bullets, describe_brief, fenced, paragraphs, section, template
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import ALLOW_COMMIT, ALLOW_PUSH, has_token

MAX_DIFF = 120_000
_MAX_FINDINGS = 20_000


def describe_diff(board: Board, job: Job, changes: list[Change]) -> str:
    if not changes:
        return "No file has changed."
    path = board.folder.log_path(job.key, "diff")
    path.write_bytes(patch(job.repository.top, changes, "--stat"))
    is_cut = path.stat().st_size > MAX_DIFF
    note = f"The middle is left out. Read the whole diff in {path}." if is_cut else ""
    return paragraphs(fenced(read_excerpt(path, MAX_DIFF), "diff"), note)


def _run_diff(board: Board, job: Job) -> str:
    """What the run's items changed or, if they have not, all that is uncommitted."""
    top = job.repository.top
    saved = SavedChanges(board.folder, top)
    uncommitted = changes_between(top, head_tree(top), job.before)
    paths = {change.path for change in uncommitted}
    by_items = saved.added_up(board.uncommitted())
    return describe_diff(board, job, [c for c in by_items if c.path in paths] or uncommitted)


def _history(board: Board, job: Job) -> str:
    """Why the item is next, and what became of it before."""
    earlier, lines = job.earlier, []
    for index in board.routing.routed_from.get(job.item.index, ()):
        source = board.record(board.routing.items[index])
        output = board.folder.output_path(source.key)
        lines.append(f"Item {index} ({source.text}) led here. It ended so: {source.summary}")
        lines += [f"Its output is in {output}."] if output.exists() else []
        lines += [f"Its edits were set aside in {source.kept}."] if source.kept else []
    if earlier.summary:
        lines += [f"An earlier attempt at this item fell short: {earlier.summary}"]
        lines += earlier.findings
    if earlier.kept:
        kept = os.path.join(board.project.root, earlier.kept)
        lines.append(f"Its edits are not in the tree. They are kept in {kept}; take what helps.")
    elif earlier.changes:
        lines.append("Work on this item has begun, and its edits are in the tree.")
    lines += [
        f'You asked "{asked}", and the person answered: {said}' for asked, said in earlier.answers
    ]
    return section("So far", bullets(lines))


def _describe_revision(board: Board, job: Job) -> str:
    earlier = job.earlier
    if not (earlier.note and job.item.traits.is_work):
        return ""
    if board.by_key.get(job.key, job.item).traits.judges_diff:
        findings = fenced(board.folder.output(job.key, _MAX_FINDINGS))
        return template("revise-findings", findings=findings, diff=_run_diff(board, job))
    said = {"summary": earlier.earlier_summary, "subject": earlier.subject}
    lines = [f"The earlier {name}: {text}" for name, text in said.items() if text]
    return template("revise", earlier=bullets(lines), diff=describe_diff(board, job, job.carried))


def describe_report(board: Board, item: Item) -> str:
    owed = owed_keys(item, board.routed_keys, {})
    choices = [
        " or ".join(f"{key}={value}" for value in values)
        + (" (you must report exactly one)" if key in owed else " (only if it holds)")
        for key, values in declared_values(item).items()
    ]
    signals = f"The signals that you may report:\n{bullets(choices)}" if choices else ""
    return template("report", signals=signals)


def _describe_lock(board: Board, item: Item) -> str:
    def rule(token: str) -> str:
        return "is allowed by the person" if has_token(board.project, token) else "is refused"

    settings = board.settings
    allowed = [f"`{command}`" for command in (*settings.allow, *item.allows)]
    allowed += [f"writing in `{folder}`" for folder in settings.writable]
    return paragraphs(
        template("lock", commit=rule(ALLOW_COMMIT), push=rule(ALLOW_PUSH)),
        template("held" if settings.external == "hold" else "not-held"),
        f"The person allows these:\n{bullets(allowed)}" if allowed else "",
    )


def _describe_log(job: Job) -> str:
    subjects = [one_line(subject, 100) for subject in latest_subjects(job.repository.top, 5)]
    return section("How commit subjects are written here", bullets(subjects))


def item_prompt(board: Board, job: Job, checks: Sequence[str]) -> str:
    item, traits = job.item, job.item.traits
    can_run_checks = traits.access != "read"
    return paragraphs(
        template(item.kind),
        describe_task(board, job),
        _history(board, job),
        _describe_revision(board, job),
        describe_plan(board, job),
        "" if traits.amends_plan else describe_surroundings(board, job),
        describe_brief(board.project),
        section("The diff", _run_diff(board, job)) if traits.judges_diff else "",
        section("Checks that must pass", bullets([f"`{c}`" for c in checks if can_run_checks])),
        feedback_briefing(board) if traits.amends_plan else "",
        template("decision") if traits.asks_person else "",
        _describe_log(job) if traits.is_work else "",
        _describe_lock(board, item),
        describe_report(board, item),
    )
