"""`run --dry-run`: what would run and be skipped from here, under assumed outcomes."""

from collections.abc import Iterable, Sequence

from leopold_hooks.decisions.effort import effort_by_keywords
from leopold_hooks.engine.board import Board, gist, title
from leopold_hooks.engine.status import left_to_person, why_left_out, why_open, why_skipped
from leopold_hooks.errors import InputError
from leopold_hooks.graph.route import Routing, Status
from leopold_hooks.graph.simulate import Assumed, Step, simulate
from leopold_hooks.parsing.plan.model import EXIT, OUTCOMES, Item
from leopold_hooks.parsing.signals import parse_signal
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.settings import brief_text


def _with_assumption(item: Item, so_far: Assumed, text: str) -> Assumed:
    key, value = parse_signal(text)
    if key not in item.emitted_keys:
        word = (value if key in ("status", "outcome") else text).strip().lower()
        if word in OUTCOMES:
            return Assumed(word, so_far.signals)
        known = ", ".join([*(f"{key}=VALUE" for key in sorted(item.emitted_keys)), *OUTCOMES])
        raise InputError(f"Item {item.index} emits no {key}. You can assume: {known}.")
    if (item.kind, key) == ("tool", EXIT) and not (value.isdecimal() and int(value) < 256):
        raise InputError(f"An exit status is a number from 0 to 255, not {value!r}.")
    return Assumed(so_far.outcome, {**so_far.signals, key: value})


def read_assumptions(board: Board, texts: Iterable[str]) -> dict[int, Assumed]:
    """Each is `N:KEY=VALUE`, or `N:` and an outcome."""
    assumed: dict[int, Assumed] = {}
    for text in texts:
        number, colon, rest = text.partition(":")
        if not (colon and number.strip().isdecimal()):
            raise InputError(f"--assume takes N:KEY=VALUE or N:fail, not {text!r}.")
        item = board.item(int(number))
        assumed[item.index] = _with_assumption(item, assumed.get(item.index, Assumed()), rest)
    return assumed


def _step_line(step: Step) -> str:
    facts = [
        *([] if step.latch.ok else ["fails"]),
        *(f"{key}={value}" for key, value in step.signals.items()),
        *(f"→ {target}" for target in step.latch.targets),
    ]
    line = f"{step.item.index}. {title(step.item)}"
    return f"{line}  ({', '.join(facts)})" if facts else line


def _why_skipped(board: Board, routing: Routing, item: Item) -> str:
    return why_left_out(board, item) if item.index in board.left_out else why_skipped(routing, item)


def _describe_sessions(items: list[Item], board: Board) -> str:
    agents = [item for item in items if not item.traits.is_command]
    if board.settings.autonomy == "ask":
        agents = [item for item in agents if not item.traits.asks_person]
    charter = brief_text(board.project, "CHARTER.md")
    reviewed = [item for item in agents if item.traits.is_work and board.settings.review]
    reviews = sum(1 + effort_by_keywords(gist(item), charter).critical for item in reviewed)
    if not (total := len(agents) + reviews):
        return "Expect no session."
    return (
        f"Expect {total} {'session' if total == 1 else 'sessions'}: {len(agents)} to work and "
        f"{reviews} to review, and more for each review round or attempt that is repeated."
    )


def dry_run(board: Board, assume: Sequence[str], reopened: Iterable[int]) -> list[str]:
    """The lines to print. `reopened` are the items whose records would be set aside."""
    assumed = read_assumptions(board, assume)
    again = {*reopened, *board.routing.unhandled}
    latches = {n: latch for n, latch in board.routing.latches.items() if n not in again}
    routing = board.routing_with(latches)
    steps = simulate(routing, assumed, board.signals)
    unused = assumed.keys() - {step.item.index for step in steps}
    groups = {
        "Settled already": [f"{n}. {title(routing.items[n])}" for n in sorted(latches)],
        "Would run, in this order": [_step_line(step) for step in steps],
        "Would be skipped": [
            f"{item.index}. {title(item)}  ({_why_skipped(board, routing, item)})"
            for item in routing.having(Status.SKIPPED)
        ],
        "Would be stranded": [
            f"{item.index}. {title(item)}  ({why_open(routing, item)})"
            for item in routing.having(Status.OPEN)
        ],
        "Left to you": [
            f"line {x.line}: {x.text}  ({x.reason})" for x in left_to_person(board.tasks)
        ],
        "Assumed in vain, since it would not run": [f"item {n}" for n in sorted(unused)],
    }
    lines = [
        line
        for heading, rows in groups.items()
        if rows
        for line in (f"{heading}:", *(f"  {one_line(row)}" for row in rows))
    ]
    sessions = _describe_sessions([step.item for step in steps], board)
    return [
        *lines,
        board.tasks.reading,
        sessions,
        "This was a dry run: nothing was started or changed.",
    ]
