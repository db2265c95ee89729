#!/usr/bin/env python3
"""Times snapshots of large work trees, and follows the store through a long night.

    .venv/bin/python scripts/bench/snapshot.py speed [ROUNDS]
    .venv/bin/python scripts/bench/snapshot.py night [CALLS]

In `speed` the programs take turns, so the machine's noise hits all alike.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from leopold_hooks.entry.guard import reply_to

PROGRAMS = Path(sys.executable).parent
TREES = {
    "40,000 untracked": (40_000, False),
    "40,000 tracked": (40_000, True),
    "120,000 tracked": (120_000, True),
}
MB = 1024 * 1024


def run(*argv: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(argv, input=stdin, capture_output=True, check=True).stdout


def call(command: str) -> bytes:
    fields = {"cwd": os.getcwd(), "tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps(fields).encode()


def guard() -> bytes:
    return run(PROGRAMS / "leopold-guard", stdin=call("make test"))


def new_repository(folder: Path) -> None:
    folder.mkdir()
    os.chdir(folder)
    run("git", "init", "-q")
    Path(".gitignore").write_text("build/\n")
    Path("build").mkdir()
    Path("app.txt").write_text("An app.\n")
    commit()


def commit() -> None:
    run("git", "add", "-A")
    run("git", "-c", "gc.auto=0", "commit", "-qm", "Save")


def megabytes(folder: str) -> float:
    return int(run("du", "-sk", folder).split()[0]) / 1024


def medians(programs: dict[str, Callable[[], object]], rounds: int) -> list[float]:
    seconds: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(rounds):
        for name in random.sample(list(programs), len(programs)):
            Path("app.txt").write_text(f"{time.time()}\n")  # so no snapshot repeats the last
            started = time.perf_counter()
            programs[name]()
            seconds[name].append(time.perf_counter() - started)
    return [statistics.median(each) for each in seconds.values()]


def speed(scratch: Path, rounds: int) -> None:
    programs: dict[str, Callable[[], object]] = {
        "guard": guard,
        "status": lambda: run("git", "status", "-uall"),
        "start": lambda: run(sys.executable, "-c", "import json"),
    }
    for name, (count, is_tracked) in TREES.items():
        new_repository(scratch / name)
        for number in range(count):
            folder = Path(f"p{number // 100}/lib{number // 10 % 10}")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"f{number}.js").write_text(f"module.exports = {number % 1000};\n")
        time.sleep(5)  # git reads a file again and again while it is as new as the index
        if is_tracked:
            commit()
        partial = 0
        while guard():
            partial += 1
        hook, status, start = medians(programs, rounds)
        print(
            f"{name}: the guard {1000 * hook:.0f} ms, status {1000 * status:.0f} ms, start "
            f"{1000 * start:.0f} ms: {hook / (status + start):.2f} times their sum. "
            f"Whole after {partial} partial snapshots."
        )
    new_repository(scratch / "large")
    [without] = medians({"guard": guard}, rounds)
    Path("model.bin").write_bytes(random.randbytes(100 * MB))
    before = megabytes(".git/objects"), megabytes(".git/leopold")
    [beside] = medians({"guard": guard}, rounds)
    print(
        f"Beside an untracked file of 100 MB: {beside / without:.2f} times the time. .git/objects "
        f"grew by {megabytes('.git/objects') - before[0]:.1f} MB, "
        f"the store by {megabytes('.git/leopold') - before[1]:.1f} MB."
    )


def night(scratch: Path, calls: int) -> None:
    def append(number: int) -> None:
        with open("app.txt", "a") as file:
            file.write(f"{number}\n")

    def patch(_: int) -> None:
        with open("data.bin", "r+b") as file:
            file.seek(random.randrange(9 * MB - 4096))
            file.write(random.randbytes(4096))

    def rewrite(_: int) -> None:
        Path("data.bin").write_bytes(random.randbytes(9 * MB))

    for name, edit, count in (
        ("A growing text file", append, calls),
        ("A 9 MB file with 4 kB changed each time", patch, calls // 10),
        ("A 9 MB file made anew each time", rewrite, calls // 10),
    ):
        new_repository(scratch / edit.__name__)
        Path("notes.txt").write_text("precious\n")
        if edit is patch:
            rewrite(0)
        seconds = []
        for number in range(1, count + 7):
            started = time.perf_counter()
            assert not reply_to(call("rm notes.txt" if number == 6 else "make"))
            seconds.append(time.perf_counter() - started)
            Path("notes.txt").unlink() if number == 6 else edit(number)
        size, before, started = megabytes(".git/leopold"), run("git", "diff"), time.perf_counter()
        run(PROGRAMS / "leopold", "undo", "-y", "--", "notes.txt")
        took = time.perf_counter() - started
        assert (Path("notes.txt").read_text(), run("git", "diff")) == ("precious\n", before)
        print(
            f"{name}, {count} more calls: the store has {size:.0f} MB; the slowest call took "
            f"{max(seconds):.1f} s. The file of call 6 came back alone in {took:.1f} s."
        )


def main() -> None:
    bench, default = {"speed": (speed, 15), "night": (night, 3000)}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        who = {"NAME": "Bench", "EMAIL": "bench@example.invalid"}
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_{key}": value for key, value in who.items()})
        random.seed(1)
        bench(Path(scratch), int(sys.argv[2]) if sys.argv[2:] else default)


if __name__ == "__main__":
    main()
