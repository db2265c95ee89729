"""Deleting by hand what git would refuse to, or what no snapshot would then hold."""

from __future__ import annotations

import os
import re
from glob import escape, glob

from leopold_hooks.git.intent.branches import drop_stashes
from leopold_hooks.git.intent.call import GitCall
from leopold_hooks.git.intent.changes import (
    EVERYTHING,
    STAGED,
    UNSTAGED,
    UNTRACKED,
    is_valuable_if_ignored,
)
from leopold_hooks.git.intent.forecast import DISCARD, Forecast, World, is_within, some_of
from leopold_hooks.git.snapshot.store import STORE
from leopold_hooks.guard.protected import work_tree_top
from leopold_hooks.guard.stakes import existing
from leopold_hooks.guard.writes import Write
from leopold_hooks.parsing.shell.command import Command, Scope

_HISTORY = ("objects", "objects/pack", "refs", "packed-refs", "HEAD")
_STORE_PARTS = ("records", "objects", "large", "pieces")


def forecast_in(folder: str, world: World, *options: str) -> Forecast:
    """For what a program other than git does to the repository there."""
    return Forecast(GitCall(Command(["git", *options], Scope(folder, {}), "")), world)


def vital_folders(project_root: str) -> dict[str, str]:
    """Each with the words for it. The widest comes first."""
    home = os.path.realpath(os.path.expanduser("~"))
    folders = {"/": "everything", home: "the home folder"}
    return {**folders, project_root: "the whole project"} | folders if project_root else folders


def wipes(write: Write, folder: str) -> bool:
    """Whether a recursive deletion takes the folder, or empties it as `folder/*` does."""
    inside = folder.rstrip("/") + "/*"
    return write.is_deep and (write.covers(folder) or write.path in (inside, inside + "*"))


def play_deletion(write: Write, git: Forecast) -> None:
    play_deletions([write], git)


def play_deletions(writes: list[Write], git: Forecast) -> None:
    """Notes the work that goes with the repository's own folder, a part of it, or a worktree."""
    common = git.view.common_dir
    if not common:
        return
    stash_files = (f"{common}/logs/refs/stash", f"{common}/refs/stash")
    if _takes_history(writes, common):
        _lose_history(git, "this repository")
    elif any(write.covers(path) for write in writes for path in stash_files):
        drop_stashes(git)
    for write in writes:
        if is_within(write.path, f"{common}/refs"):
            for ref in [ref for ref in git.refs.tips if write.covers(f"{common}/{ref}")]:
                git.move_ref(ref)
    for tree in git.view.worktrees[1:]:
        if any(wipes(write, tree["worktree"]) for write in writes):
            git.lose_worktree(tree["worktree"])


def _takes_history(writes: list[Write], common: str) -> bool:
    def takes_objects(path: str) -> bool:
        """An empty object is one that a crash has left, and deleting it is the usual repair."""
        is_object = re.fullmatch(r"pack/pack-.*\.pack|\w\w/[0-9a-f]+", path[len(common) + 9 :])
        return bool(is_object) and os.path.isfile(path) and os.path.getsize(path) > 0

    return any(
        write.covers(common)
        or any(write.names(f"{common}/{name}") for name in _HISTORY)
        or (
            is_within(write.path, f"{common}/objects")
            and any(map(takes_objects, existing(write.path)))
        )
        for write in writes
    )


def takes_snapshots(writes: list[Write], common: str) -> bool:
    parts = [f"{common}/{STORE}/{name}" for name in _STORE_PARTS]
    return bool(common) and any(write.hits(part) for write in writes for part in parts)


def _lose_history(git: Forecast, name: str, *, is_clone: bool = False) -> None:
    """The tags of a clone are taken to have come with it."""
    elsewhere = ("refs/remotes/", "refs/tags/") if is_clone else ("refs/remotes/",)
    remote = [tip for ref, tip in git.refs.tips.items() if ref.startswith(elsewhere)]
    lost = git.refs.unheld(git.refs.holders, remote)
    git.lose_commits([commit.split()[0] for commit in lost], name)
    if not lost:
        git.lose_files(git.work(EVERYTHING, (STAGED,)))


def inner_losses(writes: list[Write], git: Forecast) -> list[str]:
    """In words, the work that goes with nested repositories and submodules."""
    top, common = git.view.top, git.view.common_dir
    if not top:
        return []
    losses: list[str] = []
    modules = _modules(common) if any(write.hits(f"{common}/modules") for write in writes) else []
    inners = [_module_forecast(folder, git.world) for folder in modules]
    inners += (forecast_in(folder, git.world) for folder in _nested(writes, git))
    for inner in inners:
        view = inner.view
        if not view.common_dir or view.common_dir == common:
            continue
        has_files = bool(view.top) and view.top != view.common_dir
        name = os.path.relpath(view.top if has_files else view.common_dir, top)
        if has_files and any(wipes(write, view.top) for write in writes):
            inner.lose_worktree(view.top)
        if _takes_history(writes, view.common_dir):
            is_clone = any(key.startswith("remote.") for key in view.config)
            _lose_history(inner, "it", is_clone=is_clone)
        found = [effect.detail for effect in inner.effects if effect.kind == DISCARD]
        if not found and has_files and any(w.names(f"{common}/modules") for w in writes):
            found = ["the repository, which is checked out"]
        losses += (f"in {name}, {loss}" for loss in found)
    return losses


def _modules(common: str) -> list[str]:
    """The repositories of the submodules, and of theirs."""
    found = []
    for folder, names, files in os.walk(f"{common}/modules"):
        if "HEAD" in files and "objects" in names:
            found.append(folder)
            names[:] = {"modules"}.intersection(names)
    return found


def _module_forecast(folder: str, world: World) -> Forecast:
    """Git cannot open one whose work tree is gone, unless it is given another."""
    git = forecast_in(folder, world, "--git-dir=.")
    return (
        git if git.view.common_dir else forecast_in(folder, world, "--git-dir=.", "--work-tree=.")
    )


def _nested(writes: list[Write], git: Forecast) -> list[str]:
    """The work trees that it may reach. Deep in an ignored folder, one is a build's own clone."""
    top, found, folders = git.view.top, [], []
    for write, path in ((each, name) for each in writes for name in existing(each.path)):
        owner, is_in_git_dir, _ = f"{path}/".partition("/.git/")
        if is_in_git_dir:
            found.append(owner)
        elif write.is_deep and os.path.isdir(path) and not os.path.islink(path):
            folders += [path] if is_within(path, top) else []
    for folder in folders:
        markers = [*glob(f"{escape(folder)}/.git"), *glob(f"{escape(folder)}/*/.git")]
        found += map(os.path.dirname, markers)
    if folders:
        found += _listed_repositories(git, folders)
    return [folder for folder in dict.fromkeys(found) if is_within(folder, top) and folder != top]


def _listed_repositories(git: Forecast, folders: list[str]) -> list[str]:
    """The submodules and the untracked repositories in the folders, and those within them."""
    asked = ("--literal-pathspecs", "ls-files", "-z", "-cos", "--exclude-standard", "--")
    found = []
    for entry in git.view.at_top.ask_or_nothing(*asked, *folders[:1000]).split("\0"):
        if entry.endswith("/") or entry.startswith("160000 "):
            folder = os.path.join(git.view.top, entry.rpartition("\t")[2].rstrip("/"))
            inner = forecast_in(folder, git.world)
            if inner.view.top == folder:
                found += [folder, *_listed_repositories(inner, [folder])]
    return found


def work_at(paths: list[str], top: str) -> tuple[str, list[str]]:
    """Of paths that no snapshot holds, one with work, and such work in words."""
    by_tree: dict[str, list[str]] = {top: paths}
    for path in paths:
        if (owner := work_tree_top(os.path.dirname(path))).startswith(f"{top}/"):
            by_tree.setdefault(owner, []).append(path)
    found = (_work_in(owner, inside) for owner, inside in by_tree.items())
    return next((each for each in found if each[1]), ("", []))


def _work_in(top: str, paths: list[str]) -> tuple[str, list[str]]:
    git = forecast_in(top, World())
    if not git.view.top:
        return "", []
    top, doomed = git.view.top, set(paths)

    def cause(name: str) -> str:
        path = f"{top}/{name}".rstrip("/")
        while path not in doomed and path != "/":
            path = os.path.dirname(path)
        return path if path in doomed else ""

    changes = [each for each in git.work(EVERYTHING, (UNSTAGED, UNTRACKED)) if cause(each.path)]
    git.lose_files([change for change in changes if not change.path.endswith("/")])
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = [name for name in git.view.at_top.ask(*listing).split("\0")[:-1] if cause(name)]
    ignored = [name for name in ignored if is_valuable_if_ignored(f"{top}/{name}")]
    losses = [effect.detail for effect in git.effects if effect.kind == DISCARD]
    causes = [cause(os.path.relpath(path, top)) for path in git.world.lost]
    causes += map(cause, ignored)
    losses += [f"the ignored {some_of(ignored)}"] if ignored else []
    for name in (change.path for change in changes if change.path.endswith("/")):
        if inner := inner_losses([Write(f"{top}/{name[:-1]}", is_deep=True)], git):
            losses += inner
            causes.append(cause(name))
    return next(filter(None, causes), ""), losses
