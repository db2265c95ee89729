"""Where a repository keeps its parts."""

from __future__ import annotations

from leopold_hooks.errors import InputError
from leopold_hooks.git.run import GitError, git


class Repository:
    """Absolute paths. In a linked worktree, `git_dir` is its own and `common_dir` is shared."""

    __slots__ = ("common_dir", "git_dir", "top")

    def __init__(self, top: str, git_dir: str, common_dir: str) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir


def find_repository(folder: str) -> Repository | None:
    asked = ("--show-toplevel", "--git-dir", "--git-common-dir")
    try:
        return Repository(*git(folder, "rev-parse", "--path-format=absolute", *asked).split("\n"))
    except GitError:
        return None


def require_repository(folder: str) -> Repository:
    repository = find_repository(folder)
    if repository is None:
        raise InputError(f"{folder} is not in a git repository. Run `git init` first.")
    return repository


def resolve(folder: str, revision: str) -> str | None:
    """The object that a revision names, if there is one."""
    try:
        return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
    except GitError:
        return None


def list_worktrees(folder: str, env: dict[str, str] | None = None) -> list[dict[str, str]]:
    """Each has `worktree`, and may have `HEAD` and `branch`. The main one comes first."""
    blocks = git(folder, "worktree", "list", "--porcelain", "-z", env=env).split("\0\0")
    return [dict(row.partition(" ")[::2] for row in each.split("\0")) for each in blocks if each]


def hooks_path(folder: str) -> str:
    """The folder that git takes hooks from, with its symlinks resolved."""
    return git(folder, "rev-parse", "--path-format=absolute", "--git-path", "hooks")


def latest_commit_to(top: str, paths: list[str]) -> str:
    """The commit that last changed one of the paths, or else HEAD. Empty before the first."""
    head = resolve(top, "HEAD") or ""
    return (head and git(top, "--literal-pathspecs", "rev-list", "-1", head, "--", *paths)) or head


def latest_subjects(folder: str, count: int) -> list[str]:
    if resolve(folder, "HEAD") is None:
        return []
    asked = ("--no-show-signature", "--no-merges", "--format=%s", f"--max-count={count}")
    return git(folder, "log", *asked, "HEAD", "--").split("\n")
