"""Kills the driver at random moments until a plan is finished, and checks what that left."""

import json
import random
import subprocess
import time
from dataclasses import dataclass, field

from tests.support.runs import staged, ticks

# Each step logs its start outside the repository, and notices a twin of itself that still runs.
_STEP = """\
import fcntl, os, sys, time
name, status = sys.argv[1:]
log = open(os.path.expanduser("~/starts"), "a", buffering=1)
turn = open(os.path.expanduser(f"~/turn-{name}"), "w")
try:
    fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    log.write("overlap\\n")
log.write(name + "\\n")
time.sleep(0.02)
open(f"made-{name}", "w").write(name)
sys.exit(int(status))
"""
_PLAN = """\
- [ ] @tool python -S step.py 1 0
      @emit built
- [ ] (after: 1) @tool python -S step.py 2 1
      @on exit=0 -> 3
      @on exit!=0 -> 4
- [ ] (after: 2) @tool python -S step.py 3 0
- [ ] (after: 2) @tool python -S step.py 4 0
      @on fail -> 5
      @on ok -> 6
- [ ] (after: 4) @tool python -S step.py 5 0
- [ ] (after: 4) @tool python -S step.py 6 0
      @needs built
- [ ] @tool python -S step.py 7 0
"""
_RUNS = ["1", "2", "4", "6", "7"]


@dataclass
class Trial:
    kills: int = 0
    faults: list[str] = field(default_factory=list)


def _lines(path):
    return path.read_text().splitlines() if path.exists() else []


def _settled(box):
    rows = map(json.loads, _lines(box.root / ".leopold/runs/plan/records.jsonl"))
    return {row["text"].split()[-2] for row in rows if row["state"] in ("done", "failed")}


def _torn_files(box):
    for name in ("state.json", "bus.json"):
        try:
            json.loads("".join(_lines(box.root / ".leopold" / name)) or "{}")
        except ValueError:
            yield f"{name} is torn"
    if box.read(".leopold/PLAN.md").replace("[x]", "[ ]") != _PLAN:
        yield "the plan is torn"


def _run_until_killed(box, chance, parallel):
    """The exit status. The clock starts when the driver takes its seat, past Python's start-up."""
    command = ["leopold", "run", "--parallel", str(parallel)]
    with subprocess.Popen(command, cwd=box.root, env=box.env, stdout=subprocess.DEVNULL) as driver:
        while driver.poll() is None and _lines(box.root / ".leopold/driver.pid") != [
            str(driver.pid)
        ]:
            time.sleep(0.002)
        try:
            return driver.wait(chance.uniform(0, 0.4))
        except subprocess.TimeoutExpired:
            driver.kill()
            return driver.wait()


def crash_trial(box, seed, most_kills=3):
    chance, trial = random.Random(seed), Trial()
    box.write("step.py", _STEP)
    box.commit()
    box.plan(_PLAN)
    parallel, starts, marks = chance.choice([1, 2]), box.home / "starts", []
    while trial.kills < most_kills and _run_until_killed(box, chance, parallel) < 0:
        trial.kills += 1
        trial.faults += _torn_files(box)
        marks.append((_settled(box), len(_lines(starts))))
    box.leopold("run")

    for settled, seen in marks:
        trial.faults += [f"{n} ran after it settled" for n in settled & {*_lines(starts)[seen:]}]
    found = (sorted({*_lines(starts)}), ticks(box), staged(box))
    if found != (_RUNS, "x--x-xx", [f"made-{name}" for name in _RUNS]):
        trial.faults.append(f"started, ticked and staged: {found}")
    return trial
