"""The verbs that move or delete refs, reflogs and worktrees."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.forecast import COMMIT, REMOVE, RISK, Forecast
from leopold_hooks.git.intent.refs import BRANCHES
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options

_TAGS = "refs/tags/"


def _matching(prefix: str, names: list[str], git: Forecast) -> list[str]:
    """The refs that the names stand for. One that cannot be worked out may be any."""
    refs = []
    for name in names if git.may_lose_work() else ():
        if name == "-" or name.startswith("@{-"):
            refs.append(git.view.ask_or_nothing("rev-parse", "--symbolic-full-name", "@{-1}"))
        elif UNKNOWN in name:
            start = prefix + name.partition(UNKNOWN)[0]
            refs += [ref for ref in git.refs.tips if ref.startswith(start)]
        else:
            refs.append(prefix + name)
    return refs


def create_branch(name: str, start: str, git: Forecast, *, is_forced: bool) -> None:
    if UNKNOWN in name and is_forced:
        git.note(RISK)
    if git.can_look and (is_forced or BRANCHES + name not in git.refs.tips):
        git.move_ref(BRANCHES + name, start, keeps_files=BRANCHES + name != git.head)


def branch(options: Options, git: Forecast) -> None:
    is_forced = options.has("force", "D", "M", "C")
    if options.has("delete", "D"):
        if is_forced and not options.has("remotes"):
            for ref in _matching(BRANCHES, options.operands, git):
                if not git.refs.is_checked_out(ref):
                    git.move_ref(ref)
    elif options.has("move", "M", "copy", "C") and options.operands and git.can_look:
        *old, new = options.operands
        source = BRANCHES + old[0] if old else git.head
        create_branch(new, source, git, is_forced=is_forced)
        if options.has("move", "M") and source != BRANCHES + new:
            git.refs.tips.pop(source, None)
    elif options.operands and not options.has("set-upstream-to", "unset-upstream", "list"):
        create_branch(options.operands[0], options.operand(1, "HEAD"), git, is_forced=is_forced)


def tag(options: Options, git: Forecast) -> None:
    if options.has("delete"):
        for ref in _matching(_TAGS, options.operands, git):
            git.move_ref(ref)
    elif options.operands and git.can_look and not options.has("list", "verify"):
        ref = _TAGS + options.operands[0]
        if options.has("force") or ref not in git.refs.tips:
            git.move_ref(ref, options.operand(1, "HEAD"))


def update_ref(options: Options, git: Forecast) -> None:
    orders = [["delete" if options.has("d") else "update", *options.operands]]
    if options.has("stdin"):
        orders = [line.split() for line in git.call.command.stdin.splitlines()]
        if UNKNOWN in git.call.command.stdin:
            git.note(COMMIT if git.world.has_loose_commit else RISK)
    _change_refs(orders, git)


def refs(options: Options, git: Forecast) -> None:
    if options.operand(0) in ("create", "delete", "update"):
        _change_refs([options.operands], git)


def _change_refs(orders: list[list[str]], git: Forecast) -> None:
    for action, name, *values in (order for order in orders if len(order) > 1):
        revision = "" if action == "delete" or not "".join(values[:1]).strip("0") else values[0]
        if name == "refs/stash" and not revision:
            drop_stashes(git)
        elif action != "verify" and git.may_lose_work():
            for ref in [git.head] if name == "HEAD" else _matching("", [name], git):
                git.move_ref(ref, revision)


def drop_stashes(git: Forecast) -> None:
    while git.may_lose_work() and git.refs.stashes:
        drop_stash(0, git)


def drop_stash(position: int, git: Forecast) -> None:
    stash = git.refs.stashes.pop(position)
    if isinstance(stash, str):
        git.lose_commits(git.refs.lost_with(stash, git.view)[:1], "the stash")
    elif stash in git.world.moves:
        git.lose_files(git.work(stash.pathspecs, stash.places, before=stash))


def reflog(options: Options, git: Forecast) -> None:
    action, *names = options.operands or [""]
    ages = (options.value("expire"), options.value("expire-unreachable"))
    is_all_of_it = action == "drop" or (action == "expire" and any(map(_is_now, ages)))
    if action in ("expire", "delete", "drop"):
        git.note(RISK)
    if action == "delete" and git.may_lose_work():
        for name in names:
            number = name.removeprefix("refs/").removeprefix("stash@{").removesuffix("}")
            if number.isdecimal() and int(number[:9]) < len(git.refs.stashes):
                drop_stash(int(number), git)
    if is_all_of_it and (options.has("all") or "HEAD" in names):
        _forget_reflogs(git)
    if is_all_of_it and (options.has("all") or {"stash", "refs/stash"} & {*names}):
        drop_stashes(git)


def gc(_options: Options, git: Forecast) -> None:
    """It prunes only what no reflog holds, unless the line says to expire those too."""
    keys = ("gc.reflogexpire", "gc.reflogexpireunreachable")
    if any(_is_now(git.call.config.get(key, "")) for key in keys):
        _forget_reflogs(git)


def _is_now(age: str) -> bool:
    return age in ("now", "all", "0") or age.startswith("0.") or "second" in age or UNKNOWN in age


def _forget_reflogs(git: Forecast) -> None:
    if git.may_lose_work():
        logged = git.view.ask("rev-list", "--reflog", "--no-walk").split()
        lost = git.refs.unheld(logged, git.refs.holders)
        git.lose_commits([commit.split()[0] for commit in lost], "a reflog")


def worktree(options: Options, git: Forecast) -> None:
    action, folder = options.operand(0), git.path(options.operand(1))
    if action == "add" and git.can_look:
        git.world.made[folder] = git.view
        if name := options.value("b", "B"):
            create_branch(name, options.operand(2, "HEAD"), git, is_forced=options.has("B"))
        git.refs.switch(folder, BRANCHES + (name or options.operand(2)))
    elif action == "add" and git.is_new_repository:
        git.world.made[folder] = None
    elif action == "remove" and git.may_lose_work() and folder not in git.world.made:
        word = options.operand(1)
        for tree in git.view.worktrees[1:]:
            top = tree["worktree"]
            if UNKNOWN in word or top == os.path.realpath(folder) or top.endswith(f"/{word}"):
                if options.has("force"):
                    git.lose_worktree(top)
                git.note(REMOVE, top)
                git.move_ref(top)
                git.refs.switch(top, top)
