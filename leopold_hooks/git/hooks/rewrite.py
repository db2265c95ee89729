"""Git settings for what the driver starts. They stop `push --no-verify`, which skips the hook.

The environment only names a config file, for this repository alone. Git reads the file at every
command, so a push can be allowed while a session is running.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from leopold_hooks.git.hooks.folder import hooks_folder, literal_pattern
from leopold_hooks.git.hooks.registry import replace_file
from leopold_hooks.git.repository import Repository, find_repository

# Git fails on the unknown transport before any hook runs, so its name is the whole message.
_REWRITE = '[url "leopold-refused-this-push-because-the-person-ships::"]\n\tpushInsteadOf = ""\n'
# Unlike GIT_CONFIG_KEY_n, this name survives Codex's filter for secrets.
_VARIABLE = "GIT_CONFIG_PARAMETERS"


def _config_file(repository: Repository, project_root: str) -> Path:
    folder = os.path.relpath(os.path.realpath(project_root), repository.top)
    return Path(repository.git_dir, f"leopold-run-{quote(os.fsencode(folder), safe='')}.config")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def driver_environment(project_root: str, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with the settings added."""
    repository = find_repository(project_root)
    if repository is None:
        return dict(env)
    pattern, path = literal_pattern(repository.common_dir), _config_file(repository, project_root)
    settings = [
        f"{_quoted(f'includeIf.gitdir:{git_dirs}.path')}={_quoted(str(path))}"
        for git_dirs in (pattern, f"{pattern}/worktrees/")
    ]
    return {**env, _VARIABLE: " ".join(filter(None, [env.get(_VARIABLE), *settings]))}


def write_driver_settings(project_root: str, *, may_push: bool) -> None:
    repository = find_repository(project_root)
    if repository is None:
        return
    text = "" if may_push else _REWRITE
    folder = hooks_folder(repository)
    if folder.is_in_work_tree:  # untracked, like husky's, so the driver's worktrees lack it
        escaped = str(folder.path).replace("\\", "\\\\").replace('"', '\\"')
        text += f'[core]\n\thooksPath = "{escaped}"\n'
    replace_file(_config_file(repository, project_root), text)


def remove_driver_settings(project_root: str) -> None:
    if repository := find_repository(project_root):
        _config_file(repository, project_root).unlink(missing_ok=True)
