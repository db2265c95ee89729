"""Kills the driver with SIGKILL at seeded random moments, and resumes it each time.

Usage: .venv/bin/python -m scripts.crash [KILLS]
"""

import sys
import tempfile
from pathlib import Path

from tests.support.box import Box, clean_environment
from tests.support.crashes import crash_trial


def main(wanted):
    kills = faults = seed = 0
    while kills < wanted:
        with tempfile.TemporaryDirectory() as scratch:
            box = Box(Path(scratch, "app"), clean_environment(Path(scratch)))
            box.root.mkdir()
            box.git("init", "-q")
            trial = crash_trial(box, seed, most_kills=min(10, wanted - kills))
        for fault in trial.faults:
            print(f"seed {seed}: {fault}", flush=True)
        kills, faults, seed = kills + trial.kills, faults + len(trial.faults), seed + 1
    print(f"{kills} kills in {seed} runs of the plan: {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
