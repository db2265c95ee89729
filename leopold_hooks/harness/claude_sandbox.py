"""Confines the shell of Claude Code with the client's own sandbox, and clears up after it."""

import os
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from leopold_hooks.harness.caches import CACHES, cache_folders
from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.registry import CLIENTS, is_placeholder
from leopold_hooks.harness.session import Request

_GIT_SETTINGS, _OUR_GIT_SETTINGS = "GIT_CONFIG_PARAMETERS", "LEOPOLD_GIT_SETTINGS"
_RESTORE = (
    f'[ -z "${{SANDBOX_RUNTIME:+${_OUR_GIT_SETTINGS}}}" ] || '
    f'export {_GIT_SETTINGS}="${{{_GIT_SETTINGS}:+${_GIT_SETTINGS} }}${_OUR_GIT_SETTINGS}"'
)
#: For SessionStart. Any sandbox, the person's too, writes over the variable that holds the
#: driver's git settings. The client runs this file's lines before each command.
RESTORE_GIT_SETTINGS = f"""echo '{_RESTORE}' >>"$CLAUDE_ENV_FILE\""""


def _git(cwd: Path, *words: str) -> str:
    return os.fsdecode(subprocess.run(["git", *words], cwd=cwd, capture_output=True).stdout)[:-1]


def _caches() -> list[str]:
    """The sandbox can only open a folder that exists, so a missing one is made."""
    for name, program in CACHES.items():
        if program and shutil.which(program):
            with suppress(OSError):
                (Path.home() / name).mkdir(parents=True, exist_ok=True)
    gradle = str(Path.home() / ".gradle")  # it keeps its locks and daemons beside its cache
    return list(filter(os.path.isdir, [*cache_folders(), gradle]))


def _missing(cwd: Path) -> list[str]:
    """The names under which the sandbox would put a placeholder."""
    return [name for name in CLIENTS["claude"].placeholders if not os.path.lexists(cwd / name)]


def _ignore_placeholders(request: Request) -> str:
    """A setting that hides the placeholders from the agent's git, which would stage them."""
    config_home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    theirs = _git(request.cwd, "config", "--type=path", "core.excludesFile")
    patterns = b""
    with suppress(OSError):
        patterns = (request.cwd / (theirs or f"{config_home}/git/ignore")).read_bytes()
    prefix = _git(request.cwd, "rev-parse", "--show-prefix")
    ours = "".join(f"\n/{prefix}{name}" for name in _missing(request.cwd))
    (path := request.scratch / "excludes").write_bytes(patterns + os.fsencode(ours))
    quoted = str(path).replace("'", "'\\''")
    return f"'core.excludesFile={quoted}'"


def git_variables(request: Request) -> dict[str, str]:
    """What `RESTORE_GIT_SETTINGS` gives to git inside a sandbox."""
    settings = [request.env.get(_GIT_SETTINGS), request.sandbox and _ignore_placeholders(request)]
    return {_OUR_GIT_SETTINGS: " ".join(setting for setting in settings if setting)}


def sandbox_settings(request: Request) -> Json:
    git_folder = request.cwd / _git(request.cwd, "rev-parse", "--git-common-dir")
    # Only what exists: a placeholder for a token such as ALLOW_GIT would count as the token.
    ours = filter(Path.exists, (request.cwd / ".leopold", git_folder.resolve() / "leopold"))
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": request.may_escalate and request.access == "write",
        "autoAllowBashIfSandboxed": False,  # or no command would be scored
        "filesystem": {
            "allowWrite": [*_caches(), *request.writable],
            "denyWrite": list(map(str, ours)),
        },
        "network": {"allowedDomains": ["*"] if request.network else []},
    }


def placeholder_remover(cwd: Path) -> Callable[[], None]:
    """Note what is missing before a session. A client that is killed leaves placeholders there."""
    missing = _missing(cwd)

    def remove() -> None:
        for name in missing:
            with suppress(OSError):
                if is_placeholder(name, os.lstat(cwd / name)):
                    os.unlink(cwd / name)

    return remove
