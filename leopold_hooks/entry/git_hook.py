"""Gives the verdict for the scripts in `hooks/git/`, which start it only for an agent.

A refusal goes to stdout and exits 3. The scripts take any other failure for a broken install.
"""

import os
import sys
from contextlib import suppress

from leopold_hooks.errors import InputError
from leopold_hooks.git.hooks.registry import read_claims
from leopold_hooks.git.hooks.updates import (
    Caller,
    Update,
    adds_commit,
    find_caller,
    is_dry_run,
    is_forced,
    is_lease,
    read_push,
    read_transaction,
)
from leopold_hooks.git.repository import list_worktrees
from leopold_hooks.git.run import git
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import RUN_VARIABLE, Project, find_project
from leopold_hooks.store.settings import is_always_locked, load_settings
from leopold_hooks.store.state import ALLOW_COMMIT, ALLOW_PUSH, State, has_token

REFUSED = 3
_REFUSALS = {
    "commit": "this would put a new commit on {ref}, and the person commits this work. Leave "
    "your changes in the work tree. If a merge, rebase or cherry-pick stopped half-way, end it "
    "with its --abort.",
    "push": "this would change {ref} on a remote, and the person pushes this work. "
    "Carry on without pushing.",
    "force": "this would rewrite or delete {ref} on a remote, and commits there could be lost. "
    "Fetch and build on what is there, or leave it to the person.",
}


def _projects_in_charge() -> list[Project]:
    """The run's project; else those around the command; else any in the work tree or repository."""
    common_dir = git(os.curdir, "rev-parse", "--path-format=absolute", "--git-common-dir")
    top = os.getcwd()  # git starts hooks there
    tops = [top, *(each["worktree"] for each in list_worktrees(top))]
    folders = {claim.folder for claim in read_claims(common_dir)}
    roots = {os.path.normpath(os.path.join(one, folder)) for one in tops for folder in folders}
    if (driven := os.environ.get(RUN_VARIABLE, "")) in roots:
        return [Project(driven)]

    def existing(candidates: set[str]) -> set[str]:
        return {root for root in candidates if os.path.isdir(Project(root).path())}

    typed_in = os.path.normpath(os.path.join(top, os.environ.get("GIT_PREFIX", "")))
    own = existing({os.path.normpath(os.path.join(top, folder)) for folder in folders})
    around = {root for root in own if f"{root}/".startswith(f"{typed_in}/")}
    if nearest := find_project(typed_in):
        around.add(nearest.root)
    return [Project(root) for root in sorted(around or own or existing(roots))]


def _is_locked(project: Project) -> bool:
    return State(project).is_locked or is_always_locked(project)


def _allows_lease(project: Project) -> bool:
    try:
        return load_settings(project, keys=("force",)).force == "lease"
    except InputError:
        return False


def _judge_commit(project: Project, text: str, caller: Caller) -> tuple[str, Update] | None:
    state, updates = State(project), read_transaction(text)
    is_barred = _is_locked(project) and not has_token(project, ALLOW_COMMIT)
    if is_barred and adds_commit(updates, caller, state.started_at):
        return "commit", updates[-1]
    return None


def _judge_push(
    project: Project, text: str, caller: Caller, remote: str
) -> tuple[str, Update] | None:
    is_locked, updates = _is_locked(project), read_push(text)
    if not updates or is_dry_run(caller):
        return None
    for update in filter(is_forced, updates):
        if is_locked or not (_allows_lease(project) and is_lease(update, remote, caller)):
            return "force", update
    return ("push", updates[0]) if is_locked and not has_token(project, ALLOW_PUSH) else None


def main(hook: str, remote: str = "") -> int:
    text, caller = os.fsdecode(sys.stdin.buffer.read()), find_caller()
    for project in _projects_in_charge():
        if hook == "pre-push":
            refused = _judge_push(project, text, caller, remote)
        else:
            refused = _judge_commit(project, text, caller)
        if refused:
            rule, update = refused
            ref = one_line(os.fsencode(update.ref).decode(errors="replace"))
            print(f"leopold: refused ({rule}): {_REFUSALS[rule].format(ref=ref)}")
            with suppress(OSError):  # a sandbox may not let us write
                log_event(project, "guard_block", rule=rule, hook=hook, ref=ref)
            return REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
