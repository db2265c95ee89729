"""The verbs that stage, overwrite or remove files."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.branches import create_branch
from leopold_hooks.git.intent.changes import (
    EVERYTHING,
    STAGED,
    TRACKED,
    UNSTAGED,
    UNTRACKED,
    as_pathspecs,
    is_valuable_if_ignored,
)
from leopold_hooks.git.intent.forecast import (
    DISCARD,
    REMOVE,
    RISK,
    RUN,
    Forecast,
    is_within,
    some_of,
)
from leopold_hooks.git.intent.refs import BRANCHES
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options
from leopold_hooks.parsing.shell.wrappers import quote

_WOULD_REMOVE = "Would remove "


def _paths(options: Options, operands: list[str]) -> list[str]:
    if options.has("pathspec-from-file", "stdin"):
        return [UNKNOWN]
    return operands or EVERYTHING * options.has("patch")


def add(options: Options, git: Forecast) -> None:
    if not options.has("intent-to-add", "patch", "interactive"):
        places = (UNSTAGED,) if options.has("update") else (UNSTAGED, UNTRACKED)
        git.move(options.operands or EVERYTHING, places, STAGED)


def _revision_and_paths(options: Options, git: Forecast) -> tuple[str, list[str]]:
    """Without `--`, the first operand is a revision if it names one."""
    first = options.operand(0)
    if options.dashes is None:
        has_revision = bool(first) and bool(git.resolve(first) or git.resolve(f"origin/{first}"))
    else:
        has_revision = options.dashes > 0
    return first * has_revision, _paths(options, options.operands[has_revision:])


def checkout(options: Options, git: Forecast) -> None:
    if options.has("create", "force-create", "orphan", "detach", "track"):
        switch(options, git)
        return
    revision, paths = _revision_and_paths(options, git)
    is_one_word = options.dashes is None and len(options.operands) == 1
    if is_one_word and UNKNOWN in options.operand(0) and not options.has("force"):
        git.note(RISK)  # most likely a branch
    elif not paths:
        switch(options, git)
    elif revision:
        git.overwrite(paths, TRACKED, revision, keeps_others=not options.has("no-overlay"))
    else:
        git.note(RISK)  # it may be a conflict that is half resolved
        git.overwrite(paths, (UNSTAGED,))


def switch(options: Options, git: Forecast) -> None:
    target = options.operand(0, "HEAD")
    stays = git.call.verb == "switch" and not options.operands  # it then touches no file
    if options.has("force", "discard-changes") and not stays:
        git.overwrite(EVERYTHING, TRACKED, target)
    if not git.can_look:
        return
    name = options.value("create", "force-create", "orphan")
    if name and not options.has("orphan"):
        create_branch(name, target, git, is_forced=options.has("force-create"))
    top = git.made or git.view.top
    if name or (BRANCHES + target in git.refs.tips and not options.has("detach")):
        git.refs.switch(top, BRANCHES + (name or target))
    elif options.operands or options.has("detach"):
        git.refs.tips[top] = git.resolve(target) or git.resolve("HEAD")
        git.refs.switch(top, top)


def restore(options: Options, git: Forecast) -> None:
    paths, source = _paths(options, options.operands), options.value("source")
    if not paths:
        return
    if not options.has("staged"):
        git.overwrite(paths, (UNSTAGED,), source)
    elif options.has("worktree"):
        git.overwrite(paths, TRACKED, source)
    else:
        git.move(paths, (STAGED,), UNSTAGED)


def reset(options: Options, git: Forecast) -> None:
    if options.has("hard", "merge", "keep"):
        target = options.operand(0, "HEAD")
        if options.has("hard"):
            git.overwrite(EVERYTHING, TRACKED, target)
        elif options.has("merge") and git.resolve("MERGE_HEAD"):
            git.note(RISK)  # the old spelling of `merge --abort`
        elif options.has("merge"):
            git.overwrite(EVERYTHING, (STAGED,))
        if options.operands and git.may_lose_work():
            git.move_ref(git.head, target, keeps_files=False)
        return
    revision, paths = _revision_and_paths(options, git)
    if not options.has("soft"):
        git.move(paths or EVERYTHING, (STAGED,), UNSTAGED)
    if revision and not paths and git.can_look:
        git.refs.tips[git.head] = git.resolve(revision)  # the files keep what the commits held


def rm(options: Options, git: Forecast) -> None:
    paths = _paths(options, options.operands)
    if paths and not options.has("cached"):
        if options.has("force"):
            git.overwrite(paths, TRACKED)
        # A folder or a pattern stands for its tracked files. A named one may be added on the way.
        listed = git.view.ask_or_nothing("ls-files", "-z", "--", *paths).split("\0")
        for path in filter(os.path.isfile, map(git.path, dict.fromkeys([*paths, *listed]))):
            git.note(REMOVE, path)


def mv(options: Options, git: Forecast) -> None:
    for source in options.operands[:-1]:
        git.note(REMOVE, git.path(source))
    if options.has("force") and len(options.operands) > 1:
        *sources, target = options.operands
        inside = [f"{target}/{os.path.basename(source)}" for source in sources]
        paths = inside if os.path.isdir(git.path(target)) else [target]
        git.overwrite(paths, (*TRACKED, UNTRACKED))
        for path in filter(os.path.isfile, map(git.path, paths)):
            git.note(REMOVE, path)


def read_tree(options: Options, git: Forecast) -> None:
    if options.has("u") and options.has("reset"):
        git.overwrite(EVERYTHING, TRACKED, options.operand(0))


def checkout_index(options: Options, git: Forecast) -> None:
    paths = ["."] if options.has("all") else _paths(options, options.operands)
    if paths and options.has("force") and not options.has("prefix", "temp"):
        git.overwrite(paths, (UNSTAGED,))


def clean(options: Options, git: Forecast) -> None:
    is_forced = options.has("force", "interactive") or git.setting("clean.requireforce") in (
        *("false", "no", "off", "0"),
    )
    if not is_forced or git.made or not git.may_lose_work() or not git.view.top:
        return
    flags = [f"-{letter}" for letter in "dxX" if options.has(letter)]
    flags += ["-f"] * len(options.values.get("force", ()))
    flags += [f"--exclude={p}" for p in options.values.get("exclude", ()) if UNKNOWN not in p]
    remove_untracked(flags, options.operands, git)


def would_clean(flags: list[str], pathspecs: list[str], git: Forecast) -> list[str]:
    """Absolute paths, in which a folder ends with a slash. Each is noted as removed."""
    listing = git.view.ask("clean", "-n", *flags, "--", *(pathspecs and as_pathspecs(pathspecs)))
    folder = os.path.realpath(git.view.folder)
    paths = []
    for line in listing.splitlines():
        if line.startswith(_WOULD_REMOVE):
            name = _unquoted(line.removeprefix(_WOULD_REMOVE))
            path = os.path.normpath(f"{folder}/{name}")
            git.note(REMOVE, path)
            paths.append(f"{path}/" if name.endswith("/") else path)
    return paths


def _unquoted(name: str) -> str:
    from leopold_hooks.parsing.shell.escapes import unescape

    return unescape(name[1:-1]) if name.startswith('"') else name


def remove_untracked(flags: list[str], pathspecs: list[str], git: Forecast) -> None:
    top = git.view.top
    removed = [path.removeprefix(f"{top}/") for path in would_clean(flags, pathspecs, git)]
    if not removed:
        return
    files, folders = set(removed), [path for path in removed if path.endswith("/")]
    git.lose_files(
        [
            change
            for change in git.work(EVERYTHING, (UNTRACKED,))
            if change.path in files or any(is_within(change.path, folder) for folder in folders)
        ]
    )
    if {"-x", "-X"} & {*flags}:
        words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = [
            path
            for path in git.view.at_top.ask(*words).split("\0")
            if path in files or any(is_within(path, folder) for folder in folders)
        ]
        if lost := [path for path in ignored if is_valuable_if_ignored(f"{top}/{path}")]:
            git.world.lost += (f"{top}/{path}" for path in lost)
            git.note(DISCARD, f"the ignored {some_of(lost)}")


def submodule(options: Options, git: Forecast) -> None:
    action, *rest = options.operands or [""]
    inner = Options("f,force", rest, in_order=action == "foreach")
    if action == "foreach":
        words = inner.operands
        script = words[0] if len(words) == 1 else " ".join(map(quote, words))
    elif action in ("update", "deinit") and inner.has("force"):
        script = "git reset --hard"
    else:
        return
    paths = [] if action == "foreach" else inner.operands
    for entry in git.view.ask_or_nothing("ls-files", "-z", "--stage", "--", *paths).split("\0"):
        folder = git.path(entry.partition("\t")[2])
        if entry.startswith("160000") and os.path.exists(f"{folder}/.git"):
            git.note(RUN, script, folder)


def bisect(options: Options, git: Forecast) -> None:
    if options.operand(0) == "run":
        git.note(RUN, " ".join(map(quote, options.operands[1:])), git.call.folder)
