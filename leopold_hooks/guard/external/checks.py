"""The checks that rows of `programs.txt` name. `True` holds, and `None` leaves it to the row."""

from __future__ import annotations

import os
from collections.abc import Callable

from leopold_hooks.guard.external import databases, web
from leopold_hooks.guard.external.arguments import (
    LOCAL_CONTEXTS,
    Arguments,
    fits_any,
    host_of,
    is_loopback,
)
from leopold_hooks.guard.external.names import says_ship
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.options import Options

_BEFORE_A_SCRIPT = ("run", "run-script", "task", "r", "workspaces", "foreach")
_TRANSFERS = ("cp", "copy", "copyto", "sync", "rsync", "mirror", "scp")
_SSH = "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w="
_RSYNC = (
    "e,rsh= n,dry-run f,filter= exclude= include= exclude-from= files-from= port= chmod= chown="
)
_CODE_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")


def _script(arguments: Arguments) -> bool:
    """`npm run NAME`, `yarn NAME` and their like, where one script is named."""
    for words in arguments.readings():
        words = words[2:] if words[:1] == ["workspace"] else words
        name = next((word for word in words if word not in _BEFORE_A_SCRIPT), "")
        if "/" not in name.partition(":")[0].lstrip("/") and says_ship(name):
            return True
    return False


def _targets(arguments: Arguments) -> bool:
    """`make A B`, where every word is a target, or a variable, or the path of a file to make."""
    words = [*arguments.words, *arguments.doubtful, *arguments.values("--target")]
    is_dry = any(word.lower().startswith(("dry_run=", "dryrun=", "dry=")) for word in words)
    names = [word for word in words if not {*word} & {*"=/."}]
    return not is_dry and any(says_ship(name.lstrip(":")) for name in names)


def _registry(arguments: Arguments) -> bool | None:
    """An image goes to the registry that its name starts with."""
    images = arguments.values("-t", "--tag") or arguments.words[-1:]
    return False if images and all("/" in name and is_loopback(name) for name in images) else None


def _transfer(arguments: Arguments) -> bool | None:
    """A copy from a cloud or a cluster into a folder here only reads."""
    verb = next((word for word in arguments.words[:3] if word in _TRANSFERS), "")
    after = arguments.own[arguments.own.index(verb) + 1 :] if verb else []
    operands = {*arguments.words, *arguments.doubtful}
    places = [word for word in after if word in operands]
    if len(places) < 2:
        return None
    if arguments.program in ("mc", "mcli"):  # its remotes look like folders
        return "/" in places[-1] and not places[-1].startswith((".", "/"))
    is_remote = [":" in place.partition("/")[0] or place[:1] == UNKNOWN for place in places]
    is_download = ":" in places[0] and not any(is_remote[1:])
    return False if is_download else None


def _daemon(arguments: Arguments) -> bool | None:
    """Docker works on this machine, unless it is pointed at another."""
    options = Options("H,host= c,context= l= f= p= config=", arguments.given, in_order=True)
    env = {**os.environ, **arguments.command.env}
    host = options.value("host") or env.get("DOCKER_HOST", "")
    context = options.value("context") or env.get("DOCKER_CONTEXT") or "default"
    return False if is_loopback(host) and fits_any(context, f"default {LOCAL_CONTEXTS}") else None


def _every_container(arguments: Arguments) -> bool | None:
    """`docker rm $(docker ps -aq)` takes those of the person's other projects too."""
    listing = arguments.command.source.partition(f"$({arguments.program} ps ")[2].partition(")")[0]
    takes_all = listing and {*listing.split()} <= {"-a", "-q", "-aq", "-qa", "--all", "--quiet"}
    return True if takes_all and {"rm", "kill", "stop"} & {*arguments.words[:2]} else None


def _wrangler(arguments: Arguments) -> bool | None:
    """Its database commands work on a local copy, unless they are told otherwise."""
    if arguments.words[:2] not in (["d1", "execute"], ["d1", "migrations"]):
        return None
    if not arguments.has("--remote"):
        return False
    return databases.sql(arguments) if arguments.words[1] == "execute" else None


def _supabase(arguments: Arguments) -> bool | None:
    verbs = ("db reset", "migration up", "migration down", "migration squash")
    works_here = " ".join(arguments.words[:2]) in verbs
    return arguments.has("--linked|--db-url") if works_here else None


def _ansible(arguments: Arguments) -> bool:
    modules = arguments.values("-m", "--module-name") or ["command"]
    return not fits_any(modules[-1], "*ping *setup *gather_facts *debug *stat *_info *_facts")


def _login(arguments: Arguments) -> bool:
    options = Options(
        _SSH if "ssh" in arguments.program else "b= P= i= o= e= w= q= p=",
        arguments.given,
        in_order=True,
    )
    host = options.operand(0)
    only_greets = options.has("T") and host_of(host) in _CODE_HOSTS and not options.operand(1)
    return not (is_loopback(host) or only_greets or options.has("G", "Q", "V"))


def _copy(arguments: Arguments) -> bool:
    is_rsync = arguments.program == "rsync"
    options = Options(_RSYNC if is_rsync else "c= F= i= J= l= o= P= S=", arguments.given)
    if options.has("dry-run", "list-only") or len(options.operands) < 2:
        return False
    changed = options.operands if options.has("remove-source-files") else options.operands[-1:]
    return any(":" in path.partition("/")[0] and not is_loopback(path) for path in changed)


def _device(arguments: Arguments) -> bool:
    """An image file may be formatted like any other file is written."""
    words = [*arguments.words, *arguments.doubtful]
    is_image = any(word.endswith((".img", ".raw", ".iso")) for word in words)
    return not is_image or any(word.startswith("/dev/") for word in words)


def _parted(arguments: Arguments) -> bool:
    """After the disk come any number of commands, and `print` may be only the first."""
    orders = " ".join(word for word in arguments.given if not word.startswith("-")).split()[1:]
    changes = any(fits_any(word, "mk* rm re* set toggle name disk_* type") for word in orders)
    return (changes or not orders) and _device(arguments)


def _haproxy(arguments: Arguments) -> bool:
    """What is piped to its socket changes the proxy, unless it only asks."""
    orders = arguments.command.stdin.replace(";", "\n").strip().split("\n")
    only_asks = all(order.strip().startswith(("show", "get", "help")) for order in orders)
    return "haproxy" in " ".join(arguments.given) and not only_asks


def _kill(arguments: Arguments) -> bool:
    """By process id it passes, unless that is init's, or the -1 that stands for every process."""
    if arguments.program == "pkill":
        return "1" in arguments.values("-P", "--parent")
    is_everything = arguments.given[1:][-1:] in (["-1"], ["1"]) or arguments.given == ["1"]
    return is_everything and not arguments.has("-0|-l")


CHECKS: dict[str, Callable[[Arguments], bool | None]] = {
    "ansible": _ansible,
    "api": web.api,
    "aws_sql": databases.aws_sql,
    "copy": _copy,
    "curl": web.curl,
    "daemon": _daemon,
    "device": _device,
    "every_container": _every_container,
    "grpcurl": web.grpcurl,
    "haproxy": _haproxy,
    "httpie": web.httpie,
    "kill": _kill,
    "login": _login,
    "mongo": databases.mongo,
    "parted": _parted,
    "redis": databases.redis,
    "registry": _registry,
    "script": _script,
    "sql": databases.sql,
    "supabase": _supabase,
    "targets": _targets,
    "transfer": _transfer,
    "web_cmdlet": web.web_cmdlet,
    "wget": web.wget,
    "wrangler": _wrangler,
}
