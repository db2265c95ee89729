"""The folder that git takes a repository's hooks from, and what we keep in it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.git.hooks.registry import Claim, read_claims, read_lines, write_lines
from leopold_hooks.git.hooks.slot import Slot
from leopold_hooks.git.repository import Repository
from leopold_hooks.git.run import git

PUSH_HOOK = "pre-push"
COMMIT_HOOK = "reference-transaction"
_NEEDED_FOR = {PUSH_HOOK: {"init", "lock"}, COMMIT_HOOK: {"lock"}}
ASIDE = "leopold-hooks"  # in the common git directory: our hooks, if the real folder is tracked
_SHARERS = "leopold-repositories"  # in a hooks folder that other repositories may use too
_MADE_BY_US = ".made-by-leopold"
_EXCLUDE_NOTE = "# leopold-hooks: a git hook"


@dataclass(frozen=True)
class HooksFolder:
    repository: Repository
    path: Path
    is_tracked: bool

    @property
    def ours(self) -> Path:
        """Where our hooks go."""
        return Path(self.repository.common_dir, ASIDE) if self.is_tracked else self.path

    @property
    def is_in_git_dir(self) -> bool:
        return self.ours.is_relative_to(self.repository.common_dir)

    @property
    def is_in_work_tree(self) -> bool:
        return not self.is_in_git_dir and self.ours.is_relative_to(self.repository.top)


def hooks_folder(repository: Repository) -> HooksFolder:
    top = repository.top
    path = Path(top, git(top, "rev-parse", "--git-path", "hooks")).resolve()
    is_inside = path.is_relative_to(top) and not path.is_relative_to(repository.common_dir)
    is_tracked = is_inside and bool(git(top, "ls-files", "--", f":(literal){path}"))
    return HooksFolder(repository, path, is_tracked)


def settle(folder: HooksFolder, claims: set[Claim]) -> None:
    """Leave exactly the hooks that some project needs."""
    repository = folder.repository
    if not claims:  # core.hooksPath may have been set, or its folder added to git, since `init`
        inside = {Path(repository.common_dir, name).resolve() for name in ("hooks", ASIDE)}
        for earlier in (inside | {folder.path}) - {folder.ours}:
            _keep_only(earlier, [])
        _hide_from_git(folder, [])
    if folder.is_in_work_tree:  # such a folder is this worktree's own
        worktree = os.path.relpath(repository.git_dir, repository.common_dir)
        claims = {claim for claim in claims if claim.worktree == worktree}
    if claims and not folder.ours.is_dir():
        folder.ours.mkdir(parents=True)
        (folder.ours / _MADE_BY_US).touch()
    if not (folder.is_in_git_dir or folder.is_in_work_tree):
        claims = claims | _share(folder, is_user=bool(claims))
    uses = {claim.use for claim in claims}
    needed = [name for name, needed_for in _NEEDED_FOR.items() if uses & needed_for]
    _keep_only(folder.ours, needed)
    if folder.is_in_work_tree and needed:
        _hide_from_git(folder, needed)


def _keep_only(path: Path, names: list[str]) -> None:
    for name in _NEEDED_FOR:
        if name in names:
            Slot(path, name).fill()
        else:
            Slot(path, name).vacate()
    if not names and (path / _MADE_BY_US).exists():
        (path / _MADE_BY_US).unlink()
        with suppress(OSError):
            path.rmdir()


def _share(folder: HooksFolder, is_user: bool) -> set[Claim]:
    """Sign the folder's list of repositories, or leave it. Returns the claims of the others."""
    own, path = folder.repository.common_dir, folder.ours / _SHARERS
    others = {other: read_claims(other) for other in read_lines(path) if other != own}
    write_lines(path, [other for other in others if others[other]] + [own] * is_user)
    return set().union(*others.values())


def _hide_from_git(folder: HooksFolder, names: list[str]) -> None:
    """Keeps our files out of `git status` and of the person's next `git add`."""
    exclude = Path(folder.repository.common_dir, "info", "exclude")
    lines = read_lines(exclude)
    ours = {n + step for n, line in enumerate(lines) if line == _EXCLUDE_NOTE for step in (0, 1)}
    wanted = [line for n, line in enumerate(lines) if n not in ours]
    inside = literal_pattern(os.path.relpath(folder.ours, folder.repository.top))
    for name in [*names, _MADE_BY_US] if names else []:
        wanted += [_EXCLUDE_NOTE, f"/{inside}/{name}"]
    if wanted != lines:
        exclude.parent.mkdir(exist_ok=True)
        write_lines(exclude, wanted)


def literal_pattern(path: str) -> str:
    """A git wildcard pattern that matches only this path."""
    return "".join(f"\\{letter}" if letter in "\\*?[" else letter for letter in path)
