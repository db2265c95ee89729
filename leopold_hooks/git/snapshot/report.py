"""Snapshots and their differences in words."""

import time

from leopold_hooks.git.snapshot.diff import Difference, short_name
from leopold_hooks.parsing.text import one_line

_REASON_WIDTH = 100
_NAMES_IN_SUMMARY = 4
_NAMES_IN_PREVIEW = 30


def _title(difference: Difference) -> str:
    snapshot = difference.snapshot
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(snapshot["time"]))
    return f"{snapshot['id']}  {when}  before: {one_line(snapshot['reason'], _REASON_WIDTH)}"


def _changes(difference: Difference, most_names: int) -> list[str]:
    """One indented line for each kind of change."""
    tips = difference.tips.items()
    named = {
        "bring back": difference.missing,
        "revert": difference.changed,
        "remove": difference.added,
        "reset the mode of": difference.remoded,
        "put back the branch": [f"{short_name(ref)} at {tip[:10]}" for ref, tip in tips if tip],
        "remove the branch": [short_name(ref) for ref, tip in tips if not tip],
        "switch to": [short_name(difference.head)] if difference.head else [],
    }
    lines = [f"{verb} {_some(names, most_names)}" for verb, names in named.items() if names]
    if difference.is_index_changed:
        lines.append("stage what was staged")
    if difference.stashes is not None:
        lines.append(f"put back the stash list ({len(difference.stashes)} in all)")
    if difference.operation is not None:
        lines.append(f"{'resume' if difference.operation else 'forget'} the merge or rebase")
    return [f"    {one_line(line)}" for line in lines or ["the same as now"]]


def preview(difference: Difference) -> str:
    """All that going back would change, and what it would not."""
    notes = list(difference.left_alone)
    if difference.lost:
        lost = _some(difference.lost, _NAMES_IN_PREVIEW)
        notes.append(f"Snapshots leave out, and so cannot bring back: {lost}")
    lines = [f"Snapshot {_title(difference)}", *_changes(difference, _NAMES_IN_PREVIEW)]
    return "\n".join([*lines, *map(one_line, notes)])


def summary(difference: Difference) -> str:
    return "\n".join([_title(difference), *_changes(difference, _NAMES_IN_SUMMARY)])


def _some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
