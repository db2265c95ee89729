"""Plays seeded days and nights on a repository, and checks what Leopold did against a model.

Every edit adds a line that is unique: `person-7`, `item-8`, or with `hidden` in front, a line that
a clean filter strips. The model is the set of lines in each place. Whoever deletes a file gives up
its lines in a journal first, so any other line that goes missing was lost by Leopold.
"""

import os
import random
import re
import signal
import subprocess
import traceback
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.snapshot.versions import saved_versions
from tests.support.agents import report
from tests.support.runs import commit_items, ticks
from tests.support.scripted import Night

SHAPES = ("plain", "sparse", "submodule", "filtered")
PLAN = ".leopold/runs/tasks/plan.md"  # where neither git nor undo takes its ticks
_TRACKED = ("a.txt", "src/b.txt", "src/c.ini", "far/d.txt", "private.ini")
_NEW = ("new.txt", "src/new.ini", "far/new.txt", "pkg/deep/new.txt")
_IGNORED = ".env"
_STASH = "git stash -q"
_MOVES = (
    "git commit -qm mine",
    "git commit -qam mine",
    _STASH,
    "git stash pop -q",
    "git switch -q side || git switch -qc side",
    "git switch -q main",
)
_OTHER_GIT = ("git add -u", "git reset -q", "git gc -q --prune=now")
_STAGED_IN_SNAPSHOTS = """
for index in .git/leopold/snapshots-v1/records/*.index; do
    GIT_INDEX_FILE=$index git ls-files -s
done | cut -c8-47 | git cat-file --batch
"""
_SETTINGS = "review: off\nmax_failures: 1\nmax_iterations: 1000\n"


def lines_in(text):
    return set(re.findall(r"(?:hidden-)?(?:person|item)-\d+", text))


def _lines_of(path):
    with suppress(OSError):
        return lines_in(path.read_text("latin-1"))
    return set()


@dataclass
class Places:
    files: set
    index: set
    head: set
    aside: set  # in other commits, stashes, worktrees and kept files
    modes: dict

    @property
    def anywhere(self):
        return self.files | self.index | self.head | self.aside


class Game:
    """`story` says what was played, for when a check fails."""

    def __init__(self, box, seed):
        self.box, self.chance, self.story = box, random.Random(seed), []
        self.shape = SHAPES[seed % len(SHAPES)]
        self.paths = [*_TRACKED, *_NEW, _IGNORED]
        self.numbers = count(1)
        self.journal = box.home / "journal"
        self.items = 0
        self.is_cut_off = False
        #: Lines that the person wrote, or that git moved, while an item was at work or cut off.
        self.unsure = set()
        self.finished = set()  # the lines of items that are done
        self.removed = {}  # by item: the lines of the files that any of its tries has deleted
        self._set_up()

    def _set_up(self):
        box = self.box
        for name in _TRACKED:
            box.write(name, "".join(f"{name} {n}\n" for n in range(12)))
        box.write(".gitignore", f"{_IGNORED}\n.leopold/\n")
        box.write(_IGNORED, "person-0\n")
        (box.root / "private.ini").chmod(0o600)
        if self.shape == "filtered":
            box.write(".gitattributes", "*.ini filter=f\n*.txt text eol=crlf\n")
            box.git("config", "filter.f.clean", "sed /^hidden/d")
        if self.shape == "submodule":
            self.shell("git init -q ../s; cd ../s; seq 12 > e.txt; git add .; git commit -qm s")
            self.shell("git -c protocol.file.allow=always submodule -q add ../s sub")
            self.paths += ["sub/e.txt", "sub/new.txt"]
        box.commit()
        if self.shape == "sparse":
            box.git("sparse-checkout", "set", "src")
        box.settings(_SETTINGS)
        box.write(PLAN, "")

    def shell(self, line):
        options = {"cwd": self.box.root, "env": self.box.env, "capture_output": True}
        return subprocess.run(["sh", "-c", line], **options).stdout.decode("latin-1")

    def in_files(self):
        return set().union(*(_lines_of(self.box.root / name) for name in self.paths))

    def look(self):
        root = self.box.root
        run_files = (
            path
            for name in ("worktrees", "runs/plan*/kept")
            for path in root.glob(f".leopold/{name}/**/*")
        )
        history = self.shell("git log -p -m --all $(git stash list --format=%H)")
        there = [root / name for name in self.paths if (root / name).is_file()]
        return Places(
            self.in_files(),
            lines_in(self.shell("git ls-files -s | cut -c8-47 | git cat-file --batch")),
            lines_in(self.shell("git grep -h . HEAD")),
            lines_in(history).union(*map(_lines_of, run_files)),
            {path: path.stat().st_mode for path in there},
        )

    def note(self, *words):
        with self.journal.open("a") as file:
            file.write(" ".join(map(str, words)) + "\n")

    def noted(self, kind):
        rows = (row.split() for row in self.journal.read_text().splitlines())
        return [row[1:] for row in rows if row[:1] == [kind]]

    def plan_edit(self, who):
        """A path, a line to add to it or None to delete it, and where the line goes."""
        path, line = self.chance.choice(self.paths), f"{who}-{next(self.numbers)}"
        if self.shape == "filtered" and path.endswith(".ini") and self.chance.random() < 0.4:
            line = f"hidden-{line}"
        return path, None if self.chance.random() < 0.12 else line, self.chance.random()

    def edit(self, top, edit, by=0):
        name, line, place = edit
        path = Path(top, name)
        if line is None:
            self.note("deleted", name, *_lines_of(path))
            self.note("removed", by, *_lines_of(path))
            if path.exists():  # a worktree lacks the lines that the filter hides
                hidden = (each for each in _lines_of(self.box.root / name) if "hidden" in each)
                self.note("hid", *hidden)
            path.unlink(missing_ok=True)
            return
        rows = path.read_bytes().splitlines(keepends=True) if path.exists() else []
        if not rows and self.shape == "sparse":  # it may take the place of a file that is not shown
            shown = subprocess.run(["git", "show", f":{name}"], cwd=top, capture_output=True)
            self.note("deleted", name, *lines_in(shown.stdout.decode()))
            self.note("removed", by, *lines_in(shown.stdout.decode()))
        rows.insert(int(place * (len(rows) + 1)), f"{line}\n".encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.box.home / line  # so that a kill never leaves half a file
        draft.write_bytes(b"".join(rows))
        draft.chmod(path.stat().st_mode if path.exists() else 0o644)
        draft.replace(path)
        self.note("wrote", by, name, line)

    def play(self, rounds):
        for left in reversed(range(rounds)):
            for _ in range(self.chance.randint(0, 3)):
                self.person_acts()
            self.night(may_be_killed=left > 0)
            for step in (self.person_acts, self.commit, self.undo):
                if self.chance.random() < (0.2 if step == self.undo else 0.6):
                    step()

    def person_acts(self):
        before = self.look() if self.is_cut_off else None
        if self.chance.random() < 0.6:
            edit = self.plan_edit("person")
            self.story.append(f"the person edits {edit}")
            self.edit(self.box.root, edit)
        else:
            line = self.chance.choice(_MOVES + _OTHER_GIT)
            self.story.append(line)
            self.shell(line)
        if "U" in self.shell("git status --porcelain | cut -c1-2") or self.shell("git ls-files -u"):
            self.shell("git add -u --sparse")
        if before:
            self.unsure |= before.files | self.look().files

    def _plan_turn(self, index):
        chance = self.chance
        edits = [self.plan_edit("item") for _ in range(chance.randint(1, 3))]
        move = chance.choice(_MOVES) if chance.random() < 0.2 else ""
        sweeps, status = chance.random() < 0.2, chance.choice(["done", "done", "blocked"])
        self.story.append(f"  item {index}: {edits}, {status}; add -f: {sweeps}; person: {move}")

        def act(request):
            self.note("began", index)
            for edit in edits:
                self.edit(request.cwd, edit, index)
                if move and edit is edits[0]:
                    before = self.in_files()
                    self.note("moved", *(line for line in before if "hidden" in line))
                    if move == _STASH and request.cwd != self.box.root:
                        self.note("raced")
                    self.shell(move)
                    if self.shape == "sparse" and "pop" in move:  # it overwrites untracked files
                        self.note("moved", *before - self.in_files())
            if sweeps:
                adding = "git add -A --sparse; git add -f .env"
                subprocess.run(["sh", "-c", adding], cwd=request.cwd, capture_output=True)
            return report(status)

        return act

    def night(self, *, may_be_killed):
        box, chance = self.box, self.chance
        new = range(self.items + 1, self.items + 1 + chance.randint(1, 3))
        box.write(PLAN, box.read(PLAN) + "".join(f"- [ ] Build part {n}\n" for n in new))
        self.items = new[-1]
        flags = {
            "parallel": chance.choice([1, 3]),
            "on_failure": chance.choice(["continue", "stop"]),
        }
        kill_at = (
            chance.randint(1, 100 * len(new) + 50) if may_be_killed and chance.random() < 0.5 else 0
        )
        self.story.append(f"run {flags}, killed at step {kill_at}")
        was_open = [n for n, mark in enumerate(ticks(box, PLAN), 1) if mark == "-"]
        night = Night(box, {n: [self._plan_turn(n)] for n in was_open}, plan=PLAN)
        before, was_cut_off = self.look(), self.is_cut_off
        self.journal.write_text("")
        self.is_cut_off = self._run_in_child(night, flags, kill_at)
        done = [n for n in was_open if ticks(box, PLAN)[n - 1] == "x"]
        self._check_night(before, self.look(), done, was_cut_off)

    def _run_in_child(self, night, flags, kill_at):
        """Returns whether it was killed, which happens before a git call or a rename."""
        said = self.box.home / "said"
        said.write_text("")
        if not (child := os.fork()):
            status, steps = 1, count(1)
            try:
                for name in ("posix_spawnp", "replace"):
                    setattr(os, name, _killing(getattr(os, name), steps, kill_at))
                reason = night.run(**flags).reason
                said.write_text(night.said)
                status = int(reason == "error")
            except BaseException:
                said.write_text(night.said + traceback.format_exc())
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.story += [f"  | {line}" for line in said.read_text().splitlines()]
        assert status in (0, -signal.SIGKILL), "the run broke down"
        return bool(status)

    def _check_night(self, before, after, done, was_cut_off):
        written, moves = self.noted("wrote"), self.noted("moved")
        given_up = {line for row in self.noted("deleted") + moves for line in row}
        for by, *removed in self.noted("removed"):
            self.removed.setdefault(int(by), set()).update(removed)
        lines = (before.anywhere | {row[2] for row in written}) - given_up
        if self.is_cut_off and self.noted("raced"):
            # A stash can wipe what lands meanwhile, and this run never came to keep it as a patch.
            lines -= {row[2] for row in written} & self._saved_by_items()
        self._check_nothing_is_lost(lines, after)
        assert (
            self.is_cut_off or "person-0" not in after.index | after.head or moves or self.swept
        ), "an ignored file is staged"
        if moves or was_cut_off:
            self.unsure |= before.files | after.files
        if moves:
            return
        theirs = {line for line in before.files if "person" in line} - self.unsure
        theirs.difference_update(*self.noted("hid"))  # they are saved, as was checked above
        assert not theirs - given_up - after.files, "the person's lines have left the files"
        assert after.head == before.head, "HEAD has moved"
        if self.is_cut_off:
            return
        reverted = (before.head & before.index) - after.index - given_up
        reverted = reverted.difference(*(self.removed.get(n, ()) for n in done))
        assert was_cut_off or not reverted, f"a revert of {reverted} is staged"
        self.unsure |= self._staged_with_a_retry()
        theirs -= self.unsure
        assert not (after.index - before.index) & theirs, "the person's lines are staged"
        for path in before.modes.keys() & after.modes.keys():
            is_new = str(path.relative_to(self.box.root)) in given_up
            assert is_new or was_cut_off or before.modes[path] == after.modes[path], (
                f"{path} has another mode"
            )
        tried_once = [n for n in done if self.noted("began").count([str(n)]) == 1]
        retried = {event["index"] for event in self.box.events("merge_conflict")}
        for by, path, line in written:
            if int(by) in tried_once and int(by) not in retried and line not in given_up:
                self.finished.add(line)
                is_kept_out = path == _IGNORED or "hidden" in line
                assert line in after.files or is_kept_out, f"item {by} is done without {line}"

    def _staged_with_a_retry(self):
        """The lines of the files in which the person had mended an item's failed try."""
        said = (self.box.home / "said").read_text()
        names = ", ".join(re.findall("your edits are staged with it: (.*)", said)).split(", ")
        return set().union(*(_lines_of(self.box.root / name) for name in names))

    def _saved_by_items(self):
        numbers = range(1, self.items + 1)
        diffs = (self.box.leopold("diff", n, "--plan", PLAN, status=None).stdout for n in numbers)
        return lines_in("".join(diffs))

    @property
    def swept(self):
        """Whether the person has committed or stashed the ignored file that an agent added."""
        return bool(self.shell(f"git log --all --reflog --format=%H -- {_IGNORED}"))

    def _check_nothing_is_lost(self, lines, after):
        lost = lines - after.anywhere
        for name in self.paths if lost else ():
            tops = [(self.box.root, name), (self.box.root / "sub", name.removeprefix("sub/"))]
            for top, path in tops[: 1 + name.startswith("sub/")]:
                for content, _ in saved_versions(str(top), path):
                    lost -= lines_in(content.decode("latin-1"))
        if lost:  # a line that only the index had
            lost -= lines_in(self.shell(_STAGED_IN_SNAPSHOTS))
        assert not lost, f"{lost} cannot be brought back"

    def commit(self):
        box, before = self.box, self.look()
        staged = self.shell("git write-tree")
        self.story.append("leopold commit")
        try:
            said = commit_items(box, PLAN)
        except LeopoldError as error:
            assert not staged, f"it refused: {error}"
            return
        self.story += [f"  | {line}" for line in said]
        after = self.look()
        assert (after.files, after.modes) == (before.files, before.modes), "files have changed"
        if not any("from the stash" in line for line in said):
            assert self.shell("git write-tree") == staged, "the index has changed"
        marks = enumerate(ticks(box, PLAN), 1)
        unfinished = (self.removed.get(n, ()) for n, mark in marks if mark == "-")
        unstaged = (after.head - before.head - after.index).difference(*unfinished)
        assert not unstaged, "what was not staged is committed"
        left = (after.index - after.head) & self.finished - self.unsure
        assert not left, f"{left} of finished items are left staged"
        self.finished &= after.index  # the rest is the person's to deal with

    def undo(self):
        before = self.look()
        self.story.append("leopold undo")
        said = self.box.leopold("undo", "--yes", status=None)
        self.story += [f"  | {line}" for line in (said.stdout + said.stderr).splitlines()]
        after = self.look()
        self._check_nothing_is_lost(before.files, after)
        self.unsure |= before.files | after.files


def _killing(function, steps, kill_at):
    def call(*args, **options):
        if next(steps) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*args, **options)

    return call


def play(box, seed, rounds):
    """Raises AssertionError, with the story so far, at the first broken promise."""
    game = Game(box, seed)
    try:
        game.play(rounds)
    except AssertionError as error:
        raise AssertionError(
            "\n".join([f"seed {seed}, {game.shape}", *game.story, str(error)])
        ) from error
    return game.story
