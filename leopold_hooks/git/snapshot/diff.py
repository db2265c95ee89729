"""What going back to a snapshot would change."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leopold_hooks.git.hooks.folder import COMMIT_HOOK, hooks_folder
from leopold_hooks.git.repository import Repository, list_worktrees
from leopold_hooks.git.run import GitError
from leopold_hooks.git.snapshot.files import save_files
from leopold_hooks.git.snapshot.paths import parents
from leopold_hooks.git.snapshot.refs import read_refs
from leopold_hooks.git.snapshot.store import Store, fields

if TYPE_CHECKING:
    from leopold_hooks.git.snapshot.store import Files, Record, Refs, Revived

_SYMLINK = "120000"


@dataclass
class Difference:
    """False if going back would change nothing."""

    snapshot: Record
    present: Files  # holds every file that would be overwritten or removed
    missing: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    remoded: list[str] = field(default_factory=list)
    is_index_changed: bool = False
    tips: dict[str, str] = field(default_factory=dict)  # an empty one deletes the branch
    head: str | None = None
    stashes: list[list[str]] | None = None
    operation: dict[str, str] | None = None
    lost: list[str] = field(default_factory=list)  # gone, and the snapshot had left them out
    left_alone: list[str] = field(default_factory=list)  # each as a sentence

    def __bool__(self) -> bool:
        lists = (self.missing, self.changed, self.added, self.remoded, self.tips)
        values = (self.head, self.stashes, self.operation)
        return any(lists) or self.is_index_changed or any(value is not None for value in values)


def mode_of(path: str, files: Files) -> int:
    return int(files["modes"].get(path, files["usual_mode"]), 8)


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/") else ref[:10]


class Present:
    """The work tree and the repository as they are now."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.files = save_files(store)
        self.refs = read_refs(store)
        self._staged = self._entries(store.index)
        self._busy = self._checked_out_elsewhere()
        hooks = hooks_folder(Repository(store.top, store.git_dir, store.common_dir)).ours
        # It comes and goes with the lock, and under husky it lies in the work tree.
        self._lock_hook = os.path.relpath(hooks / COMMIT_HOOK, store.top)

    def compare(self, snapshot: Record) -> Difference:
        difference = self._compare_files(snapshot, self.files)
        if unsaved := {path for path in difference.missing if self._is_file(path)}:
            difference = self._compare_files(snapshot, save_files(self.store, also=unsaved))
        staged = self._entries(self.store.saved_index(snapshot["id"]))
        difference.is_index_changed = staged != self._staged
        revived: Revived = snapshot.get("revived") or {"tips": {}, "stashes": []}
        self._compare_branches(difference, revived)
        self._compare_head(difference, revived)
        difference.stashes = _merged_stashes(snapshot["refs"], self.refs, revived)
        return difference

    def _is_file(self, path: str) -> bool:
        return os.path.isfile(os.path.join(self.store.top, path))

    def _entries(self, index: str) -> str:
        return self.store.real_git("ls-files", "-z", "--stage", "-v", index=index)

    def _checked_out_elsewhere(self) -> set[str]:
        branches = {each["branch"] for each in list_worktrees(self.store.top) if "branch" in each}
        return branches - {self.refs["head"]}

    def _compare_files(self, snapshot: Record, now: Files) -> Difference:
        then = snapshot["files"]
        difference, unsaved = Difference(snapshot, now), set(then["unsaved"])
        asked = ("diff-tree", "-r", "-z", "--name-status", "--no-renames")
        output = fields(self.store.git(*asked, then["tree"], now["tree"]))
        statuses = dict(zip(output[1::2], output[::2], strict=True))
        for path, status in statuses.items():
            if path.startswith(self._lock_hook):
                continue
            if status == "D":
                difference.missing.append(path)
            elif status != "A":
                difference.changed.append(path)
            elif unsaved.isdisjoint([path, *(f"{folder}/" for folder in parents(path))]):
                difference.added.append(path)
        difference.remoded = [path for path in self._other_modes(then, now) if path not in statuses]
        top = self.store.top
        difference.lost = [path for path in then["unsaved"] if not os.path.lexists(f"{top}/{path}")]
        return difference

    def _other_modes(self, then: Files, now: Files) -> list[str]:
        if then["usual_mode"] == now["usual_mode"]:
            paths = then["modes"].keys() | now["modes"].keys()
        else:
            entries = fields(self.store.git("ls-tree", "-r", "-z", now["tree"]))
            paths = {line.partition("\t")[2] for line in entries if not line.startswith(_SYMLINK)}
        return sorted(path for path in paths if mode_of(path, then) != mode_of(path, now))

    def _compare_branches(self, difference: Difference, revived: Revived) -> None:
        wanted = dict.fromkeys(revived["tips"], "") | difference.snapshot["refs"]["branches"]
        wanted.pop("HEAD", None)
        for ref, then in wanted.items():
            now = self.refs["branches"].get(ref, "")
            if now == then:
                continue
            if now and ref in self._busy:
                difference.left_alone.append(f"Another worktree is on {short_name(ref)}: it stays.")
            elif now and now != revived["tips"].get(ref) and self._has_grown(then, now):
                difference.left_alone.append(f"{short_name(ref)} keeps its newer commits.")
            else:
                difference.tips[ref] = then

    def _compare_head(self, difference: Difference, revived: Revived) -> None:
        refs = difference.snapshot["refs"]
        then, now = refs["head"], self.refs["head"]
        are_detached = not (then.startswith("refs/") or now.startswith("refs/"))
        if then in self._busy:
            difference.left_alone.append(f"Another worktree is on {short_name(then)}: HEAD stays.")
        elif then != now:
            if are_detached and now != revived["tips"].get("HEAD") and self._has_grown(then, now):
                difference.left_alone.append("HEAD keeps its newer commits.")
            else:
                difference.head = then
        # A merge or rebase can be taken up again only from the commit at which it stood.
        head = difference.head or now
        ends_at = (self.refs["branches"] | difference.tips).get(head) or head
        is_back = ends_at == refs["branches"].get(then, then)
        if is_back and refs["operation"] != self.refs["operation"]:
            difference.operation = refs["operation"]

    def _has_grown(self, then: str, now: str) -> bool:
        if not then:
            return True
        try:
            self.store.real_git("merge-base", "--is-ancestor", then, now)
        except GitError:
            return False
        return True


def _merged_stashes(then: Refs, now: Refs, revived: Revived) -> list[list[str]] | None:
    """Those of the snapshot below those made since. None if that is what there is."""
    older = {commit for commit, _ in then["stashes"]}.union(revived["stashes"])
    merged = [entry for entry in now["stashes"] if entry[0] not in older] + then["stashes"]
    return None if sorted(merged) == sorted(now["stashes"]) else merged
