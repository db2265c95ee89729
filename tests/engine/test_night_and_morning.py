"""One night with real pre-commit and a real client, and the morning after it."""

import re

from tests.support.agents import by_item, report, verdict
from tests.support.clients import connect, on_both_clients
from tests.support.model import ScriptedModel, Shell
from tests.support.runs import staged, status, ticks

HOOKS = """\
repos:
  - repo: local
    hooks:
      - {id: format, name: format, entry: ruff format --no-cache, language: system, types: [python]}
      - {id: lint, name: lint, entry: ruff check --no-cache, language: system, types: [python]}
"""


@on_both_clients
def test_show_revise_drop_report_and_a_commit_that_passes_at_once(box, harness):
    box.write(".pre-commit-config.yaml", HOOKS)
    box.plan("- [ ] Add greet\n- [ ] Add shout\n- [ ] Describe greet\n")
    box.settings("- external: hold\n")
    box.commit("Use pre-commit")
    box.run("pre-commit", "install")
    stand_in = box.write("../bin/npm", f"#!/bin/sh\ntouch {box.home}/published\n")
    stand_in.chmod(0o755)
    box.env["PATH"] = f"{stand_in.parent}:{box.env['PATH']}"
    scripts = {
        1: [
            Shell("printf 'import os\\ndef greet( ):  return 1\\n' > greet.py"),
            report(summary="Added greet.", subject="Add greet"),
            Shell("sed -i.old /import/d greet.py && rm greet.py.old"),
            report(summary="Removed the import."),
            Shell("printf 'def greet( name ):  return name\\n' > greet.py"),
            report(summary="It takes a name."),
        ],
        2: [Shell("echo 'LOUD=True' > shout.py"), report(subject="Add shout")],
        3: [Shell("echo Greets. >> README.md"), Shell("npm publish"), report(subject="Add docs")],
    }
    with ScriptedModel(by_item(scripts, [verdict()])) as model:
        connect(box, model)
        last_lines = box.leopold("run", "--harness", harness).stdout
        assert box.read("greet.py") == "def greet():\n    return 1\n"
        assert any("F401" in conversation.latest for conversation in model.conversations)
        assert "Held for you:\n  Item 3, in the project's folder:\n    npm publish\n" in last_lines
        assert not (box.home / "published").exists()

        shown = box.leopold("show", "1").stdout
        assert all(
            words in shown for words in ("greet.py (new)", "✓ pre-commit", "Round 1: passed")
        )
        assert "✗" not in shown
        session = re.search(rf"worker: .*{harness} (?:--)?resume (\S+)", shown)[1]
        assert session == box.events("worker_turn")[0]["session"]
        assert "$ " in box.leopold("logs", "1").stdout.partition("greet.py")[0]

        box.leopold("revise", "1", "Let it take a name")
        assert {conversation.client for conversation in model.conversations} == {harness}

    box.leopold("drop", "2", "--yes")
    text = box.leopold("report").stdout
    assert text.index("npm publish") < text.index("Let it take a name") < text.index("2. Dropped")
    box.leopold("commit")
    assert box.git("log", "-3", "--format=%s").split("\n") == [
        *("Add docs", "Add greet", "Use pre-commit"),
    ]
    assert box.git("show", "HEAD~:greet.py") == "def greet(name):\n    return name"
    assert (ticks(box), staged(box), status(box)["next"]) == ("x-x", [], "")
