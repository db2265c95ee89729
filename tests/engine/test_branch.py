"""`run --worktree`, and keeping the machine awake."""

import json

import pytest

from tests.support.box import Box
from tests.support.runs import running_driver, staged, started, status, ticks, wait_for


def beside(box, name="night"):
    return Box(f"{box.root}-{name}", box.env)


def test_the_person_works_and_commits_while_the_plan_runs_on_its_branch(box):
    box.leopold("init", "--yes")
    box.commit()
    box.plan(
        f"- [ ] @tool echo night > night.txt; until [ -e {box.home}/go ]; do sleep 0.05; done\n"
        "- [ ] (after: 1) @tool test ! -e day.txt && grep -qx 'An app.' README.md\n"
    )
    night = beside(box)
    with running_driver(box, "--worktree", "night") as driver:
        wait_for(lambda: (night.root / "night.txt").exists())
        assert status(night)["active"] and not status(box)["active"]
        assert f"is under way on the branch night: `cd {night.root} &&" in status(box)["next"]
        call = {"tool_name": "Bash", "tool_input": {"command": "git commit -am x"}}
        assert not box.run("leopold-guard", stdin=json.dumps(call | {"cwd": str(box.root)})).stdout
        box.write("day.txt", "day\n")
        box.git("add", "day.txt")
        box.git("commit", "-m", "By day", env={"CLAUDE_CODE_SESSION_ID": "the person's agent"})
        box.write("README.md", "Edited.\n")
        box.git("stash", "push", "README.md")
        (box.home / "go").touch()
        said = driver.communicate()[0]
    assert driver.returncode == 0 and str(night.root) in said
    assert (ticks(night), staged(night)) == ("xx", ["night.txt"])
    assert (ticks(box), staged(box), (box.root / "night.txt").exists()) == ("--", [], False)
    night.leopold("commit")
    assert box.git("show", "night:night.txt") == "night"


def test_it_takes_an_uncommitted_plan_with_its_documents_and_resumes_there(box):
    box.settings("autonomy: ask")
    box.write(
        "specs/tasks.md", "- [ ] @tool test -e specs/design.md\n- [ ] (after: 1) @human Go?\n"
    )
    box.write("specs/design.md", "")
    words = ("run", "--worktree", "feature/x", "--plan", "specs/tasks.md")
    night = beside(box, "feature-x")
    said = box.leopold(*words, status=3).stderr
    assert f"`cd {night.root} && leopold run --plan specs/tasks.md`" in said
    assert f"cd {night.root} &&" in box.leopold("status", status=2).stderr
    night.leopold("answer", "2")
    box.leopold(*words)
    assert started(night) == [1]


def test_only_holds_there_and_a_second_plan_is_taken_along(box):
    box.plan("- [ ] @tool touch a\n- [ ] @tool touch b\n")
    box.leopold("run", "--worktree", "night", "--only", "2")
    assert str(beside(box).root) in box.leopold("report").stderr
    box.write("more.md", "- [ ] @tool touch c\n")
    box.leopold("run", "--worktree", "night", "--plan", "more.md")
    assert staged(beside(box)) == ["b", "c"]


@pytest.mark.parametrize(
    ("name", "plan", "exit_status"),
    [
        ("main", "- [ ] @tool :", 2),
        ("a b", "- [ ] @tool :", 2),
        ("x", "- [ ] Go\n  @on ok -> 7", 1),
    ],
)
def test_bad_input_makes_no_worktree(box, name, plan, exit_status):
    box.plan(plan)
    box.leopold("run", "--worktree", name, status=exit_status)
    assert len(box.git("worktree", "list").split("\n")) == 1


def test_the_machine_is_kept_awake_for_as_long_as_the_run(box):
    program = box.home / "bin/caffeinate"
    box.write(program, f'#!/bin/sh\ntouch {box.home}/awake; shift; "$@"; rm {box.home}/awake\n')
    program.chmod(0o755)
    box.plan(f"- [ ] @tool until [ -e {box.home}/awake ]; do sleep 0.05; done\n")
    box.leopold("run", env={"PATH": f"{program.parent}:{box.env['PATH']}"})
    assert not (box.home / "awake").exists()
