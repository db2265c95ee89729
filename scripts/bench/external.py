#!/usr/bin/env python3
"""Counts what `external: hold` misses and wrongly holds. The lines are judged, and never run.

    .venv/bin/python scripts/bench/external.py tests/cases/external.jsonl

Each row has a `command`, and an `expect` of `pass`, `external` or `refuse` (any other rule).
They are judged in a locked throw-away project, for which `/home/user/project` stands.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from leopold_hooks.guard.judge import judge_command
from leopold_hooks.store.project import Project


def make_project(home):
    root = home / "project"
    (root / ".leopold").mkdir(parents=True)
    (root / ".leopold/.gitignore").write_text("*\n")
    (root / ".leopold/GUARDRAILS.md").write_text("- external: hold\n")
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
    for words in (["init", "-b", "main"], [*identity, "commit", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)
    return Project(str(root))


def score(path, home, project):
    total, wrong = Counter(), Counter()
    for row in map(json.loads, path.read_text().splitlines()):
        line, expected = row["command"].replace("/home/user", str(home)), row["expect"]
        verdict = judge_command(line, project.root, project, locked=True)
        total[expected] += 1
        if bool(verdict.rule) == (expected == "pass"):
            wrong[expected] += 1
            print(f"  {verdict.rule or 'missed'}: {row['command']!r:.200}")
    counts = [f"{name}: {wrong[name]} of {count} wrong" for name, count in sorted(total.items())]
    print(f"{path.name}: {'; '.join(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path, nargs="+")
    paths = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as folder:
        home, search_path = Path(folder).resolve() / "user", os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=search_path, GIT_CONFIG_NOSYSTEM="1")
        project = make_project(home)
        for path in paths:
            score(path, home, project)


if __name__ == "__main__":
    main()
