"""A second reading of a line, which lists folders and asks git to fill in what was unknown."""

from __future__ import annotations

import os
from glob import iglob
from itertools import islice

from leopold_hooks.git.intent.call import GitCall, is_git
from leopold_hooks.git.intent.view import View
from leopold_hooks.guard.read_only import is_read_only
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.walker import Walker

_VERBS = ("branch", "diff", "for-each-ref", "ls-files", "merge-base", "rev-parse", "tag")
_MAX_EARLIER = 50
_MAX_MATCHES = 1000


class InquiringWalker(Walker):
    def matches(self, pattern: str) -> list[str]:
        if "*" not in pattern or not os.path.isdir(self.scope.cwd) or UNKNOWN in pattern:
            return [pattern]
        return sorted(islice(iglob(pattern, root_dir=self.scope.cwd), _MAX_MATCHES)) or [pattern]

    def unseen_output(self, command: Command) -> str:
        """What `$(git diff --name-only)` and its like print now, if the line cannot change that."""
        if len(self.commands) > _MAX_EARLIER or not is_git(command) or not is_read_only(command):
            return UNKNOWN
        call = GitCall(command)
        is_listing = call.verb in _VERBS and (
            call.verb != "diff" or "--name-only" in call.arguments
        )
        is_plain = not call.location and UNKNOWN not in "".join(call.arguments)
        is_stable = call.arguments == ["--show-toplevel"] or all(
            map(_changes_nothing, self.commands)
        )
        if not (is_listing and is_plain and is_stable and os.path.isdir(call.folder)):
            return UNKNOWN
        output = View(call.folder).ask_or_nothing(call.verb, *call.arguments)
        return output.replace("\0", "\n").removesuffix("\n") + "\n" if output else ""


def _changes_nothing(command: Command) -> bool:
    return not command.words or is_read_only(command)
