#!/usr/bin/env python3
"""Fuzzes the shell reader and the rules. Nothing that it generates is ever run.

    pip install atheris
    python scripts/fuzz/shell.py CORPUS_FOLDER -max_total_time=600 -timeout=5

An empty corpus is seeded from the test cases. Any exception, or a slow input, is a finding.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(CHECKOUT))

with atheris.instrument_imports(include=["leopold_hooks"]):
    import leopold_hooks.guard.git_rules
    import leopold_hooks.guard.inspection
    import leopold_hooks.parsing.shell.braces  # noqa: F401 (loaded late otherwise, and unseen)
    from leopold_hooks.guard.judge import judge_command
    from leopold_hooks.parsing.shell.powershell import as_bash
    from leopold_hooks.store.project import Project


def seed(corpus):
    from tests.support.shell_cases import shell_cases

    guard_cases = (CHECKOUT / "tests/cases/guard.jsonl").read_text().splitlines()
    lines = [json.loads(row)["command"] for row in guard_cases]
    for number, line in enumerate(lines + [case.line for case in shell_cases()]):
        (corpus / str(number)).write_text(line)


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    if not any(corpus.iterdir()):
        seed(corpus)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)

        def judge(data):
            line = data.decode(errors="surrogateescape")
            as_bash(line)
            judge_command(line, folder, project, locked=len(data) % 2 == 0)

        atheris.Setup(sys.argv, judge)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
