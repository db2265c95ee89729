"""Learns what `$(git diff --name-only)` and its like print, by asking git the same."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.call import GitCall, is_git
from leopold_hooks.git.intent.view import View
from leopold_hooks.guard.read_only import is_read_only
from leopold_hooks.parsing.shell.command import UNKNOWN, Command

_VERBS = ("branch", "diff", "for-each-ref", "ls-files", "merge-base", "rev-parse", "tag")
_MAX_EARLIER = 50


def ask_git(command: Command, commands: list[Command]) -> str:
    """An answer from now holds only if nothing earlier on the line changes it."""
    if len(commands) > _MAX_EARLIER or not is_git(command) or not is_read_only(command):
        return UNKNOWN
    call = GitCall(command)
    is_listing = call.verb in _VERBS and (call.verb != "diff" or "--name-only" in call.arguments)
    is_plain = not call.location and UNKNOWN not in "".join(call.arguments)
    is_stable = call.arguments == ["--show-toplevel"] or all(map(is_read_only, commands))
    if not (is_listing and is_plain and is_stable and os.path.isdir(call.folder)):
        return UNKNOWN
    output = View(call.folder).ask_or_nothing(call.verb, *call.arguments)
    return output.replace("\0", "\n").removesuffix("\n") + "\n" if output else ""
