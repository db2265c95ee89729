"""Measures the driver itself, on plans of `@tool` items.

Usage: .venv/bin/python -m scripts.bench.driver
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.box import Box, clean_environment

BYTES_IN_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


def run(plan, *words):
    """Seconds on the clock, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as scratch:
        box = Box(Path(scratch, "app"), clean_environment(Path(scratch)))
        box.plan(plan)
        box.git("init", "-q")
        box.commit()
        started = time.perf_counter()
        command = ["leopold", "run", *words]
        driver = subprocess.Popen(command, cwd=box.root, env=box.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(driver.pid, 0)
        driver.returncode = os.waitstatus_to_exitcode(status)
        if driver.returncode:
            sys.exit(f"The driver exited with {driver.returncode}.")
        return time.perf_counter() - started, usage.ru_maxrss * BYTES_IN_RUSAGE_UNIT / 1e6


def chain(count):
    later = (f"- [ ] (after: {index}) @tool true {index}\n" for index in range(1, count))
    return "- [ ] @tool true\n" + "".join(later)


def main():
    start_up = min(run(chain(1))[0] for _ in range(3))
    print(f"a run of one item: {start_up:.2f} s")
    few, many = ((run(chain(count))[0] - start_up) / (count - 1) for count in (200, 2000))
    print(f"each item: {few * 1e3:.1f} ms of 200, {many * 1e3:.1f} ms of 2,000: x{many / few:.2f}")
    seconds, _ = run("- [ ] @tool sleep 2\n" * 8, "--parallel", "4")
    print(f"eight items of 2 s, four at once: {seconds:.2f} s, x{seconds / 4:.2f} of the ideal")
    _, memory = run("- [ ] @tool yes | head -c 1000000000\n")
    print(f"a tool that prints 1 GB: {memory:.0f} MB at the peak")


if __name__ == "__main__":
    main()
