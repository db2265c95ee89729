"""Times `leopold-graph` as a whole process, against `python -c "import json"` in the same run.

Usage: .venv/bin/python scripts/bench/graph.py [ROUNDS [sections]]
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GRAPH = str(Path(sys.executable).with_name("leopold-graph"))
BASELINE = [sys.executable, "-c", "import json"]
FORMS = ("--quiet", "text", "--mermaid", "--json", "--hook")


def chain(count):
    """Each item waits for the one before it, and routes to the next one or to the last."""
    lines = ["# A long plan", ""]
    for index in range(1, count + 1):
        after = f"(after: {index - 1}) " if index > 1 else ""
        kind = "@tool make" if index % 10 == 0 else "Carry out"
        lines.append(f"- [ ] {after}{kind} step {index} of the migration")
        if index < count:
            lines.append(f"      @on ok -> {index + 1}")
        if index < count and index % 5 == 0:
            lines.append(f"      @on fail -> {count}")
    return "\n".join(lines) + "\n"


def sections(count):
    """As other tools write a plan: no markers, and five steps under each Task heading."""
    lines = ["# A long plan"]
    for index in range(count):
        if index % 5 == 0:
            lines += ["", f"### Task {index // 5 + 1}: Move a table", ""]
        lines.append(f"- [ ] Carry out step {index + 1} of the migration")
    return "\n".join(lines) + "\n"


def repository(folder, text, env):
    (folder / ".leopold").mkdir(parents=True)
    (folder / ".leopold/PLAN.md").write_text(text)
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Plan"]):
        subprocess.run(["git", *words], cwd=folder, env=env, check=True)
    return folder


def measure(command, folder, env):
    """Processor seconds, git's included, which a busy machine distorts least; and peak memory."""
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def medians(commands, folder, env, rounds):
    """The commands take turns, so that a busy moment slows them all."""
    runs = [[measure(each, folder, env) for each in commands] for _ in range(rounds)]
    return [
        [statistics.median(figures) for figures in zip(*column, strict=True)]
        for column in zip(*runs, strict=True)
    ]


def main(plan, rounds):
    commands = [BASELINE, *([GRAPH] if form == "text" else [GRAPH, form] for form in FORMS)]
    print("items    form        time   x baseline   against a tenth of the items")
    with tempfile.TemporaryDirectory() as scratch:
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "PYTHONPYCACHEPREFIX": f"{scratch}/pyc"}
        smaller = None
        for count in (100, 1_000, 10_000, 100_000):
            folder = repository(Path(scratch, str(count)), plan(count), env)
            if smaller is None:
                medians(commands, folder, env, 1)  # fills the bytecode cache
            (baseline, _), *results = medians(commands, folder, env, rounds if count < 1e5 else 1)
            for position, (seconds, memory) in enumerate(results):
                row = f"{count:<8} {FORMS[position]:<9} {seconds * 1000:5.0f} ms"
                row += f" {seconds / baseline:7.1f}"
                if smaller:
                    row += f"       time x{seconds / smaller[position][0]:.1f},"
                    row += f" memory x{memory / smaller[position][1]:.1f}"
                print(row, flush=True)
            smaller = results


if __name__ == "__main__":
    main(sections if "sections" in sys.argv else chain, int(sys.argv[1]) if sys.argv[1:] else 15)
