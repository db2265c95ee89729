import pytest

from leopold_hooks.engine.run import preflight
from leopold_hooks.errors import InputError
from leopold_hooks.harness.session import Reply
from leopold_hooks.morning.revise import revise
from leopold_hooks.progress import Transcript
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import load_settings
from tests.support.agents import report, verdict
from tests.support.runs import commit_items, staged, state_file, states, ticks
from tests.support.scripted import Night, turn

LINES = "".join(f"line {n}\n" for n in range(20))


def revised(box, index, note, turns, reviews=(), **flags):
    """How the revision ended, and its sessions."""
    project, morning = Project(str(box.root)), Night(box, {index: turns}, reviews)
    settings = load_settings(project, flags)
    board = preflight(project, project.plan, settings)
    return revise(board, settings, Transcript(), index, note, morning.client)[0], morning


def wrote(summary, **files):
    return turn(report(summary=summary, subject=summary), files=files)


def commits(box):
    box.leopold("commit")
    assert staged(box) == []
    return box.git("log", "--reverse", "--format=%s", "--name-only").split("\n")[3:]


@pytest.fixture
def night(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    box.settings("- check: test ! -e broken\n- max_failures: 1\n- max_review_rounds: 1\n")
    Night(box, {1: [wrote("Add a", a="raise\n")], 2: [wrote("Add b", b="b\n")]}).run()


def test_a_revised_item_is_checked_reviewed_and_still_one_commit_in_its_place(box, night):
    turns = [
        turn(report(summary="It returns None."), files={"a": "None\n", "broken": ""}),
        turn(files={"broken": None, "test": "t\n"}),
    ]
    end, morning = revised(box, 1, "Return None, not an error", turns)

    assert (end.exit_status, ticks(box), state_file(box)["active"]) == (0, "xx", False)
    first, sent_back = morning.prompts(1)
    assert all(words in first for words in ("Return None, not an error", "+raise", "Add a"))
    assert "test ! -e broken" in sent_back
    (review,) = morning.prompts(1, reviews=True)
    assert all(words in review for words in ("Return None, not an error", "+None"))
    shown = box.leopold("show", "1").stdout
    assert all(words in shown for words in ("Add a. Revised: It returns None.", "not an error"))
    assert commits(box) == ["Add a", "", "a", "test", "Add b", "", "b"]
    assert box.git("show", "HEAD~:a") == "None"


@pytest.mark.parametrize("line", [0, 19], ids=["its own line", "the later item's line"])
def test_a_later_item_in_the_same_file_keeps_its_own_commit(box, line):
    box.write("f", LINES)
    box.commit()
    box.plan("- [ ] One\n- [ ] Two\n")
    one = LINES.replace("line 0", "one")
    two = one.replace("line 19", "two")
    Night(box, {1: [wrote("One", f=one, a="a")], 2: [wrote("Two", f=two)]}).run()
    last = two.replace("two" if line else "one", "revised")

    assert revised(box, 1, "Other words", [turn(files={"f": last})])[0].exit_status == 0

    assert box.git("diff", "--name-only") == ""
    box.leopold("commit")
    assert box.git("log", "-2", "--format=%s").split() == ["Two", "One"]
    assert box.git("show", "HEAD:f") == last.strip()
    if line == 0:
        assert box.git("show", "HEAD~:f") == one.replace("one", "revised").strip()
    assert "two" not in box.git("show", "HEAD~:f")


def test_a_revision_that_fails_leaves_the_item_as_it_was(box, night):
    before = box.git("status", "--short"), box.git("write-tree"), box.leopold("diff", "1").stdout
    worse = turn(files={"a": "worse\n", "new": "n\n"})
    end, _ = revised(box, 1, "Try", [worse], reviews=[verdict("Wrong")] * 2)

    assert (end.exit_status, ticks(box), states(box)) == (1, "xx", ["done", "done"])
    assert before == (
        box.git("status", "--short"),
        box.git("write-tree"),
        box.leopold("diff", "1").stdout,
    )
    assert "Review: passed" in box.leopold("report").stdout.partition("**2.")[0]
    box.git("apply", end.cause.split()[-1])
    assert box.read("a") == "worse\n"


def test_a_revision_that_is_cut_short_is_finished_by_the_next_run(box, night):
    refused = turn(Reply(fault="auth", detail="expired"), files={"a": "half\n"})
    assert revised(box, 1, "Return None", [refused])[0].reason == "api_error"
    later = Night(box, {1: [turn(files={"a": "None\n"})]})
    assert later.run().reason == "plan_complete"
    assert "Return None" in later.prompts(1)[0]
    assert commits(box) == ["Add a", "", "a", "Add b", "", "b"]


def test_another_items_failure_is_neither_blamed_on_a_revision_nor_forgotten(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    box.settings("- check: test ! -e broken\n- max_failures: 1\n")
    Night(box, {1: [wrote("Add a", a="a")], 2: [wrote("Break", broken="")]}).run()

    assert revised(box, 1, "Shorter", [turn(files={"a": ""})])[0].exit_status == 0
    assert states(box) == ["done", "failed"]
    assert revised(box, 2, "", [report()])[0].exit_status == 1
    assert revised(box, 2, "Remove it", [turn(files={"broken": None})])[0].exit_status == 0
    assert ticks(box) == "xx"


@pytest.mark.parametrize("kind", ["gate", "verify"])
def test_the_findings_of_a_failed_judge_go_to_a_worker_and_it_judges_again(box, kind):
    box.plan(f"- [ ] One\n- [ ] (after: 1) @{kind} Look for debug output\n")
    found = report("blocked", summary="a prints", prose="Line 1 of a is a print.")
    Night(box, {1: [wrote("Add a", a="print\n")], 2: [found]}).run()

    end, morning = revised(box, 2, "", [wrote("Stop printing", a="log\n"), found])
    worker, judge = morning.sessions(2)
    assert (end.exit_status, states(box)) == (1, ["done", "failed"])
    assert "Line 1 of a is a print." in worker.requests[0].prompt
    assert (worker.requests[0].access, judge.requests[0].access != "write") == ("write", True)
    assert "+log" in judge.requests[0].prompt

    end, _ = revised(box, 2, "Test it too", [turn(files={"test": "t"}), report()])
    assert (end.exit_status, ticks(box)) == (0, "xx")
    assert "2 files changed" in box.leopold("diff", "2", "--stat").stdout
    assert commits(box) == ["Add a", "", "a", "Stop printing", "", "a", "test"]


def test_a_file_in_which_the_person_changed_its_lines_is_named_and_never_dropped(box, night):
    box.write("a", "raise mine\n")
    project, said = Project(str(box.root)), Transcript()
    board = preflight(project, project.plan, settings := load_settings(project))
    client = Night(box, {1: [turn(shell="echo more >> a")]}).client
    revise(board, settings, said, 1, "More", client)
    assert (
        "  You had edited the item's own lines, so your edits are staged with it: a" in said.lines
    )
    assert "later edits in a" in box.leopold("drop", "1", "--yes", status=1).stderr


def test_work_on_a_route_that_it_no_longer_takes_is_named(box):
    routes = "  @emit k=a\n  @emit k=b\n  @on k=a -> 2\n  @on k=b -> 3\n"
    box.plan(f"- [ ] One\n{routes}- [ ] (after: 1) Two\n- [ ] (after: 1) Three\n")
    Night(box, {1: [report(signals="k=a")]}).run()
    end, _ = revised(box, 1, "The other way", [report(signals="k=b")])
    assert "`leopold drop 2`" in end.cause


def test_what_was_mended_for_a_judge_before_a_crash_is_still_its_commit(box):
    def dies(request):
        (request.cwd / "a").write_text("log\n")
        raise SystemExit

    box.plan("- [ ] One\n- [ ] (after: 1) @gate Look\n")
    Night(box, {1: [wrote("Add a", a="print\n")], 2: [report("blocked")]}).run()
    with pytest.raises(SystemExit):
        revised(box, 2, "", [dies])

    assert Night(box).run().reason == "plan_complete"
    assert " item 2: Mend the findings" in box.leopold("commit").stdout
    assert box.git("show", "HEAD:a", "HEAD~:a").split() == ["log", "print"]


def test_what_cannot_be_revised_is_refused_before_the_lock(box):
    box.plan("- [ ] One\n- [ ] Two\n- [ ] @tool true\n")
    Night(box, {1: [wrote("Add a", a="a")]}).run()
    box.leopold("commit")
    box.plan(box.read(".leopold/PLAN.md") + "- [ ] Four\n")
    reasons = {1: "is committed", 2: "Say what", 3: "is a @tool", 4: "has not run"}
    for index, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            revised(box, index, " ", [])
    assert len(box.events("run_start")) == 1


@pytest.mark.parametrize(("line", "last"), [("one", "Two"), ("line 5", "One")])
def test_a_revision_is_staged_although_a_later_items_line_touches_its_own(box, line, last):
    box.write("f", LINES)
    box.commit()
    box.plan("- [ ] One\n- [ ] Two\n")
    one, two = f"{LINES}one\n", f"{LINES}one\ntwo\n"
    Night(box, {1: [wrote("One", f=one, a="a")], 2: [wrote("Two", f=two)]}).run()
    box.write("f", f"mine\n{two}")

    revised(box, 1, "Other words", [turn(shell=f"sed -i 's/^{line}$/revised/' f")])

    assert box.git("show", ":f") == two.replace(line, "revised").strip()
    assert all(new in box.leopold("diff").stdout for new in ("+revised", "+two"))
    commit_items(box)
    assert (box.git("log", "-2", "--format=%s").split(), staged(box)) == (["Two", "One"], [])
    assert box.git("log", "--format=%s", "-Srevised") == last


@pytest.mark.parametrize("work", ["echo more >> a", "touch other"])
def test_a_file_that_the_person_has_mended_and_staged_is_committed_after_a_revision(
    box, night, work
):
    box.write("a", "mended\n")
    box.git("add", "a")
    revised(box, 1, "More", [turn(shell=work)])
    commit_items(box)
    assert (box.git("show", "HEAD~:a") + "\n", staged(box)) == (box.read("a"), [])


@pytest.mark.parametrize("status", ["done", "blocked"])
def test_a_file_that_the_person_has_unstaged_stays_so(box, night, status):
    box.git("reset", "-q", "a")
    revised(box, 1, "More", [turn(report(status), files={"c": ""})])
    assert staged(box) == (["b", "c"] if status == "done" else ["b"])


def test_a_revision_may_remove_all_of_its_work_from_under_a_later_item(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    Night(box, {1: [wrote("One", a="token\n")], 2: [wrote("Two", a="token\nurl\n")]}).run()
    revised(box, 1, "No token", [turn(files={"a": None})])
    assert staged(box) == []


def test_a_revised_item_is_dropped_once_the_item_that_touched_its_lines_is(box):
    box.plan("- [ ] One\n- [ ] Two\n")
    Night(box, {1: [wrote("One", a="1\n")], 2: [wrote("Two", a="1\n2\n")]}).run()
    revised(box, 1, "More", [turn(files={"b": ""})])
    for index in "21":
        box.leopold("drop", index, "-y")
    assert staged(box) == []


def test_a_revision_is_committed_in_a_file_whose_later_item_was_committed_by_hand(box):
    box.write("app.txt", LINES)
    box.plan("- [ ] One\n- [ ] Two\n")
    box.commit()
    Night(box, {1: [wrote("One", a="a")], 2: [turn(shell="echo two >> app.txt")]}).run()
    box.git("commit", "-qm", "Mine", "app.txt")
    revised(box, 1, "Begin with it", [turn(shell="sed -i '1i one' app.txt")])
    commit_items(box)
    assert (staged(box), box.git("show", "HEAD:app.txt").split()[0]) == ([], "one")
