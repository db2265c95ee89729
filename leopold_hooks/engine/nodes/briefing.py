"""What an agent is told about its item."""

import os
import re

from leopold_hooks.engine.proposals.feedback import feedback_briefing
from leopold_hooks.engine.running.run import Job, Run
from leopold_hooks.engine.runtime.prompts import bullets, fenced, paragraphs, section, template
from leopold_hooks.engine.standing.board import Board, labelled_text
from leopold_hooks.engine.standing.changes import load_changes, uncommitted_records
from leopold_hooks.git.trees import Change, changes_between, compose, head_tree, patch
from leopold_hooks.graph.outcomes import declared_values, owed_keys
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.plan.placeholders import fill_placeholders
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.settings import read_brief
from leopold_hooks.store.state import ALLOW_COMMIT, ALLOW_PUSH, has_token

MAX_DIFF = 120_000


def brief_text(project: Project, name: str) -> str:
    """MISSION.md or CHARTER.md, without the hints that stand in comments."""
    text = re.sub(r"(?s)<!--.*?-->", "", read_brief(project, name).removeprefix("\ufeff"))
    has_words = any(line.strip() and not line.startswith("#") for line in text.splitlines())
    return text if has_words else ""


def describe_brief(project: Project) -> str:
    return paragraphs(
        section("Mission", brief_text(project, "MISSION.md")),
        section("Charter", brief_text(project, "CHARTER.md")),
    )


def _depends_on(board: Board, item: Item, earlier: int) -> bool:
    seen, pending = set[int](), list(item.after)
    while pending and earlier not in seen:
        if (index := pending.pop()) not in seen:
            seen.add(index)
            pending += board.routing.items[index].after
    return earlier in seen


def _with_outputs(board: Board, item: Item, text: str) -> str:
    def output_of(index: int) -> str | None:
        if not _depends_on(board, item, index):
            return None
        return board.folder.output(board.keys[index]).strip() or "<no output>"

    return fill_placeholders(text, output_of)


def describe_item(run: Run, job: Job) -> str:
    board = run.board
    item = board.by_key.get(job.key, job.item)
    parent = board.routing.items.get(item.parent)
    place = [
        *([f"It stands under the heading: {item.heading}"] if item.heading else []),
        *([f"It is a part of: {parent.text}"] if parent else []),
    ]
    text = paragraphs(
        section(f"Item {item.index}", "\n".join([labelled_text(item), item.details])),
        section("Scenarios that must hold", bullets(item.scenarios)),
    )
    if job.key in board.by_key:
        text = _with_outputs(board, item, text)
    return paragraphs(text, bullets(place))


def describe_diff(run: Run, job: Job, changes: list[Change]) -> str:
    if not changes:
        return "No file has changed."
    path = run.board.folder.log_path(job.key, "diff")
    path.write_bytes(patch(job.repository.top, changes, "--stat"))
    is_cut = path.stat().st_size > MAX_DIFF
    note = f"The middle is left out. Read the whole diff in {path}." if is_cut else ""
    return paragraphs(fenced(read_excerpt(path, MAX_DIFF), "diff"), note)


def _run_diff(run: Run, job: Job) -> str:
    """What the run's items changed or, if they have not, all that is uncommitted."""
    board, top = run.board, job.repository.top
    uncommitted = changes_between(top, head_tree(top), job.before)
    paths = {change.path for change in uncommitted}
    by_items = compose(*(load_changes(board, top, r) for r in uncommitted_records(board)))
    return describe_diff(run, job, [c for c in by_items if c.path in paths] or uncommitted)


def _history(run: Run, job: Job) -> str:
    """Why the item is next, and what became of it before."""
    board, earlier, lines = run.board, job.earlier, []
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
        kept = os.path.join(run.project.root, earlier.kept)
        lines.append(f"Its edits are not in the tree. They are kept in {kept}; take what helps.")
    elif earlier.changes:
        lines.append("Work on this item has begun, and its edits are in the tree.")
    lines += [
        f'You asked "{asked}", and the person answered: {said}' for asked, said in earlier.answers
    ]
    return section("So far", bullets(lines))


def describe_report(board: Board, item: Item) -> str:
    owed = owed_keys(item, board.routed_keys, {})
    choices = [
        " or ".join(f"{key}={value}" for value in values)
        + (" (you must report exactly one)" if key in owed else " (only if it holds)")
        for key, values in declared_values(item).items()
    ]
    signals = f"The signals that you may report:\n{bullets(choices)}" if choices else ""
    return template("report", signals=signals)


def _describe_lock(run: Run) -> str:
    def rule(token: str) -> str:
        return "is allowed by the person" if has_token(run.project, token) else "is refused"

    return template("lock", commit=rule(ALLOW_COMMIT), push=rule(ALLOW_PUSH))


def item_prompt(run: Run, job: Job) -> str:
    item, checks = job.item, [f"`{command}`" for command in run.settings.check]
    return paragraphs(
        template(item.kind),
        describe_item(run, job),
        _history(run, job),
        describe_brief(run.project),
        section("The diff", _run_diff(run, job)) if item.kind in ("gate", "verify") else "",
        section("Checks that must pass", bullets(checks))
        if item.kind not in ("gate", "feedback")
        else "",
        feedback_briefing(run) if item.kind == "feedback" else "",
        template("decision") if item.kind == "human" else "",
        _describe_lock(run),
        describe_report(run.board, item),
    )
