import html
import json
import os
import re
import subprocess
from unicodedata import east_asian_width

import pytest

from leopold_hooks.graph.as_json import as_json
from leopold_hooks.graph.as_mermaid import as_mermaid
from leopold_hooks.graph.as_text import as_text
from leopold_hooks.graph.report import Report
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.read import parse_plan
from tests.graph.support import MIGRATION

AWKWARD_TEXTS = [
    'Say "hi"] --> n9["x',
    "<img src=x onerror=alert(1)> &amp; #quot;",
    "`code` **bold** _a_b_ $$x$$ \\n [a](b) {c} |d|",
    "%%{init: {'theme': 'dark'}}%% fa:fa-car",
    "direction TB end style a fill:#f00;",
    "ﬂ°°60¶ß 校对菜单",
]
AWKWARD = "".join(
    f"- [x] {kind} Do {text}\n  @on a={text} -> 99\n"
    for kind, text in zip(
        ("", "@gate", "@verify", "@human", "@feedback", ""), AWKWARD_TEXTS, strict=True
    )
)
MERMAID_FOLDER = os.environ.get("MERMAID_FOLDER")  # where `npm install mermaid@13` was run
NODE_PATH = os.environ["PATH"]


def test_the_text_view():
    assert as_text("PLAN.md", parse_plan(MIGRATION.replace("[ ]", "[x]", 1)), 60) == (
        "PLAN.md: 7 items, 1 done\n\nPlan\n"
        "1 [x] Add the `users.locale` column — done when: `make migr…\n"
        "2 [ ] (after 1) @tool make migrate\n"
        "      ├─ on exit=0 -> 3\n"
        "      └─ on exit!=0 -> 5\n"
        "3 [ ] (after 2) @verify Prove that the app boots against th…\n"
        "      ├─ emits migrated=true, migrated=false\n"
        "      └─ on migrated=false -> 5\n"
        "4 [ ] (after 3) @gate release: Review the staged diff\n"
        "5 [ ] (after 2) Roll the migration back\n"
        "6 [ ] (after 4) @feedback Propose follow-ups\n"
        "7 [ ] (after 6) @human Decide whether this ships today\n"
        "      └─ needs migrated"
    )


def test_the_text_view_names_a_command_that_is_only_part_of_its_line():
    plan = parse_plan("- [ ] @tool `make a`\n- [ ] @tool Run `make b` and `make c`")
    assert as_text("plan", plan).endswith(
        "@tool `make a`\n2 [ ] @tool Run `make b` and `make c`\n      └─ runs make b"
    )


def test_a_hundred_items_fit_in_eighty_columns_and_cannot_steer_the_terminal():
    chain = "".join(f"- [ ] (after: {n}) \x1b[2J\u202e{'校对 long' * 20}\n" for n in range(99))
    everything = ", ".join(map(str, range(1, 100)))
    shown = as_text(
        "PLAN.md", parse_plan(f"# \x9b{'h' * 99}\n{chain}- [ ] (after: {everything}) End")
    )
    for line in shown.split("\n"):
        assert sum(1 + (east_asian_width(each) == "W") for each in line) <= 80
        assert line.isprintable()
    assert shown.endswith("98, 99")


def test_json_has_the_shape_that_other_tools_read():
    plan = parse_plan(
        '- [x] @gate qa: "é" @emit a @on a!=b -> 2 @on ok -> 9\n- [ ] (after: 1) b @needs a'
    )
    document = json.loads(as_json("/p", plan, Report(validate(plan), [])))
    assert list(document) == ["plan", "nodes", "edges", "diagnostics", "warnings", "shape", "tasks"]
    assert document["nodes"][0] == {
        "index": 1,
        "line": 1,
        "text": '"é"',
        "done": True,
        "kind": "gate",
        "label": "qa",
        "needs": [],
        "emits": [{"key": "a", "value": "true"}],
    }
    assert document["nodes"][1]["needs"] == ["a"]
    after, signal, status = document["edges"]
    assert after == {"from": 1, "to": 2, "kind": "after"}
    test = {"when": "a!=b", "target": 2, "kind": "signal", "key": "a", "op": "!=", "value": "b"}
    assert signal == {"from": 1, "to": 2, "kind": "route", "when": "a!=b", "condition": test}
    assert status["condition"] == {"when": "ok", "target": 9, "kind": "status"}
    dangling = {"code": "dangling-edge", "line": 1, "index": 1, "items": [1], "target": 9}
    assert document["diagnostics"][0].items() > dangling.items()


def test_mermaid_labels_hold_the_text_as_entities():
    labels = re.findall(r'"\d · ([^"]*)"', as_mermaid(parse_plan(AWKWARD)))
    assert not re.search(r"[<>\[\]`%&]", "".join(labels))
    decoded = [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels]
    assert decoded == [f"Do {text}" for text in AWKWARD_TEXTS]


@pytest.mark.skipif(not MERMAID_FOLDER, reason="set MERMAID_FOLDER to try the real Mermaid")
@pytest.mark.parametrize("text", [MIGRATION, AWKWARD], ids=["example", "awkward"])
def test_the_real_mermaid_draws_each_text_as_text(text):
    plan = parse_plan(text)
    script = 'import m from "mermaid"; console.log((await m.render("g", process.argv[1])).svg)'
    diagram = as_mermaid(plan).removeprefix("```mermaid\n").removesuffix("```")
    svg = subprocess.check_output(
        ["node", "--input-type=module", "-e", script, diagram],
        cwd=MERMAID_FOLDER,
        env={"PATH": NODE_PATH},
        text=True,
    )
    drawn = "".join(html.unescape(re.sub("<[^>]*>", "", svg)).split())
    for item in plan.items:
        assert "".join(item.text[:50].split()) in drawn
