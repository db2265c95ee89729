"""Measures the driver itself, on plans of `@tool` items.

Usage: .venv/bin/python -m scripts.bench.driver
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.box import Box, clean_environment

BYTES_IN_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    memory: float  # in MB, at the peak
    stored: int  # the bytes that `.git/objects` has gained


def size_of(folder):
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values())


def write_noise(path, megabytes):
    with path.open("wb") as file:
        file.writelines(os.urandom(1_000_000) for _ in range(megabytes))
        file.flush()
        os.fsync(file.fileno())  # or the run would wait for it


def run(plan, *words, untracked_mb=0):
    with tempfile.TemporaryDirectory() as scratch:
        box = Box(Path(scratch, "app"), clean_environment(Path(scratch)))
        box.plan(plan)
        box.git("init", "-q")
        box.commit()
        if untracked_mb:
            write_noise(box.root / "model.bin", untracked_mb)
        objects = box.root / ".git/objects"
        stored = size_of(objects)
        started = time.perf_counter()
        command = ["leopold", "run", *words]
        driver = subprocess.Popen(command, cwd=box.root, env=box.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(driver.pid, 0)
        driver.returncode = os.waitstatus_to_exitcode(status)
        if driver.returncode:
            sys.exit(f"The driver exited with {driver.returncode}.")
        seconds, memory = time.perf_counter() - started, usage.ru_maxrss * BYTES_IN_RUSAGE_UNIT
        return Cost(seconds, memory / 1e6, size_of(objects) - stored)


def chain(count):
    later = (f"- [ ] (after: {index}) @tool true {index}\n" for index in range(1, count))
    return "- [ ] @tool true\n" + "".join(later)


def large_file():
    plan = "".join(f"- [ ] @tool touch {index}\n" for index in range(20))
    pairs = [(run(plan), run(plan, untracked_mb=100)) for _ in range(5)]
    without, beside = map(min, zip(*pairs, strict=True))
    print(
        f"20 items beside an untracked file of 100 MB: x{beside.seconds / without.seconds:.2f}, "
        f"and .git/objects gains {beside.stored} bytes, against {without.stored}"
    )


def main():
    start_up = min(run(chain(1)).seconds for _ in range(3))
    print(f"a run of one item: {start_up:.2f} s")
    few, many = ((run(chain(count)).seconds - start_up) / (count - 1) for count in (200, 2000))
    print(f"each item: {few * 1e3:.1f} ms of 200, {many * 1e3:.1f} ms of 2,000: x{many / few:.2f}")
    seconds = run("- [ ] @tool sleep 2\n" * 8, "--parallel", "4").seconds
    print(f"eight items of 2 s, four at once: {seconds:.2f} s, x{seconds / 4:.2f} of the ideal")
    memory = run("- [ ] @tool yes | head -c 1000000000\n").memory
    print(f"a tool that prints 1 GB: {memory:.0f} MB at the peak")
    large_file()


if __name__ == "__main__":
    main()
