"""Plays seeded days and nights until the time is up, and prints the story of each that fails.

Usage: .venv/bin/python -m scripts.fuzz.nights [MINUTES] [FIRST_SEED]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.support.box import Box, clean_environment
from tests.support.nights import play

ROUNDS = 5


def game(seed):
    """Returns whether every promise held."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        box = Box(home / "app", clean_environment(home))
        os.environ.clear()
        os.environ.update(box.env)
        box.root.mkdir()
        box.git("init", "-q")
        try:
            play(box, seed, ROUNDS)
        except AssertionError as error:
            print(f"{error}\nFAILED: seed {seed}\n", flush=True)
            return False
    return True


def main(minutes=20, first=0):
    end, results = time.monotonic() + 60 * minutes, []
    while not results or time.monotonic() < end:
        results.append(game(int(first) + len(results)))
    games, faults = len(results), results.count(False)
    print(f"{games} games of {ROUNDS} nights, from seed {first:.0f}: {faults} failed")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
