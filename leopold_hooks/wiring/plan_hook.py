"""The pre-commit hook that checks the plan."""

import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.run import git
from leopold_hooks.harness.hooks import find_program
from leopold_hooks.parsing.pre_commit_config import Repo, find_hooks, with_repo, without_hook
from leopold_hooks.parsing.text import one_line
from leopold_hooks.wiring.edits import Edit, blaming, read_text
from leopold_hooks.wiring.receipt import Receipt
from leopold_hooks.wiring.site import Site, shown

HOOK_ID = "leopold-graph"
CONFIG = ".pre-commit-config.yaml"
# The config is tracked, so the program's path is in git's settings, which a clone does not get.
PROGRAM_KEY = "leopold.graph"
_CHECK = (
    f'p=$(git config {PROGRAM_KEY} || command -v {HOOK_ID}) && exec "$p" --hook "$@"; '
    'echo "The plan was not checked, since leopold-hooks is not installed."'
)
_LOCAL_HOOK = {
    "id": HOOK_ID,
    "name": "leopold graph",
    "entry": f"sh -c '{_CHECK}' --",
    "language": "system",
    "stages": ["pre-commit"],
    "always_run": True,
    "pass_filenames": False,
    "verbose": True,
}
LINE_TO_ADD = f"sh -c '{_CHECK}' || exit"
_remove = partial(without_hook, hook_id=HOOK_ID)


@dataclass(frozen=True)
class Source:
    """Where pre-commit fetches leopold-hooks from."""

    url: str
    rev: str


def _entry(source: Source | None) -> Repo:
    if source is None:
        return {"repo": "local", "hooks": [_LOCAL_HOOK]}
    return {"repo": source.url, "rev": source.rev, "hooks": [{"id": HOOK_ID}]}


def adding_edit(site: Site, receipt: Receipt, source: Source | None) -> Edit:
    def add(text: str) -> str:
        repos = [repo for repo, _ in find_hooks(text, HOOK_ID)]
        if any(
            source in (None, Source(repo.get("repo", ""), repo.get("rev", ""))) for repo in repos
        ):
            return text
        return with_repo(_remove(text), _entry(source))

    return receipt.adding(site.top / CONFIG, add, _remove)


def removing_edit(site: Site, receipt: Receipt) -> Edit | None:
    """An entry that came with the clone is the team's, and stays."""
    path = site.top / CONFIG
    if receipt.has_changed(path) and not receipt.is_shared(path):
        return receipt.removing(path, _remove)
    return None


def configured_hook(site: Site) -> Repo | None:
    path = site.top / CONFIG
    with blaming(path):
        return next((hook for _, hook in find_hooks(read_text(path) or "", HOOK_ID)), None)


def hook_file(site: Site) -> Path:
    """The script in which a person would put a line of their own."""
    asked = ("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    folder = Path(git(str(site.top), *asked))
    # husky generates the scripts in `.husky/_`, and they start those one folder up.
    return (folder.parent if folder.name == "_" else folder) / "pre-commit"


def _script(site: Site) -> str:
    path = hook_file(site)
    return path.read_text(errors="replace") if path.is_file() else ""


def has_own_line(site: Site) -> bool:
    return HOOK_ID in _script(site)


def runs_on_commit(site: Site) -> bool:
    """Whether git starts pre-commit, prek or the check itself."""
    starters = ("hook-impl", "pre-commit run", "prek run", HOOK_ID)
    return any(starter in _script(site) for starter in starters)


def can_install(site: Site) -> bool:
    """pre-commit moves a hook that it finds to `.legacy`, over any that is there already."""
    is_crowded = _script(site) and hook_file(site).with_suffix(".legacy").exists()
    return site.git_config("core.hooksPath") is None and not is_crowded


def advice(site: Site) -> str:
    return f"To check the plan on commit, add this line to {shown(hook_file(site))}:\n{LINE_TO_ADD}"


def _pre_commit(site: Site, *words: str) -> None:
    command = [sys.executable, "-P", "-m", "pre_commit", *words, "--hook-type=pre-commit"]
    done = subprocess.run(command, cwd=site.top, capture_output=True, text=True)
    if done.returncode:
        said = one_line(done.stdout + done.stderr, 300)
        raise LeopoldError(f"`pre-commit {words[0]}` failed: {said}")


def install(site: Site, receipt: Receipt) -> None:
    program = str(find_program(HOOK_ID))
    if site.git_config(PROGRAM_KEY) != program:
        git(str(site.top), "config", "--local", PROGRAM_KEY, program)
    is_ours = receipt.installed_pre_commit and "hook-impl" in _script(site)
    is_stale = is_ours and sys.executable not in _script(site)
    if is_stale or (can_install(site) and not runs_on_commit(site)):
        # A branch or worktree from before the config must still be able to commit.
        _pre_commit(site, "install", "--allow-missing-config")
        receipt.installed_pre_commit = True


def forget_program(site: Site) -> None:
    if site.git_config(PROGRAM_KEY) is not None:
        git(str(site.top), "config", "--local", "--unset-all", PROGRAM_KEY)


def uninstall(site: Site) -> None:
    _pre_commit(site, "uninstall")
