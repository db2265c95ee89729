"""Looks at what a run did."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from leopold_hooks.engine.board import Board
from leopold_hooks.git.repository import require_repository
from leopold_hooks.morning.commit import Committer
from leopold_hooks.store.project import Project

MIGRATION = """\
# Plan

- [ ] Add the `users.locale` column — done when: the migration applies
      @scenario a fresh database → the column exists with default `en`
- [ ] (after: 1) @tool sh migrate.sh
      @on exit=0  -> 3
      @on exit!=0 -> 5
- [ ] (after: 2) @verify Prove that the app boots
      @emit migrated=true
      @emit migrated=false
      @on migrated=false -> 5
- [ ] (after: 3) @gate release Look for anything that should not ship
- [ ] (after: 2) Roll the migration back
- [ ] (after: 4) @feedback Propose follow-ups
- [ ] (after: 6) @human Decide whether this ships today
      @needs migrated
"""


def ticks(box, name=".leopold/PLAN.md"):
    """One character for each item: `x` or `-`."""
    return "".join(re.findall(r"\[([ x])\]", box.read(name))).replace(" ", "-")


def started(box):
    return [event["index"] for event in box.events("item_start")]


def staged(box):
    return box.git("diff", "--cached", "--name-only", "--no-renames").split()


def status(box):
    return json.loads(box.leopold("status", "--json").stdout)


def states(box):
    return [item["state"] for item in status(box)["items"]]


def state_file(box):
    return json.loads(box.read(".leopold/state.json"))


def wait_for(condition, patience=60):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_alive(pid):
    """A zombie, which a container's first process may never reap, counts as dead."""
    shown = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return shown.stdout.strip()[:1] not in ("", "Z")


def wait_for_pid(path):
    wait_for(lambda: path.exists() and path.read_text().endswith("\n"))
    return int(path.read_text())


@contextmanager
def running_driver(box, *words):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["leopold", "run", *words], cwd=box.root, env=box.env, **options) as run:
        try:
            yield run
        finally:
            run.kill()


def commit_items(box, plan=".leopold/PLAN.md"):
    """`leopold commit` inside the test's process. Returns the lines that it prints."""
    board = Board(Project(str(box.root)), str(box.root / plan))
    return list(Committer(board, require_repository(str(box.root))).commit([]))
