"""A run as a whole, as the values that the page shows."""

import os
import shlex
from dataclasses import asdict

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.status import left_to_person
from leopold_hooks.engine.stops import RunEnd, Stop
from leopold_hooks.graph.finding import Finding
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.lock import live_driver
from leopold_hooks.morning.account import Account, Refusal
from leopold_hooks.morning.attention import concerns
from leopold_hooks.morning.held import held_commands
from leopold_hooks.morning.overview import next_step
from leopold_hooks.parsing.text import one_line
from leopold_hooks.picture.sketch import Link, Sketch, sentence
from leopold_hooks.plan_check import check_plan
from leopold_hooks.store.files import Json
from leopold_hooks.store.logged import Logged
from leopold_hooks.store.project import Project
from leopold_hooks.store.proposals import waiting_proposals
from leopold_hooks.store.state import DRIVER, IN_SESSION, State
from leopold_hooks.watch.item import key_of, latest_actions, look_of, refusal_view, shown, state_of

_LINES_SHOWN = 20
_LINE_WIDTH = 500
_MOST_PRESSING = ("running", "waiting", "failed")
_SHOWN_IN_OTHER_WAYS = ("Failed", "Waiting for your answer", "Held for you", "Left to you")
_PHASE_AFTER = {0: "finished", 1: "stopped"}  # by exit status. Any other is a pause.


def _way(routing: Routing, link: Link) -> str:
    """`taken` for a route that fired, `untaken` for a way that the run can no longer go."""
    latch = routing.latches.get(link.source)
    if latch and link.target in latch.targets:
        return "taken"
    if Status.SKIPPED in (routing.status[link.source], routing.status.get(link.target)):
        return "untaken"
    if latch is None or latch.owed:
        return ""
    target = routing.items.get(link.target)
    leads_on = not latch.targets and target is not None and link.source in target.after
    return "" if leads_on else "untaken"


def _findings(board: Board, found: list[Finding]) -> list[str]:
    lines = [f"{board.folder.plan}:{each.line}: {each.message} {each.fix}" for each in found]
    if hidden := lines[_LINES_SHOWN:]:
        lines[_LINES_SHOWN:] = [f"`{board.command('graph')}` names {len(hidden)} more."]
    return lines


def _in_hand(board: Board, looks: dict[int, str]) -> int | None:
    """The task that is at work, or that the run has stopped at, or that comes next."""
    for pressing in _MOST_PRESSING:
        for index, look in looks.items():
            if look == pressing:
                return index
    upcoming = board.routing.next() or next(iter(board.routing.having(Status.OPEN)), None)
    return upcoming.index if upcoming else None


def _box_states(board: Board) -> list[str]:
    """For each box, the state of its task, or only whether it is ticked if it is in none."""
    by_box = {box: state_of(board, task) for task in board.items for box in task.boxes}
    return [by_box.get(box.index, "done" if box.done else "open") for box in board.plan.items]


def plan_view(board: Board, sketch: Sketch) -> Json:
    """What changes only with the plan, its records or the state."""
    state = State(board.project)
    report = check_plan(board.path, board.text, board.plan, board.project, tasks=board.tasks)
    ways = ((link, _way(board.routing, link)) for link in sketch.links)
    looks = {task.index: look_of(board, task) for task in board.items}
    no_items = [] if board.items else ["The plan has no items. Write one as `- [ ] text`."]
    left = left_to_person(board.tasks)
    return {
        "plan": board.folder.plan,
        "shape": board.tasks.shape,
        "reading": board.tasks.reading,
        "problems": no_items + _findings(board, report.diagnostics),
        "warnings": _findings(board, report.warnings),
        "live": board.is_live and state.plan == board.folder.plan,
        "locked": state.is_locked,
        "next": next_step(board),
        "now": _in_hand(board, looks),
        "states": _box_states(board),
        "tasks": [
            {"index": task.index, "key": key_of(board, task), "state": looks[task.index]}
            for task in board.items
        ],
        "fates": {f"{link.source}>{link.target}": way for link, way in ways if way},
        "left_to_you": [asdict(line) for line in left[:_LINES_SHOWN]],
        "left_count": len(left),
        "signals": board.shown(board.signals),
        "spend": {
            "spent_usd": state.spent_usd,
            "spent_tokens": state.spent_tokens,
            "budget_usd": state.budget_usd or 0,
        },
    }


def proposals_view(project: Project) -> list[Json]:
    return [
        {"name": each.name, "source": each.source, "text": one_line(each.text, _LINE_WIDTH)}
        for each in waiting_proposals(project)
    ]


def held_view(board: Board, account: Account) -> list[Json]:
    """The page cannot know the folder of the shell that a line is pasted into."""
    views = []
    for held in held_commands(board, account):
        command = shown(held.command)
        can_paste = held.paste and command == held.command
        paste = f"cd {shlex.quote(held.folder)} && {command}" if can_paste else ""
        place = os.path.relpath(held.folder, os.path.dirname(board.project.root))
        views.append(asdict(held) | {"command": command, "paste": paste, "place": place})
    return views


def concerns_view(board: Board, account: Account) -> list[Json]:
    """What else `status` says that the person should look at."""
    return [
        {
            "heading": concern.heading,
            "entries": [asdict(entry) for entry in concern.entries[:_LINES_SHOWN]],
            "count": len(concern.entries),
        }
        for concern in concerns(board, account, but=_SHOWN_IN_OTHER_WAYS)
    ]


def _when(account: Account, refusal: Refusal) -> str:
    if refusal.run == account.run.number:
        return "this run"
    is_newer = not refusal.run and Logged({"ts": refusal.time}).time >= account.run.started
    return "since" if is_newer else "earlier"


def refusals_view(board: Board | None, account: Account) -> list[Json]:
    items = board.by_key if board else {}
    numbers = {key: index for index, key in board.reworded.items()} if board else {}
    views = []
    for refusal in account.refusals:
        index = items[refusal.key].index if refusal.key in items else numbers.get(refusal.key)
        views.append(refusal_view(refusal) | {"item": index, "when": _when(account, refusal)})
    return views


def at_work_view(board: Board, account: Account, now: float) -> list[Json]:
    """Each running task, with what it waits out or else what its agent did last."""
    views = []
    for task in board.routing.having(Status.RUNNING):
        wait = account.on(board, task).wait
        actions = [each for each in latest_actions(board, task) if each["type"] != "printed"]
        latest = [each | {"text": one_line(each["text"], 200)} for each in actions[-1:]]
        views.append(
            {
                "index": task.index,
                "text": one_line(sentence(task) or task.command, 200),
                "wait": asdict(wait) if wait and wait.until > now else None,
                "latest": latest[0] if latest else None,
            }
        )
    return views


def phase_view(project: Project, account: Account, *, has_work_left: bool) -> Json:
    """In one word what the run does, and why if it does nothing."""
    state, run = State(project), account.run
    engine = state.engine if state.plan == account.plan else ""
    if engine == IN_SESSION or (engine and live_driver(project)):
        return {"phase": "running", "why": ""}
    if engine == State(project).engine == DRIVER:  # read again, since it may just have ended
        return {"phase": "stopped", "why": "The driver died before it could end the run."}
    if run.reason not in set(Stop):
        return {"phase": "idle", "why": ""}
    phase = _PHASE_AFTER.get(RunEnd(Stop(run.reason), "").exit_status, "paused")
    if phase == "finished":
        return {"phase": "idle" if has_work_left else phase, "why": ""}
    why = run.message or f"Its reason is `{run.reason}`."
    return {"phase": phase, "why": why, "ended": run.ended}
