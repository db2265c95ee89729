"""The table of items that `status` and the end of a run print."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from leopold_hooks.engine.standing.reasons import Standing
from leopold_hooks.engine.standing.status import RunStatus
from leopold_hooks.graph.route import Status
from leopold_hooks.parsing.text import one_line

_STYLES = {
    Status.OPEN: "yellow",
    Status.RUNNING: "cyan",
    Status.DONE: "green",
    Status.FAILED: "red",
    Status.SKIPPED: "dim",
}


def _row(item: Standing, width: int) -> Text:
    state = (f"{item.state:<8}", _STYLES[item.state])
    reason = (f"  ({one_line(item.reason)})" if item.reason else "", "dim")
    return Text.assemble(f"{item.index:>{width}}  ", state, f" {item.text}", reason)


def print_status(status: RunStatus) -> None:
    counts = Counter(item.state for item in status.items)
    signals = ", ".join(f"{key}={value}" for key, value in status.signals.items())
    waiting = "unreadable" if status.waiting_proposals is None else status.waiting_proposals
    cost = f"${status.spent_usd:.2f}, " if status.spent_usd else ""
    facts = {
        "Items": ", ".join(f"{counts[state]} {state}" for state in Status if counts[state]),
        "Signals": signals,
        "Proposals": f"{waiting}, see `leopold proposals`" if waiting else "",
        "Spent": f"{cost}{status.spent_tokens:,} tokens" if status.spent_tokens else "",
        "Git": "locked for agents" if status.active else "",
        "Next": status.next,
    }
    width = len(str(len(status.items))) + 1
    lines = [
        *(_row(item, width) for item in status.items),
        Text(),
        *(Text(f"{name}: {one_line(fact)}") for name, fact in facts.items() if fact),
    ]
    Console(highlight=False, soft_wrap=True).print(Text("\n").join(lines))
