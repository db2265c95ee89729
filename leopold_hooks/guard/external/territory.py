"""Which paths count as inside the project."""

from __future__ import annotations

import os
from functools import cached_property

from leopold_hooks.guard.protected import work_tree_top
from leopold_hooks.harness.caches import cache_folders
from leopold_hooks.parsing.shell.command import UNKNOWN
from leopold_hooks.parsing.shell.outputs import TEMPORARY

_TEMP = "/tmp /var/tmp /var/folders /private/tmp /private/var/tmp /dev/shm $TMPDIR $XDG_RUNTIME_DIR"
#: For each client, the variable that moves its folder, that folder, and its notes in there.
_NOTES = (
    ("CLAUDE_CONFIG_DIR", "~/.claude", "plans todos tasks agent-memory projects/*/memory"),
    ("CODEX_HOME", "~/.codex", "memories"),
)
#: What `mktemp` and Claude Code make in a temp folder is nobody's neighbour.
_SCRATCH_NAMES = (TEMPORARY.partition("X")[0], "claude")
_LOCAL_STREAMS = ("/dev/tcp/localhost/", "/dev/tcp/127.", "/dev/pts/")


def _is_within(path: str, folder: str) -> bool:
    """A `*` in the folder stands for one name."""
    names, wanted = path.split("/"), folder.rstrip("/").split("/")
    return len(names) >= len(wanted) and all(
        want in (name, "*") for name, want in zip(names, wanted, strict=False)
    )


def _real(path: str, start: str = "/") -> str:
    return os.path.realpath(os.path.join(start, os.path.expanduser(os.path.expandvars(path))))


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline().strip())
    except OSError:
        return ""


class Territory:
    def __init__(self, root: str, writable: list[str]) -> None:
        self._root = os.path.realpath(root)
        self._home = _real("~")
        self._writable = writable

    def has(self, path: str, *, is_deep: bool = False) -> bool:
        """A path that is not wholly known is judged by its known start, if it has one."""
        if path.startswith(UNKNOWN):
            return True
        if UNKNOWN in path:
            start, _, name = path.partition(UNKNOWN)[0].rpartition("/")
            path = os.path.join(os.path.realpath(start or "/"), name + "?")
        return (
            _is_within(path, self._root)
            or path.startswith(_LOCAL_STREAMS)
            or any(_is_within(path, folder) for folder in self._own_folders)
            or any(self._is_scratch(path, folder, is_deep) for folder in self._scratch_folders)
        )

    def is_free_scratch(self, path: str) -> bool:
        """Whether it is an unused name in a temp folder that holds several of our work trees."""
        folder = os.path.dirname(path)
        return (
            folder == os.path.dirname(self._root)
            and any(os.path.dirname(tree) == folder for tree in {*self._work_trees} - {self._root})
            and any(_is_within(folder, scratch) for scratch in self._scratch_folders)
            and not _is_within(path, self._home)
            and not any(mark in path for mark in ("*", "?", "[", UNKNOWN))
            and not os.path.lexists(path)
        )

    @cached_property
    def _scratch_folders(self) -> list[str]:
        temp = [name for name in _TEMP.split() if name[0] != "$" or os.environ.get(name[1:])]
        return list(map(_real, [*temp, *cache_folders()]))

    @cached_property
    def _own_folders(self) -> list[str]:
        notes = [
            f"{_real(os.environ.get(variable) or default)}/{name}"
            for variable, default, names in _NOTES
            for name in names.split()
        ]
        return [*self._work_trees, *notes, *(_real(path, self._root) for path in self._writable)]

    @cached_property
    def _work_trees(self) -> list[str]:
        """Read from git's own files, which is ten times as quick as asking it."""
        top = work_tree_top(self._root)
        if not top or _is_within(self._home, top):  # a repository of dotfiles is not the project
            return []
        git_dir = os.path.join(top, _first_line(f"{top}/.git").removeprefix("gitdir: ") or ".git")
        common = os.path.realpath(os.path.join(git_dir, _first_line(f"{git_dir}/commondir")))
        if not os.path.exists(f"{common}/HEAD"):  # a sandbox may leave an empty `.git` behind
            return []
        listed = f"{common}/worktrees"
        links = [
            os.path.join(listed, name, link)
            for name in (os.listdir(listed) if os.path.isdir(listed) else ())
            if (link := _first_line(f"{listed}/{name}/gitdir"))
        ]
        trees = [os.path.dirname(os.path.realpath(link)) for link in links]
        return [top, common.removesuffix("/.git"), *trees]

    def _is_scratch(self, path: str, folder: str, is_deep: bool) -> bool:
        """Whether it is in the temp or cache folder, and no neighbour of the project or of home."""
        if not _is_within(path, folder):
            return False
        name, _, below = path[len(folder) + 1 :].partition("/")
        for own in (self._root, self._home):
            if _is_within(own, folder):
                own_name, _, own_below = own[len(folder) + 1 :].partition("/")
                is_loose_file = not (below or is_deep or os.path.isdir(path))
                is_beside = not (own_below or is_loose_file or name.startswith(_SCRATCH_NAMES))
                if name == own_name or is_beside or not own_name:
                    return False
        return True
