"""Plays git commands against a model of the repository, and notes what they would do."""

from __future__ import annotations

import os

from leopold_hooks.git.intent.call import GitCall
from leopold_hooks.git.intent.changes import (
    EVERYTHING,
    SAVED,
    UNCOMMITTED,
    UNTRACKED,
    Move,
    Work,
    pending_work,
)
from leopold_hooks.git.intent.refs import BRANCHES, MAX_COMPARED, Refs
from leopold_hooks.git.intent.view import View
from leopold_hooks.parsing.shell.command import UNKNOWN, Command, resolve_path

COMMIT, PUSH, FORCE, DISCARD = "commit", "push", "force", "discard"
LEASE = "lease"  # a force-push with a lease, to a branch other than the default one
RISK = "risk"  # may lose work, and is let through after a snapshot
REMOVE = "remove"  # the detail is a path
CONFIGURE = "configure"  # the detail is a key
RUN = "run"  # the detail is a shell script
STASH = "stash"  # the world's last move is the one that it makes
UNCLEAR = "unclear"

_MAX_NAMED = 5


class Effect:
    """`where` is the remote of a push, or the folder that a script runs in."""

    def __init__(self, kind: str, detail: str = "", where: str = "") -> None:
        self.kind = kind
        self.detail = detail
        self.where = where


class World:
    """What the earlier commands of the line have done."""

    def __init__(self) -> None:
        self.refs: dict[str, Refs] = {}
        self.moves: list[Move] = []
        self.config: dict[tuple[str, str], str] = {}
        #: Each folder that becomes a work tree, with the repository that it is added to, if any.
        self.made: dict[str, View | None] = {}
        #: The absolute paths of the files whose work is lost.
        self.lost: list[str] = []
        #: The command that is being played.
        self.command: Command | None = None
        self.has_committed = False
        self.has_loose_commit = False
        self.has_fetched = False
        self._views: dict[tuple[str, ...], View] = {}

    def view(self, folder: str, location: dict[str, str] | None = None) -> View:
        key = (folder, *map("=".join, (location or {}).items()))
        if key not in self._views:
            self._views[key] = View(folder, location)
        return self._views[key]

    def has_failed(self, move: Move) -> bool:
        """Whether the present command runs only if the one that made the move has failed."""
        earlier = self.command and self.command.if_failed
        while earlier and earlier is not move.command:
            earlier = earlier.if_failed
        return earlier is not None

    def made_around(self, path: str) -> str:
        return max((made for made in self.made if is_within(path, made)), key=len, default="")


class Forecast:
    """One git command. The functions in the table of verbs say what it does by calling this."""

    def __init__(self, call: GitCall, world: World) -> None:
        self.call = call
        self.world = world
        self.effects: list[Effect] = []
        #: The folder that the line itself makes and this command runs in, if there is one.
        self.made = world.made_around(call.location.get("GIT_DIR", call.folder))
        parent = world.made.get(self.made)
        self.is_new_repository = bool(self.made) and parent is None
        self.is_lost = not self.made and UNKNOWN in "".join([call.folder, *call.location.values()])
        is_elsewhere = self.is_lost or self.is_new_repository
        self.view = parent or (
            world.view("/") if is_elsewhere else world.view(call.folder, call.location)
        )

    def note(self, kind: str, detail: str = "", where: str = "") -> None:
        self.effects.append(Effect(kind, detail, where))

    def path(self, word: str) -> str:
        return resolve_path(self.call.folder, word)

    @property
    def can_look(self) -> bool:
        """Whether the repository is there to be asked."""
        return not (self.is_lost or self.is_new_repository) and bool(self.view.common_dir)

    def may_lose_work(self) -> bool:
        """Call before looking for work at stake: false if there can be none, or no way to tell."""
        if self.is_lost:
            self.note(UNCLEAR, "repository")
        return self.can_look

    def settings(self, key: str) -> list[str]:
        """The values of a setting, as this command would see them."""
        key = key.lower()
        given = self.call.config.get(key)
        if given is None and self.world.config:
            given = self.world.config.get((self.identity, key))
        return [*self.view.config.get(key, ()), *([] if given is None else [given])]

    def setting(self, key: str) -> str:
        return "".join(self.settings(key)[-1:])

    def configure(self, key: str, value: str) -> None:
        self.world.config[self.identity, key.lower()] = value

    @property
    def identity(self) -> str:
        return self.made if self.is_new_repository else self.view.common_dir

    @property
    def refs(self) -> Refs:
        return self.world.refs.setdefault(self.view.common_dir, Refs(self.view))

    @property
    def head(self) -> str:
        return self.refs.head(self.made or self.view.top)

    def resolve(self, revision: str) -> str:
        return self.refs.resolve(self.view, self.head, revision) if self.can_look else ""

    def move(self, pathspecs: list[str], places: tuple[str, ...], to: str = SAVED) -> Move:
        move = Move(self.view, pathspecs, places, to)
        move.command = self.world.command
        if not (self.made or self.is_lost):
            self.world.moves.append(move)
        return move

    def work(
        self,
        pathspecs: list[str],
        places: tuple[str, ...],
        view: View | None = None,
        before: Move | None = None,
    ) -> list[Work]:
        view = view or self.view
        moves = self.world.moves[: self.world.moves.index(before) if before else None]
        moves = [m for m in moves if m.view.top == view.top and not self.world.has_failed(m)]
        if moves:
            self.note(RISK)  # the command that saves the work may fail
        return pending_work(view, pathspecs, places, moves) if view.top else []

    def overwrite(
        self,
        pathspecs: list[str],
        places: tuple[str, ...],
        source: str = "",
        *,
        keeps_others: bool = False,
    ) -> None:
        """Files are replaced by those of `source`. Without `keeps_others`, the rest are removed."""
        if self.made or not self.may_lose_work():
            return
        changes = self.work(pathspecs, (*places, UNTRACKED) if source else places)
        if source and (tree := self.resolve(source)) and changes:
            names = self.view.ask("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree)
            replaced = set(names.split("\0"))
        else:
            replaced, keeps_others = set(), False
        self.lose_files(
            [c for c in changes if c.path in replaced or (c.place in places and not keeps_others)]
        )

    def lose_files(self, changes: list[Work], view: View | None = None) -> None:
        paths = list(dict.fromkeys(change.path for change in changes))
        self.refs.applied -= {change.stash for change in changes}
        if len(paths) <= MAX_COMPARED:
            on_disk = (view or self.view).blobs_on_disk([c.path for c in changes if not c.blob])
            in_index = {c.path: c.blob for c in changes if c.blob}
            written = {c.path: on_disk.get(c.path, "") for c in changes if not c.blob}
            unique = {*self.refs.without_copies(in_index), *self.refs.without_copies(written)}
            paths = [path for path in paths if path in unique]
        if paths:
            self.world.lost += (f"{(view or self.view).top}/{path}" for path in paths)
            self.note(DISCARD, f"uncommitted work in {some_of(paths)}")

    def lose_worktree(self, top: str) -> None:
        view = self.world.view(top)
        if view.top == os.path.realpath(top):
            changes = self.work(EVERYTHING, UNCOMMITTED, view)
            self.lose_files(changes, view)

    def move_ref(self, ref: str, revision: str = "", *, keeps_files: bool = True) -> None:
        """Points a ref at a revision, or deletes it."""
        if not self.may_lose_work():
            return
        new = self.resolve(revision) if revision else ""
        old = self.refs.tips.pop(ref, "")
        if new:
            self.refs.tips[ref] = new
        if not self.view.top and old != new:  # a bare repository is somebody's remote
            is_growth = not old or self.view.contains(new, old)
            self.note(PUSH if is_growth else FORCE, where=self.view.common_dir)
        elif self.world.has_committed and ref == self.head:
            self.note(RISK)  # `HEAD~1` no longer means what it does now
        elif old and old != new:
            name = ref.removeprefix(BRANCHES) if ref.startswith("refs/") else "HEAD"
            self.lose_commits(self.refs.lost_with(old, self.view if keeps_files else None), name)

    def lose_commits(self, commits: list[str], holder: str) -> None:
        if commits:
            newest = self.view.ask("log", "-1", "--no-show-signature", "--format=%h %s", commits[0])
            count = "1 commit" if len(commits) == 1 else f"{len(commits)} commits"
            self.note(DISCARD, f"{count} that only {holder} holds ({newest})")


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def some_of(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")
