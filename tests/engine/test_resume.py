"""Pauses, crashes, and edits to a plan that is under way."""

import signal
import sys

import pexpect
import pytest

from tests.support.crashes import crash_trial
from tests.support.runs import (
    is_alive,
    running_driver,
    staged,
    started,
    state_file,
    states,
    status,
    ticks,
    wait_for,
    wait_for_pid,
)
from tests.support.scripted import Night

# Holds the driver in this item until ~/go exists.
HELD = "- [ ] @tool echo $$ > ~/pid; echo x >> held; until test -e ~/go; do sleep 0.05; done\n"


def release(box):
    (box.home / "go").touch()


@pytest.mark.parametrize("seed", range(3))
def test_a_driver_that_is_killed_at_any_moment_resumes(box, seed):
    assert crash_trial(box, seed).faults == []


def test_a_killed_driver_leaves_no_orphan_and_the_lock_on(box):
    box.plan(HELD)
    with running_driver(box) as driver:
        child = wait_for_pid(box.home / "pid")
        assert f"process {driver.pid}" in box.leopold("run", status=1).stderr
    wait_for(lambda: not is_alive(child))
    assert status(box)["active"] and "driver died" in status(box)["next"]

    release(box)
    assert "Item 1 was cut off" in box.leopold("run").stdout
    assert (box.git("show", ":held"), state_file(box)["active"]) == ("x\nx", False)


def test_what_the_person_edits_after_a_crash_and_stop_is_not_the_items(box):
    box.plan(HELD)
    with running_driver(box):
        wait_for((box.root / "held").exists)
    box.leopold("stop")
    box.write("mine", "")
    release(box)
    box.leopold("run")
    assert staged(box) == ["held"]


def test_sigterm_ends_the_children_and_leaves_a_resumable_run(box):
    box.plan(HELD)
    with running_driver(box) as driver:
        child = wait_for_pid(box.home / "pid")
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(30) == 130
    assert not is_alive(child)
    assert (states(box), state_file(box)["active"]) == (["open"], False)


def test_ctrl_c_in_a_terminal(box):
    box.plan(f"- [ ] @tool true\n{HELD}")
    terminal = pexpect.spawn("leopold run", cwd=box.root, env=box.env | {"TERM": "xterm"})
    terminal.expect("item 2: running", timeout=60)
    child = wait_for_pid(box.home / "pid")
    terminal.sendintr()
    terminal.expect("Interrupted")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert (terminal.exitstatus, is_alive(child)) == (130, False)

    release(box)
    box.leopold("run")
    assert (started(box), ticks(box)) == ([1, 2, 2], "xx")


def test_stop_pauses_after_the_present_item(box):
    box.plan(f"{HELD}- [ ] @tool true\n")
    with running_driver(box) as driver:
        wait_for_pid(box.home / "pid")
        box.leopold("stop")
        release(box)
        assert driver.wait(30) == 3
    assert (ticks(box), state_file(box)["stopped_reason"]) == ("x-", "kill_switch")
    assert not (box.root / ".leopold/STOP").exists()


def test_an_edit_during_the_run_is_kept_and_the_right_item_is_ticked(box):
    box.plan(f"{HELD}- [ ] (after: 1) @tool cp $LEOPOLD_OUT/1 copy\n")
    edited = f"- [ ] @tool false\n{HELD}- [ ] (after: 2) @tool cp $LEOPOLD_OUT/2 copy\nA note.\n"
    with running_driver(box, "--on-failure", "independent") as driver:
        wait_for_pid(box.home / "pid")
        box.plan(edited)
        release(box)
        assert driver.wait(30) == 1
    assert ticks(box) == "-xx"
    assert box.read(".leopold/PLAN.md").replace("[x]", "[ ]") == edited


def test_an_edit_that_breaks_the_plan_stops_the_run(box):

    box.write(".leopold/plans/p.md", "- [ ] @tool sh ~/edit\n- [ ] @tool touch ran\n")
    (box.home / "edit").write_text("echo '      @on ok -> 9' >> .leopold/plans/p.md")
    done = box.leopold("run", "--plan", ".leopold/plans/p.md", status=1)
    assert "An edit broke the plan, at line 3" in done.stderr
    assert ticks(box, ".leopold/plans/p.md") == "x-"


def test_a_latched_route_survives_renumbering_and_a_changed_signal(box):
    branches = "- [ ] (after: {0}) @tool echo yes\n- [ ] (after: {0}) @tool echo no\n"
    box.plan("- [ ] @tool false\n @on exit=0 -> 2\n @on exit=1 -> 3\n" + branches.format(1))
    box.leopold("run")
    box.plan(
        "- [ ] @tool echo new\n- [ ] @tool false\n @on exit=0 -> 3\n @on exit=1 -> 4\n"
        + branches.format(2).replace("[ ] (after: 2) @tool echo no", "[x] (after: 2) @tool echo no")
    )
    box.leopold("run")
    assert states(box) == ["done", "failed", "skipped", "done"]


def test_a_lost_tick_pauses_until_it_is_back_or_redone(box):
    box.plan("- [ ] @tool echo x >> log\n- [ ] (after: 1) @tool true\n")
    box.commit()
    box.leopold("run")
    box.git("stash")
    assert "--redo 1" in box.leopold("run", status=3).stderr
    box.leopold("run", "--redo", "1", "--redo", "2")
    assert (ticks(box), box.git("show", ":log")) == ("xx", "x")


def test_redo_reopens_what_was_skipped(box):
    box.plan(
        "- [ ] @tool test -e ~/go\n @on fail -> 3\n @on ok -> 2\n"
        "- [ ] (after: 1) @tool echo yes\n- [ ] (after: 1) @tool echo no\n"
    )
    box.leopold("run")
    release(box)
    box.leopold("run", "--redo", "1")
    assert started(box) == [1, 3, 1, 2]


def test_another_plan_starts_with_an_empty_bus_and_each_path_keeps_its_own(box):
    box.plan("- [ ] @tool true\n @emit old\n")
    box.write("other.md", "- [ ] @tool echo\n @emit other\n")
    box.leopold("run")
    box.leopold("run", "--plan", "other.md")
    assert set(status(box)["signals"]) == {"other", "exit"}
    box.leopold("run")
    assert set(status(box)["signals"]) == {"old", "exit"}

    box.plan("- [ ] @tool echo new\n")
    box.leopold("run")
    assert set(status(box)["signals"]) == {"exit"}


def test_fresh_forgets_a_handled_failure(box):
    box.plan("- [ ] @tool false\n @on fail -> 2\n- [ ] (after: 1) @tool true\n")
    box.leopold("run")
    box.leopold("run", "--fresh")
    assert started(box) == [1, 2, 1]


def test_a_hand_tick_that_owes_a_signal_strands_its_dependants_until_it_is_given(box):
    box.plan(
        "- [x] @human Choose\n @emit way=left\n @emit way=right\n"
        " @on way=left -> 2\n @on way=right -> 3\n"
        "- [ ] (after: 1) @tool echo left\n- [ ] (after: 1) @tool echo right\n"
    )
    assert "leopold answer 1 --emit way=VALUE" in box.leopold("run", status=1).stdout
    assert "way=left or" in box.leopold("answer", "1", "--emit", "way=up", status=2).stderr
    box.leopold("answer", "1", "--emit", "way=right")
    box.leopold("run")
    assert ticks(box) == "x-x"


def test_a_tick_answers_a_waiting_human_item(box):
    box.plan("- [ ] @tool touch made\n- [ ] @human Approve\n- [ ] (after: 2) @tool true\n")
    box.leopold("run", "--autonomy", "halt", status=3)
    assert (staged(box), state_file(box)["awaiting_item"]) == (["made"], 2)
    box.plan(box.read(".leopold/PLAN.md").replace("[ ] @human", "[x] @human"))
    box.leopold("run", "--ask")
    assert ticks(box) == "xxx"


def test_a_full_disk_gives_a_clear_stop_and_an_intact_plan(box):
    """The disk is a small tmpfs, in a mount namespace of this test's own."""
    if box.run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("This system offers no mount namespace.")
    plan = "- [ ] @tool cat /dev/zero > fill; true\n- [ ] (after: 1) @tool true\n"
    box.plan(plan)
    box.write(".gitignore", "fill\n")
    script = """
        mkdir ~/disk && mount -t tmpfs -o size=2m tmpfs ~/disk && cp -a . ~/disk && cd ~/disk
        leopold run > ~/said 2>&1; echo $?; cp .leopold/PLAN.md ~/plan
        rm fill; sed -i 's,cat /dev/zero,echo,' .leopold/PLAN.md; leopold run > /dev/null; echo $?
    """
    assert box.run("unshare", "-rm", "sh", "-c", script).stdout.split() == ["1", "0"]
    said = (box.home / "said").read_text()
    assert "No space left on device" in said and "Traceback" not in said
    assert (box.home / "plan").read_text().replace("[x]", "[ ]") == plan


@pytest.mark.parametrize(
    ("plan", "reason", "worked_on"),
    [
        ("- [x] Paint\n- [ ] Dry\n", "plan_complete", [2]),
        ("- [x] Build (done)\n", "unconfirmed_tick", []),
    ],
    ids=["another plan", "the dead agent's own tick"],
)
def test_a_plan_that_replaces_a_dead_drivers_keeps_its_ticks(box, plan, reason, worked_on):
    box.plan("- [ ] Build\n")
    with pytest.raises(SystemExit):
        Night(box, {1: [lambda _: sys.exit()]}).run()
    box.plan(plan)
    night = Night(box)
    assert night.run().reason == reason
    assert [session.index for session in night.sessions()] == worked_on
