"""The verbs that talk to remotes, or make repositories."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.forecast import CONFIGURE, FORCE, LEASE, PUSH, Forecast
from leopold_hooks.git.intent.refs import BRANCHES
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options

_TRUE = ("true", "yes", "on", "1")


def push(options: Options, git: Forecast) -> None:
    remote = options.operand(0) or options.value("repo") or _default_remote(git)
    if remote == ".":
        _push_locally(options, git)
        return
    url = git.setting(f"remote.{remote}.pushurl") or git.setting(f"remote.{remote}.url") or remote
    where = url if ":" in url.removeprefix("file://") else git.path(url.removeprefix("file://"))
    refspecs = options.operands[1:]
    if not (refspecs or options.has("all", "tags")):
        refspecs = git.settings(f"remote.{remote}.push")
    is_mirror = git.setting(f"remote.{remote}.mirror").lower() in _TRUE
    rewrites = any(spec.startswith(("+", ":")) and spec != ":" for spec in refspecs)
    if options.has("force", "mirror", "delete", "prune") or is_mirror or rewrites:
        git.note(FORCE, where=where)
    elif options.has("force-with-lease"):
        is_side_branch = not options.has("all", "tags") and _spares_default(remote, refspecs, git)
        git.note(LEASE if is_side_branch else FORCE, where=where)
    else:
        git.note(PUSH, where=where)
    if git.can_look:
        sources = [spec.partition(":")[0] for spec in refspecs or ["HEAD"]]
        git.refs.copied += filter(None, map(git.resolve, filter(None, sources)))


def _push_locally(options: Options, git: Forecast) -> None:
    for refspec in options.operands[1:]:
        source, _, target = refspec.removeprefix("+").partition(":")
        if options.has("delete"):
            source, target = "", source
        if options.has("force") or refspec.startswith("+") or not source:
            git.move_ref(BRANCHES + target.removeprefix(BRANCHES), source)


def _branch(git: Forecast) -> str:
    return git.head.removeprefix(BRANCHES) if git.can_look else UNKNOWN


def _default_remote(git: Forecast) -> str:
    section = f"branch.{_branch(git)}"
    keys = (f"{section}.pushremote", "remote.pushdefault", f"{section}.remote")
    return next(filter(None, map(git.setting, keys)), "origin")


def _spares_default(remote: str, refspecs: list[str], git: Forecast) -> bool:
    """Whether every ref that is pushed is known to be a branch other than the default one."""
    if not git.can_look or (not refspecs and git.setting("push.default") == "matching"):
        return False
    named = git.view.ask_or_nothing("symbolic-ref", f"refs/remotes/{remote}/HEAD")
    default = named.removeprefix(f"refs/remotes/{remote}/")
    defaults = [default] if default else ["main", "master", git.setting("init.defaultbranch")]
    targets = [spec.rpartition(":")[2] for spec in refspecs or ["HEAD"]]
    if ":" not in "".join(refspecs) and git.setting("push.default") in ("upstream", "tracking"):
        names = [_branch(git) if target in ("HEAD", "@") else target for target in targets]
        targets += filter(None, (git.setting(f"branch.{name}.merge") for name in names))
    for target in targets:
        name = _branch(git) if target in ("HEAD", "@") else target.removeprefix(BRANCHES)
        is_tag = f"refs/tags/{name}" in git.refs.tips or name.startswith("refs/")
        if name.removeprefix("heads/") in ("", *defaults) or is_tag or {"*", UNKNOWN} & {*name}:
            return False
    return True


def fetch(options: Options, git: Forecast) -> None:
    git.world.has_fetched = True
    remote = options.operand(0)
    for refspec in options.operands[1:]:
        source, _, target = refspec.removeprefix("+").partition(":")
        is_forced = refspec.startswith("+") or options.has("force")
        is_branch = target.startswith(BRANCHES) or not target.startswith("refs/")
        if not (is_forced and target and is_branch and git.may_lose_work()):
            continue
        prefix, star, _ = target.removeprefix(BRANCHES).partition("*")
        names = [ref.removeprefix(BRANCHES + prefix) for ref in _branches(git, prefix) if star]
        for name in names if star else [""]:
            fetched = f"{remote}/{source.removeprefix(BRANCHES)}".removeprefix("./")
            revision = fetched.replace("*", name)
            if not star or git.resolve(revision) or options.has("prune"):
                git.move_ref(BRANCHES + prefix + name, revision)


def _branches(git: Forecast, prefix: str) -> list[str]:
    return [ref for ref in git.refs.tips if ref.startswith(BRANCHES + prefix)]


def remote(options: Options, git: Forecast) -> None:
    if options.operand(0) in ("add", "set-url") and len(options.operands) > 2:
        name = options.operand(1)
        git.configure(f"remote.{name}.{'push' * options.has('push')}url", options.operand(2))
        if options.has("mirror") and options.value("mirror") != "fetch":
            git.configure(f"remote.{name}.mirror", "true")


def config(options: Options, git: Forecast) -> None:
    words = options.operands
    removes = options.has("unset", "unset-all", "remove-section") or words[:1] == ["unset"]
    key, *values = (words[1:] if words[:1] in (["set"], ["unset"]) else words) or [""]
    if (values or removes) and not options.has("get", "get-all", "get-regexp"):
        value = "" if removes else values[0]
        if value != git.setting(key):
            git.note(CONFIGURE, key.lower())
        git.configure(key, value)


def init(options: Options, git: Forecast) -> None:
    folder = git.call.location.get("GIT_DIR") or git.path(options.operand(0))
    is_there = UNKNOWN not in folder and any(
        os.path.exists(f"{folder}/{name}") for name in (".git", "HEAD")
    )
    if not is_there:
        git.world.made[folder] = None


def clone(options: Options, git: Forecast) -> None:
    url = options.operand(0)
    name = url.rstrip("/").removesuffix(".git").rpartition("/")[2].rpartition(":")[2]
    folder = git.path(options.operand(1, name))
    if UNKNOWN in folder or not os.path.exists(f"{folder}/.git"):
        git.world.made[folder] = None
        git.world.config[folder, "remote.origin.url"] = url if ":" in url else git.path(url)
        git.world.config[folder, "remote.origin.mirror"] = str(options.has("mirror"))
