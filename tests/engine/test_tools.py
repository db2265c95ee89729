"""The driver on plans of commands, which need no client."""

import json

import pytest

from tests.support.box import Box
from tests.support.runs import is_alive, staged, started, state_file, states, status, ticks

BRANCHES = """\
- [ ] @tool echo 1 > one.txt
- [ ] (after: 1) @tool test ! -e ~/broken
      @on exit=0 -> 3
      @on exit!=0 -> 4
- [ ] (after: 2) @tool echo 3 > shipped.txt
- [ ] (after: 2) @tool echo 4 > rolled-back.txt
"""


@pytest.mark.parametrize(
    ("is_broken", "order", "marks", "file"),
    [(False, [1, 2, 3], "xxx-", "shipped.txt"), (True, [1, 2, 4], "x--x", "rolled-back.txt")],
)
def test_one_branch_runs_and_a_finished_plan_starts_nothing(box, is_broken, order, marks, file):
    box.plan(BRANCHES)
    if is_broken:
        (box.home / "broken").touch()
    head = box.git("rev-parse", "HEAD")

    assert "item 2 routed to" in box.leopold("run").stdout
    assert (started(box), ticks(box), staged(box)) == (order, marks, ["one.txt", file])
    assert box.git("rev-parse", "HEAD") == head
    assert state_file(box)["stopped_reason"] == "routed_complete"

    box.leopold("run")
    assert started(box) == order

    box.commit()
    box.git("clone", "-q", ".", "../clone")
    clone = Box(box.home / "clone", box.env)
    for _ in range(2):
        clone.leopold("run")
        assert started(clone) == []


def test_a_handler_ticked_by_hand_does_not_settle_its_source(box):
    box.plan("- [ ] @tool false\n      @on fail -> 2\n- [x] (after: 1) @tool true\n")
    box.leopold("run")
    assert started(box) == [1]


def test_an_invalid_plan_starts_nothing(box):
    box.plan("- [ ] @tool touch ran\n      @on fail -> 9\n")
    assert "PLAN.md:2: error[dangling-edge]" in box.leopold("run", status=1).stderr
    assert not (box.root / "ran").exists()


@pytest.mark.parametrize(
    ("policy", "order", "expected"),
    [
        ("stop", [1], ["failed", "open", "open"]),
        ("independent", [1, 3], ["failed", "open", "done"]),
        ("continue", [1, 2, 3], ["failed", "done", "done"]),
    ],
)
def test_an_unhandled_failure_follows_the_policy(box, policy, order, expected):
    box.plan("- [ ] @tool exit 7\n- [ ] (after: 1) @tool cp $LEOPOLD_OUT/1 read\n- [ ] @tool true")
    box.leopold("run", "--on-failure", policy, status=1)
    assert (started(box), states(box)) == (order, expected)
    if policy == "continue":
        assert box.read("read").startswith("<error: exit=7>")


def test_an_unhandled_failure_is_tried_again_by_the_next_run(box):
    box.plan("- [ ] @tool echo x >> log; test -e ~/mended\n")
    box.leopold("run", status=1)
    assert staged(box) == []
    (box.home / "mended").touch()
    box.leopold("run")
    assert (ticks(box), box.git("show", ":log")) == ("x", "x\nx")


def test_a_failed_items_edits_are_set_aside_when_others_go_on(box):
    box.plan("- [ ] @tool echo half > new; rm README.md; false\n- [ ] @tool ls > seen\n")
    box.leopold("run", "--on-failure", "independent", status=1)
    assert box.read("seen") == "README.md\nseen\n"

    (kept,) = (box.root / ".leopold/runs/plan/kept").iterdir()
    box.git("apply", kept)
    assert box.read("new") == "half\n"
    assert "+half" in box.leopold("diff", "1").stdout


def test_locked_git_is_refused_in_a_tool_and_in_its_script(box):
    box.write("ship.sh", "git commit --allow-empty -m sneaked")
    box.plan("- [ ] @tool git commit --allow-empty -m direct\n- [ ] @tool sh ship.sh\n")
    box.leopold("run", "--on-failure", "independent", status=1)
    assert box.git("log", "--format=%s") == "Start"
    assert [event["index"] for event in box.events("tool_refused")] == [1]
    assert states(box) == ["failed", "failed"]


def test_a_token_lasts_for_one_run(box):
    box.plan("- [ ] @tool git commit --allow-empty -m allowed\n")
    box.leopold("allow", "commit")
    box.leopold("run")
    assert box.git("log", "-1", "--format=%s") == "allowed"
    assert not (box.root / ".leopold/ALLOW_GIT").exists()


def test_the_time_limit_kills_the_whole_group(box):
    box.settings("tool_timeout: 1s")
    box.plan(
        "- [ ] @tool (trap '' TERM; sleep 600) & echo $! > ~/pid; wait\n"
        "      @on exit=124 -> 2\n- [ ] (after: 1) @tool true\n"
    )
    box.leopold("run")
    assert started(box) == [1, 2]
    assert not is_alive(int((box.home / "pid").read_text()))


def test_an_output_reaches_a_tool_unchanged_as_a_file(box):
    text = "$(touch pwned) `touch pwned` \"quoted\" 'too' #E1\n"
    box.write("source", text)
    box.plan("- [ ] @tool cat source\n- [ ] (after: 1) @tool cat $LEOPOLD_OUT/1 > copy\n")
    box.leopold("run")
    assert (box.read("copy"), staged(box)) == (text, ["copy"])


def test_a_tool_emits_the_keys_that_have_one_value(box):
    box.plan(
        "- [ ] @tool true\n      @emit built\n      @emit size=big\n      @emit size=small\n"
        "- [ ] @tool echo ok\n      @needs built\n- [ ] @tool echo no\n      @needs size\n"
    )
    done = box.leopold("run", status=1)
    assert "needs size, which item 1 did not emit" in done.stdout
    assert status(box)["signals"] == {"built": "true", "exit": "0"}

    box.leopold("answer", "1", "--emit", "size=big")
    box.leopold("run")
    assert ticks(box) == "xxx"


def test_a_full_bus_refuses_a_signal_and_the_tool_still_routes(box):
    signals = {f"k{n}": {"value": "v"} for n in range(128)}
    box.write(".leopold/bus.json", json.dumps({"version": 1, "signals": signals, "mine": 1}))
    box.plan("- [ ] @tool false\n      @on exit=1 -> 2\n- [ ] (after: 1) @tool true\n")
    box.leopold("run")
    assert "128" in box.events("signal_refused")[0]["reason"]
    assert started(box) == [1, 2]


def test_a_project_in_a_subfolder_of_a_repository_with_no_commit(environment, box):
    fresh = Box(box.home / "fresh", environment)
    fresh.write("web/.leopold/PLAN.md", "\ufeff# Plan\r\n\r\n* [ ] @TOOL touch here ../above\r\n")
    fresh.git("init", "-q")
    fresh.leopold("run", "--parallel", "2", cwd="web")
    assert staged(fresh) == ["above", "web/here"]
    assert fresh.read("web/.leopold/PLAN.md").startswith("\ufeff# Plan\r\n\r\n* [x] @TOOL")
    fresh.leopold("commit", cwd="web")
    assert fresh.git("ls-tree", "-r", "--name-only", "HEAD").split() == ["above", "web/here"]


def test_on_stop_gets_the_facts(box):
    box.settings('on_stop: echo "$LEOPOLD_STOP_REASON $LEOPOLD_EXIT_STATUS $LEOPOLD_DONE" > ~/told')
    box.plan("- [ ] @tool true\n- [ ] @tool false\n")
    box.leopold("run", status=1)
    assert (box.home / "told").read_text() == "repeated_failure 1 1\n"


def test_a_dry_run_follows_its_assumptions_and_changes_nothing(box):
    box.plan(BRANCHES)
    would_run, skipped = box.leopold("run", "--dry-run", "--assume", "2:exit=1").stdout.split(
        "Would be skipped"
    )
    assert ("rolled-back" in would_run, "shipped" in skipped) == (True, True)
    assert [path.name for path in (box.root / ".leopold").iterdir()] == ["PLAN.md"]


@pytest.mark.parametrize(
    ("files", "words", "cause"),
    [
        ({"MISSION.md": ""}, [], "No plan at"),
        ({"PLAN.md": "- [ ] @tool touch é".encode("latin-1")}, [], "not UTF-8"),
        ({"PLAN.md/inside": ""}, [], "is a folder"),
        ({"PLAN.md": "- [ ] Work"}, ["--harness", "codex"], "codex"),
        ({"PLAN.md": "- [ ] @tool true", "GUARDRAILS.md": "\nparallel: many"}, [], ".md:2:"),
        ({"PLAN.md": "- [ ] @tool true"}, ["--parallel", "0"], "--parallel"),
        ({"PLAN.md": "- [ ] @tool true"}, ["--redo", "4"], "no item 4"),
        ({"PLAN.md": "- [ ] @tool true"}, ["--dry-run", "--assume", "1:size=big"], "no size"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(box, files, words, cause):
    for name, content in files.items():
        box.write(f".leopold/{name}", content)
    before = sorted(box.root.rglob("*"))
    (line,) = box.leopold("run", *words, status=2).stderr.splitlines()
    assert cause in line
    assert sorted(box.root.rglob("*")) == before


def test_a_folder_that_is_no_repository_is_refused(environment, box):
    loose = Box(box.home / "loose", environment)
    loose.plan("- [ ] @tool true")
    assert "git init" in loose.leopold("run", status=2).stderr


def test_a_label_stays_in_front_of_its_text(box):
    box.plan("- [ ] @human choose the colour\n")
    assert "waits for you: choose: the colour" in box.leopold("run", "--ask", status=3).stderr


def test_deleting_the_persons_uncommitted_file_is_named_and_can_be_undone(box):
    box.write("notes.txt", "mine\n")
    box.plan("- [ ] @tool rm notes.txt\n- [ ] @tool make --version || true\n")
    assert "held your edits (see `leopold undo --list`): notes.txt" in box.leopold("run").stdout
    box.leopold("undo", "--yes")
    assert box.read("notes.txt") == "mine\n"
