#!/usr/bin/env python3
"""Times `leopold-permission` as a whole process, with a sound provider and with broken ones.

    .venv/bin/python scripts/bench/permission.py

The bound is the timeout, 250 ms, and what the hook takes with no catalog. Every row runs once in
each round, so the machine's noise hits all alike.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.support.box import Box, clean_environment
from tests.support.provider import MISBEHAVIOURS, ScriptedProvider, answers, configure, score

GRACE_MS = 250
BARE, SILENT, UNSCORED = "python -c 'import json'", "no run is active", "no catalog"


def make_box(home, *, is_active):
    box = Box(home / "app", clean_environment(home))
    state = {"active": is_active, "owner": {"session_id": "bench"}}
    box.write(".leopold/state.json", json.dumps(state))
    box.git("init", "-q")
    return box


def milliseconds(box, *argv, expected):
    call = {"tool_name": "Bash", "tool_input": {"command": "npm publish"}}
    request = json.dumps({"session_id": "bench", "cwd": str(box.root), **call})
    started = time.perf_counter()
    output = box.run(*argv, stdin=request).stdout
    elapsed = time.perf_counter() - started
    if expected not in output:
        raise SystemExit(f"Expected {expected}, and got: {output}")
    return elapsed * 1000


def measure(scratch, provider, timeout_ms, rounds):
    idle = make_box(scratch / "idle", is_active=False)
    plain = make_box(scratch / "plain", is_active=True)
    scored = make_box(scratch / "scored", is_active=True)
    configure(scored, provider, "permission")
    scored.env["LEOPOLD_DECISIONS_TIMEOUT_MS"] = str(timeout_ms)
    turns = {"answers at once": answers(destructive=score(1))}
    turns |= {name: turn for name, (turn, _) in MISBEHAVIOURS.items()}

    def one_round():
        yield BARE, milliseconds(idle, sys.executable, "-c", "import json", expected="")
        yield SILENT, milliseconds(idle, "leopold-permission", expected="")
        yield UNSCORED, milliseconds(plain, "leopold-permission", expected='"allow"')
        for name, turn in turns.items():
            provider.script(turn)
            yield f"provider {name}", milliseconds(scored, "leopold-permission", expected='"allow"')

    _, *measured = (dict(one_round()) for _ in range(1 + rounds))  # the first fills the caches
    return {name: [times[name] for times in measured] for name in measured[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--timeout-ms", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ScriptedProvider() as provider:
        rows = measure(Path(folder).resolve(), provider, arguments.timeout_ms, arguments.rounds)
    bare = statistics.median(rows[BARE])
    bound = arguments.timeout_ms + GRACE_MS + statistics.median(rows[UNSCORED])
    print(f"{'':30} {'median':>9} {'ratio':>8} {'slowest':>9}   the bound is {bound:.0f} ms")
    for name, times in rows.items():
        median = statistics.median(times)
        print(f"{name:30} {median:6.0f} ms {median / bare:6.1f} x {max(times):6.0f} ms")


if __name__ == "__main__":
    main()
