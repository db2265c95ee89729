#!/usr/bin/env python3
"""Times `leopold-guard` as a whole process, against starting Python and importing json.

    npm install --prefix /tmp/peer cc-safety-net
    .venv/bin/python scripts/bench/guard.py --peer /tmp/peer/node_modules/.bin/cc-safety-net

With `--lines FILE` it times the first 200 `command`s of a JSON Lines file instead. They are put to
the guard, and never run.

Every row runs once in each round, in a shuffled order, so the machine's noise hits all alike.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

GUARD = [str(Path(sys.executable).with_name("leopold-guard"))]
BASELINE = [sys.executable, "-c", "import json"]
READ_ONLY = "git status --short && git diff --stat | head -20"
HEREDOC = (
    "cat <<EOF\n" + "It's one line of a long text about $HOME and git push.\n" * 18_200 + "EOF"
)
COMMANDS = {
    "read-only": (READ_ONLY, False),
    "snapshot": ("make test", False),
    "git add, snapshot": ("git add -A", False),
    "refused commit": ("git add -A && git commit -m x", True),
    "refused discard": ("git reset --hard", True),
}
EDITED_FILES = 20
LINES = 200


@dataclass
class Row:
    name: str
    argv: list[str]
    repository: Path
    command: str = ""
    is_refused: bool | None = False  # None for either
    seconds: list[float] = field(default_factory=list)

    def run(self, env):
        call = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "cwd": str(self.repository),
            "tool_name": "Bash",
            "tool_input": {"command": self.command},
        }
        stdin = json.dumps(call).encode()
        # An agent edits between its commands, so no snapshot may simply repeat the last.
        (self.repository / "0/0.txt").write_text(f"{time.time()}\n")
        started = time.perf_counter()
        done = subprocess.run(
            self.argv, input=stdin, cwd=self.repository, env=env, capture_output=True, check=True
        )
        self.seconds.append(time.perf_counter() - started)
        if self.is_refused not in (None, b'"deny"' in done.stdout):
            raise SystemExit(f"{self.name}: wrong verdict: {done.stdout!r}")


def make_repository(folder, files, env):
    paths = [folder / f"{number % 200}/{number}.txt" for number in range(files)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{path.name}\n" * 20)
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
    for words in (["init"], ["add", "-A"], [*identity, "-c", "gc.auto=0", "commit", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=folder, env=env, check=True, capture_output=True)
    for path in paths[:EDITED_FILES]:
        path.write_text(f"{path.name} was edited\n")
    (folder / ".leopold").mkdir()
    (folder / ".leopold/.gitignore").write_text("*\n")
    (folder / ".leopold/GUARDRAILS.md").write_text("# Guardrails\n\n- external: hold\n")
    (folder / ".leopold/state.json").write_text('{"active": true}')
    return folder


def make_rows(scratch, env, peer):
    small = make_repository(scratch / "small", 100, env)
    large = make_repository(scratch / "large", 20_000, env)
    rows = [Row("python -c 'import json'", BASELINE, small)]
    for size, repository in (("100", small), ("20,000", large)):
        rows += [
            Row(f"{name}, {size} files", GUARD, repository, command, is_refused)
            for name, (command, is_refused) in COMMANDS.items()
        ]
    rows.append(Row("1 MB heredoc", GUARD, small, HEREDOC))
    if peer:
        argv = [peer, "hook", "--claude-code"]
        rows.append(Row("cc-safety-net, read-only", argv, small, READ_ONLY))
        rows.append(Row("cc-safety-net, refused discard", argv, small, "git reset --hard", True))
    return rows


def time_lines(path, scratch, env):
    """Each line takes turns with the baseline, three times, and counts with its median."""
    small = make_repository(scratch / "small", 100, env)
    cases = map(json.loads, path.read_text().splitlines()[:LINES])
    lines = [case["command"].replace("/home/user/project", str(small)) for case in cases]
    pairs = [(Row("", BASELINE, small), Row("", GUARD, small, line, None)) for line in lines]
    for pair in pairs * 3:
        for row in pair:
            row.run(env)
    baseline, mean = (
        statistics.mean(statistics.median(row.seconds) for row in rows)
        for rows in zip(*pairs, strict=True)
    )
    print(f"mean of {len(lines)} lines: {mean * 1000:.1f} ms, {mean / baseline:.2f} x")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="the path of the cc-safety-net program")
    parser.add_argument("--lines", type=Path, help="a file of commands to time instead")
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        env = {"PATH": os.environ["PATH"], "HOME": str(scratch), "LANG": "C.UTF-8"}
        if arguments.lines:
            time_lines(arguments.lines, scratch, env)
            return
        rows = make_rows(scratch, env, arguments.peer)
        shuffler = random.Random(0)
        for _ in range(1 + arguments.rounds):  # the first round fills the caches
            for row in shuffler.sample(rows, len(rows)):
                row.run(env)
        if "snapshot_failed" in "".join(map(Path.read_text, scratch.glob("*/.leopold/events.*"))):
            print("Some snapshots failed or timed out: the machine is too busy for these figures.")
    baseline = statistics.median(rows[0].seconds[1:])
    for row in rows:
        median = statistics.median(row.seconds[1:])
        print(f"{row.name:36} {median * 1000:7.1f} ms {median / baseline:6.2f} x")


if __name__ == "__main__":
    main()
