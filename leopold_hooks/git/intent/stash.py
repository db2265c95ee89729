"""`git stash`, which both saves and destroys work."""

from __future__ import annotations

from leopold_hooks.git.intent.branches import drop_stash, drop_stashes
from leopold_hooks.git.intent.changes import (
    EVERYTHING,
    STAGED,
    TRACKED,
    UNCOMMITTED,
    UNSTAGED,
    UNTRACKED,
    as_pathspecs,
)
from leopold_hooks.git.intent.files import would_clean
from leopold_hooks.git.intent.forecast import RISK, STASH, Forecast
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options


def stash(options: Options, git: Forecast) -> None:
    action = "push" if options.dashes == 0 else options.operand(0, "push")
    if action == "create":
        git.world.has_loose_commit = True
    elif action == "clear":
        drop_stashes(git)
    elif action in ("push", "save") and git.can_look and not git.made:
        paths = options.operands[options.dashes != 0 :] if action == "push" else []
        _save(options, paths or EVERYTHING, git)
    elif action in ("apply", "pop", "branch", "drop") and git.may_lose_work():
        position = _position(options.operand(2 if action == "branch" else 1, "0"), git)
        if position is None:
            git.note(RISK)
            if action == "drop" and UNKNOWN in options.operand(1):
                drop_stashes(git)
        elif action == "drop":
            drop_stash(position, git)
        else:
            _apply(position, git, keeps=action == "apply")


def _save(options: Options, paths: list[str], git: Forecast) -> None:
    places: tuple[str, ...] = TRACKED
    if options.has("all", "include-untracked"):
        places = (UNSTAGED, UNTRACKED) if options.has("keep-index") else UNCOMMITTED
    elif options.has("staged", "keep-index"):
        places = (STAGED,) if options.has("staged") else (UNSTAGED,)
    if options.has("all"):
        would_clean(["-d", "-X"], paths, git)
    git.refs.stashes.insert(0, git.move(paths, places))
    git.note(STASH)


def staged_and_taken(git: Forecast) -> list[str]:
    """The files that were staged before the line, and that its latest stash takes away."""
    move = git.world.moves[-1]
    if STAGED not in move.places:  # an earlier command may have unstaged them
        changes = git.work(move.pathspecs, move.places, before=move)
        return [change.path for change in changes if change.blob and not change.stash]
    asked = ("diff", "--cached", "--name-only", "--no-relative", "--no-renames", "-z", "--")
    return git.view.ask_or_nothing(*asked, *as_pathspecs(move.pathspecs)).split("\0")[:-1]


def _position(name: str, git: Forecast) -> int | None:
    # With nothing to save, `git stash` makes no entry, and the numbers stay as they were.
    git.refs.stashes[:] = [
        entry
        for entry in git.refs.stashes
        if isinstance(entry, str)
        or entry not in git.world.moves
        or git.work(entry.pathspecs, entry.places, before=entry)
    ]
    number = name.removeprefix("refs/").removeprefix("stash").strip("@{}") or "0"
    is_known = number.isdecimal() and int(number[:9]) < len(git.refs.stashes)
    return int(number) if is_known else None


def _apply(position: int, git: Forecast, *, keeps: bool) -> None:
    entry = git.refs.stashes[position] if keeps else git.refs.stashes.pop(position)
    if isinstance(entry, str):
        git.refs.applied.add(entry)
        git.move([], ()).stash = entry
    elif entry in git.world.moves:
        git.world.moves.remove(entry)
