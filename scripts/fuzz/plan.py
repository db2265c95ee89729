"""Fuzzes the plan reader and all that is built on it. Needs `pip install atheris`.

Usage: python scripts/fuzz/plan.py -max_total_time=600 -max_len=400
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["leopold_hooks"]):
    from leopold_hooks.graph.as_json import as_json
    from leopold_hooks.graph.as_mermaid import as_mermaid
    from leopold_hooks.graph.as_text import as_text
    from leopold_hooks.graph.report import Report, format_findings
    from leopold_hooks.graph.retarget import repairs, stale_references
    from leopold_hooks.graph.validate import validate
    from leopold_hooks.graph.warn import warn
    from leopold_hooks.parsing.plan.edit import item_keys, set_done
    from leopold_hooks.parsing.plan.read import parse_plan
    from leopold_hooks.parsing.plan.references import renumbered

# Bytes from 128 up stand for pieces of the grammar, which the fuzzer would take hours to find.
PIECES = [
    *["\n- [ ] ", "\n- [x] ", "\n  - [ ] ", "\n1. [ ] ", "\n      ", "\n  - ", "\n# ", "\n---\n"],
    *["(after: 1) ", "(after: 2, 3) ", "(deps:", "@tool ", "@gate ", "@node ", "@scenario "],
    *[" @on ", "ok", "fail", "x=a", "exit!=0", " -> 2", " => 3", " → 4", " @emit ", " @needs "],
    *["```", "<!--", "-->", "#E1", "\xa0", "校é"],
]


def check(data):
    text = "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)
    text = text.replace("\0", "")  # the file reader refuses it
    plan = parse_plan(text)
    diagnostics = validate(plan)
    has_loop = any(finding.code == "cycle" for finding in diagnostics)
    report = Report(diagnostics, warn(plan, lambda command: None, has_loop=has_loop))
    assert len(json.loads(as_json("plan", plan, report))["nodes"]) == len(plan.items)
    shown = as_text("plan", plan) + as_mermaid(plan) + format_findings("plan", report)
    assert "\x1b" not in shown
    if not plan.items:
        return
    last = plan.items[-1]
    assert item_keys(parse_plan(set_done(text, last, not last.done))) == item_keys(plan)
    shifted = "- [ ] The newcomer\n\n# Rest\n" + text
    mended = parse_plan(renumbered(shifted, repairs(stale_references(plan, parse_plan(shifted)))))
    assert item_keys(mended)[1:] == item_keys(plan)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
