"""A repository's refs and stashes as the line leaves them, and which commits only they hold."""

from __future__ import annotations

from functools import cached_property

from leopold_hooks.git.intent.changes import Move
from leopold_hooks.git.intent.view import View

BRANCHES = "refs/heads/"
MAX_COMPARED = 200  # more files than this are not looked for elsewhere
_RECENT = 300  # how many commits are searched for a copy of a file


class Refs:
    def __init__(self, view: View) -> None:
        self._view = view
        self._heads: dict[str, str] = {}
        #: Commits that the line has merged or pushed, and that are safe for that reason.
        self.copied: list[str] = []
        #: Stashes that the line has applied, which are safe while those files stay.
        self.applied: set[str] = set()

    @cached_property
    def tips(self) -> dict[str, str]:
        """A detached HEAD is listed under the path of its work tree."""
        form = "--format=%(refname) %(objectname) %(symref)"
        rows = [line.split() for line in self._view.ask("for-each-ref", form).splitlines()]
        tips = {row[0]: row[1] for row in rows if len(row) == 2 and row[0] != "refs/stash"}
        detached = (tree for tree in self._view.worktrees if "detached" in tree)
        return tips | {tree["worktree"]: tree["HEAD"] for tree in detached}

    @cached_property
    def stashes(self) -> list[str | Move]:
        """Newest first. One that the line itself makes is the move that made it."""
        return list(self._view.ask_or_nothing("rev-list", "-g", "refs/stash", "--").split())

    def head(self, top: str) -> str:
        """The key in `tips` of what a work tree has checked out."""
        listed = (t.get("branch", top) for t in self._view.worktrees if t["worktree"] == top)
        return self._heads.get(top) or next(listed, top)

    def switch(self, top: str, ref: str) -> None:
        self._heads[top] = ref

    def is_checked_out(self, ref: str) -> bool:
        return any(self.head(tree["worktree"]) == ref for tree in self._view.worktrees)

    def resolve(self, view: View, head: str, revision: str) -> str:
        name = revision.partition("~")[0].partition("^")[0]
        names = [head] if name in ("HEAD", "@") else [name, BRANCHES + name]
        tip = next((self.tips[name] for name in names if name in self.tips), name)
        return view.commit(tip + revision[len(name) :])

    @property
    def holders(self) -> list[str]:
        stashes = [stash for stash in self.stashes if isinstance(stash, str)]
        return [*self.tips.values(), *stashes, *self.copied]

    def unheld(self, commits: list[str], holders: list[str]) -> list[str]:
        """The commits that these reach and the holders do not, each with its first parent."""
        request = "".join(f"{line}\n" for line in [*commits, *(f"^{tip}" for tip in holders)])
        listing = self._view.ask("rev-list", "--topo-order", "--parents", "--stdin", stdin=request)
        return [" ".join(line.split()[:2]) for line in listing.splitlines()]

    def lost_with(self, tip: str, on_disk: View | None = None) -> list[str]:
        """The commits that go if nothing holds `tip` any more, unless their content stays.

        It stays after a squash or a cherry-pick, and in the files of `on_disk`.
        """
        commits = self.unheld([tip], [*self.holders, *self.applied])
        files = dict(reversed(self._versions(commits, [])))
        if len(files) <= MAX_COMPARED:
            present = on_disk.blobs_on_disk(list(files)) if on_disk and on_disk.top else {}
            missing = {path: blob for path, blob in files.items() if present.get(path) != blob}
            if not self.without_copies(missing) or self._is_cherry_picked(tip):
                return []
        return [commit.split()[0] for commit in commits]

    def without_copies(self, files: dict[str, str]) -> list[str]:
        """Of paths with their blobs, those that no recent commit or stash has just so."""
        if not files or len(files) > MAX_COMPARED:
            return list(files)
        request = "".join(f"{tip}\n" for tip in self.holders)
        recent = self._view.ask("rev-list", f"-{_RECENT}", "--parents", "--stdin", stdin=request)
        commits = [" ".join(line.split()[:2]) for line in recent.splitlines()]
        copies = set(self._versions(commits, list(files)))
        return [path for path, blob in files.items() if (path, blob) not in copies]

    def _versions(self, commits: list[str], paths: list[str]) -> list[tuple[str, str]]:
        """Each path that the commits change, with its new blob."""
        words = ("diff-tree", "--stdin", "-r", "-z", "--root", "--no-commit-id", "--no-renames")
        request = "".join(f"{commit}\n" for commit in commits)
        fields = self._view.at_top.ask(
            "--literal-pathspecs", *words, "--", *paths, stdin=request
        ).split("\0")
        return [
            (path, raw.split()[3]) for raw, path in zip(fields[::2], fields[1::2], strict=False)
        ]

    def _is_cherry_picked(self, tip: str) -> bool:
        head = self.tips.get(self.head(self._view.top), "")
        marks = self._view.ask_or_nothing("cherry", head, tip) if head else ""
        is_linear = not self._view.ask_or_nothing("rev-list", "-1", "--merges", tip, f"^{head}")
        return bool(marks) and "+" not in marks and is_linear
