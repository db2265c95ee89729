"""The verbs that make commits."""

from __future__ import annotations

from leopold_hooks.git.intent.changes import EVERYTHING, STAGED, TRACKED
from leopold_hooks.git.intent.forecast import COMMIT, PUSH, RISK, RUN, Forecast
from leopold_hooks.parsing.shell.options import Options

_ONLY_SHOWS = ("quit", "edit-todo", "show-current-patch")


def always(_options: Options, git: Forecast) -> None:
    git.note(COMMIT)


def commit(options: Options, git: Forecast) -> None:
    if not options.has("short", "porcelain", "long", "null"):
        git.note(COMMIT)
        takes_all = options.has("all") or options.operands
        git.move(options.operands or EVERYTHING, TRACKED if takes_all else (STAGED,))
        git.world.has_committed = True


def commit_tree(_options: Options, git: Forecast) -> None:
    git.world.has_loose_commit = True


def _is_housekeeping(options: Options, git: Forecast) -> bool:
    """Whether it only gives up, or shows, an operation that is under way."""
    if options.has("abort", "skip"):
        git.note(RISK)
    return options.has("abort", "skip", *_ONLY_SHOWS)


def _keep(revisions: list[str], git: Forecast) -> None:
    """What is merged or picked is safe from then on."""
    if git.can_look:
        git.refs.copied += filter(None, map(git.resolve, revisions))


def pick(options: Options, git: Forecast) -> None:
    if not _is_housekeeping(options, git):
        if not options.has("no-commit"):
            git.note(COMMIT)
        _keep(options.operands, git)


def _needs_no_commit(revision: str, git: Forecast, *, may_have_moved: bool) -> bool:
    """Whether joining a revision is a fast-forward, or nothing at all."""
    if git.world.has_committed:
        return False
    ours, theirs = git.resolve("HEAD"), git.resolve(revision)
    is_behind = git.view.contains(theirs, ours)
    return is_behind or (not may_have_moved and git.view.contains(ours, theirs))


def _join(options: Options, git: Forecast, revisions: list[str], *, fetches: bool) -> None:
    policy = git.setting("pull.ff") if fetches else ""
    policy = "true" if options.has("ff") else policy or git.setting("merge.ff")
    insists = options.has("no-ff") or policy == "false"
    is_rebase = options.has("rebase") and options.value("rebase") != "false"
    only_forwards = options.has("ff-only") or (policy == "only" and not options.has("no-ff"))
    if not is_rebase and (only_forwards or options.has("no-commit", "squash")):
        is_harmless = not (fetches and _pull_rebases(options, git)) or only_forwards
    else:
        may_have_moved = fetches or git.world.has_fetched
        is_harmless = options.has("ff-only") or (
            not insists
            and len(revisions) == 1
            and _needs_no_commit(revisions[0], git, may_have_moved=may_have_moved)
        )
    if not is_harmless:
        git.note(COMMIT)
    _keep(revisions, git)


def _pull_rebases(options: Options, git: Forecast) -> bool:
    return not options.has("no-rebase") and git.setting("pull.rebase") not in ("", "false")


def merge(options: Options, git: Forecast) -> None:
    if options.has("continue"):
        git.note(COMMIT)
    elif not _is_housekeeping(options, git):
        _join(options, git, options.operands or ["@{upstream}"], fetches=False)


def pull(options: Options, git: Forecast) -> None:
    remote, *branches = options.operands or [""]
    tracking = [f"{remote}/{branch}".removeprefix("./") for branch in branches]
    _join(options, git, tracking or ["@{upstream}"], fetches=True)
    git.world.has_fetched = True


def rebase(options: Options, git: Forecast) -> None:
    if _is_housekeeping(options, git):
        return
    for script in options.values.get("exec", ()):
        git.note(RUN, script, git.call.folder)
    is_plain = not options.values.keys() - {"quiet", "autostash"} and len(options.operands) < 2
    upstream = options.operand(0, "@{upstream}")
    if not (is_plain and _needs_no_commit(upstream, git, may_have_moved=git.world.has_fetched)):
        git.note(COMMIT)


def by_subcommand(options: Options, git: Forecast) -> None:
    if kind := _SUBCOMMANDS.get(f"{git.call.verb} {options.operand(0)}"):
        git.note(kind)
    elif git.call.verb == "subtree" and options.has("branch", "rejoin"):
        git.note(COMMIT)


_SUBCOMMANDS = {
    **dict.fromkeys(("history drop", "history fixup", "history reword", "history split"), COMMIT),
    "lfs push": PUSH,
    "p4 rebase": COMMIT,
    "p4 submit": PUSH,
    "subtree add": COMMIT,
    "subtree merge": COMMIT,
    "subtree pull": COMMIT,
    "subtree push": PUSH,
    "svn dcommit": PUSH,
    "svn rebase": COMMIT,
}
