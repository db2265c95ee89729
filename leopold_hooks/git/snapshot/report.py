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
    item = f"item {snapshot['item']}  " if snapshot.get("item") else ""
    return f"{snapshot['id']}  {when}  {item}before: {one_line(snapshot['reason'], _REASON_WIDTH)}"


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
    lines = [f"{verb} {some_of(names, most_names)}" for verb, names in named.items() if names]
    if difference.is_index_changed:
        lines.append("stage what was staged")
    if difference.stashes is not None:
        lines.append(f"put back the stash list ({len(difference.stashes)} in all)")
    if difference.operation is not None:
        lines.append(f"{'resume' if difference.operation else 'forget'} the merge or rebase")
    if lost := difference.lost + difference.left_out:
        lines.append(f"cannot bring back: {some_of(lost, most_names)}")
    if difference.snapshot["files"].get("is_partial"):
        lines.append("(it holds only part of the files)")
    return [f"    {one_line(line)}" for line in lines or ["the same as now"]]


def preview(difference: Difference) -> str:
    """All that going back would change, and what it would not."""
    lines = [f"Snapshot {_title(difference)}", *_changes(difference, _NAMES_IN_PREVIEW)]
    return "\n".join([*lines, *map(one_line, difference.left_alone)])


def summary(difference: Difference) -> str:
    return "\n".join([_title(difference), *_changes(difference, _NAMES_IN_SUMMARY)])


def some_of(names: list[str], most: int = _NAMES_IN_SUMMARY) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
