"""The person commits, pulls, switches or stashes while an item runs."""

import pytest

from tests.support.agents import report
from tests.support.in_session import claim, stop
from tests.support.runs import staged, status, ticks
from tests.support.scripted import Night, turn

LINES = "".join(f"{n}\n" for n in range(1, 31))


@pytest.fixture
def box(box):
    box.write("app.txt", LINES)
    box.settings("review: off\nmax_failures: 1\non_failure: continue")
    box.plan("- [ ] Build\n- [ ] @tool true\n")
    box.commit()
    box.git("switch", "-qc", "other")
    box.write("theirs.txt", "theirs\n")
    box.write("app.txt", f"0\n{LINES}")
    box.commit()
    box.git("switch", "-q", "main")
    return box


def short(box):
    return box.git("status", "--short", "--", ":!.leopold").splitlines()


@pytest.mark.parametrize("status", ["done", "blocked"])
@pytest.mark.parametrize(
    "move",
    [
        "echo theirs > theirs.txt; sed -i '1i 0' app.txt; git add -A; git commit -qm hotfix",
        "git merge -q other",
        "git switch -q other",
    ],
)
def test_a_move_of_head_is_neither_staged_nor_set_aside(box, move, status):
    Night(box, {1: [turn(report(status), shell=f"{move}; echo item >> app.txt")]}).run()
    assert short(box) == (["M  app.txt"] if status == "done" else [])
    assert box.read("theirs.txt") == "theirs\n"
    lines = box.leopold("diff", "1").stdout.splitlines()
    assert [line for line in lines if line[0] in "+-"][2:] == ["+item"]


def test_earlier_work_that_an_autostash_unstages_is_staged_again(box):
    box.plan("- [ ] @tool echo early >> app.txt\n- [ ] Build\n")
    Night(box, {2: [turn(shell="git rebase -q --autostash other; touch made")]}).run()
    assert (ticks(box), short(box)) == ("xx", ["M  app.txt", "A  made"])


def test_setting_aside_stages_nothing_of_the_persons_that_the_item_had_undone(box):
    box.write("notes", "mine\n")
    box.write("app.txt", f"mine\n{LINES}")
    (box.root / "README.md").unlink()
    before, work = short(box), "rm notes; sed -i 1d app.txt; echo An app. > README.md"
    night = Night(box, {1: [turn(report("blocked"), shell=work), report("blocked")]})
    night.run(on_failure="stop")
    night.run()
    assert short(box) == before


def test_a_switch_back_does_not_bring_the_other_branch_along(box):
    box.git("switch", "-q", "other")
    Night(box, {1: [turn(report("blocked"), shell="git switch -q main; touch half")]}).run()
    assert (short(box), box.read("app.txt")) == ([], LINES)


def test_a_soft_reset_is_not_set_aside(box):
    box.git("switch", "-q", "other")
    work = "echo item >> app.txt; git reset -q --soft main"
    Night(box, {1: [turn(report("blocked"), shell=work)]}).run()
    assert (short(box), box.read("app.txt")) == (["M  app.txt", "A  theirs.txt"], f"0\n{LINES}")


def test_what_the_person_commits_of_a_failed_item_stays(box):
    night = Night(box, {1: [turn(report("blocked"), files={"half": "x"}), report("blocked")]})
    night.run(on_failure="stop")
    box.commit()
    night.run()
    assert (short(box), box.read("half")) == ([], "x")


def test_a_stash_of_the_persons_own_edits_is_left_out_and_named(box):
    box.write("app.txt", f"mine\n{LINES}")
    Night(box, {1: [turn(shell="git stash -q; echo item >> app.txt")]}).run()
    assert (ticks(box), box.read("app.txt")) == ("xx", f"{LINES}item\n")
    assert "mine" not in box.leopold("diff", "1").stdout
    [event] = box.events("stash_left")
    assert (event["index"], event["stash"]) == (1, box.git("rev-parse", "stash"))


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_a_stash_that_is_brought_back_is_not_set_aside(box, verb):
    box.write("app.txt", f"mine\n{LINES}")
    box.git("stash", "-q")
    work = f"git stash {verb} -q; echo item >> app.txt"
    Night(box, {1: [turn(report("blocked"), shell=work)]}).run()
    assert (short(box), box.read("app.txt")) == ([" M app.txt"], f"mine\n{LINES}")


def test_an_edit_that_only_equals_a_stash_is_the_items(box):
    box.write("app.txt", f"{LINES}item\n")
    box.git("stash", "-q")
    Night(box, {1: [turn(shell="echo item >> app.txt")]}).run()
    assert short(box) == ["M  app.txt"]


@pytest.mark.parametrize(
    "move",
    [
        "echo item >> app.txt; git stash -q",
        "sed -i '1i x' app.txt; git commit -qam mine; git merge other || true",
    ],
)
def test_the_run_pauses_where_it_cannot_tell(box, move):
    end = Night(box, {1: [turn(shell=f"touch made; {move}")]}).run()
    assert (end.reason, end.exit_status, ticks(box)) == ("git_moved", 3, "--")
    assert "app.txt" in end.cause
    assert "?? made" in short(box)


def test_a_rebase_that_holds_the_items_work_pauses_the_run(box):
    rebase = "git -c sequence.editor='echo break >>' rebase -qi --autostash HEAD"
    end = Night(box, {1: [turn(shell=f"echo item >> app.txt; {rebase}")]}).run()
    assert (end.reason, ticks(box)) == ("git_moved", "--")


def test_the_person_is_told_when_what_they_unstaged_is_staged_again(box):
    box.write("mine", "")
    box.git("add", "mine")
    night = Night(box, {1: [turn(shell="git reset -q")]})
    night.run()
    assert "staged again: mine" in night.said


def test_a_stash_in_another_worktree_is_none_of_the_runs(box):
    box.git("worktree", "add", "-q", "../other", "other")
    work = "touch made; cd ../other; echo mine >> app.txt; git stash -q"
    Night(box, {1: [turn(shell=work)]}).run()
    assert (ticks(box), staged(box), box.events("stash_left")) == ("xx", ["made"], [])


def test_a_stash_in_an_items_worktree_takes_no_work_from_the_main_tree(box):
    box.write("app.txt", f"mine\n{LINES}")
    Night(box, {1: [turn(shell="git stash -q; touch made")]}).run(parallel=2)
    assert (staged(box), box.read("app.txt")) == (["made"], f"mine\n{LINES}")


def test_a_stash_in_another_items_worktree_is_not_this_items(box):
    box.git("worktree", "add", "-q", "--detach", "../other")
    stash = "cd ~/other; echo other >> app.txt; GIT_COMMITTER_DATE=2099-01-01T00:00:00 git stash -q"
    Night(box, {1: [turn(shell=f"echo item >> app.txt; {stash}")]}).run(parallel=2)
    assert (ticks(box), staged(box), box.events("stash_left")) == ("xx", ["app.txt"], [])


def test_an_item_that_stashes_its_work_in_its_worktree_is_not_done(box):
    end = Night(box, {1: [turn(shell="echo item >> app.txt; git stash -q")]}).run(parallel=2)
    assert (end.reason, ticks(box)[0]) == ("git_moved", "-")


def test_earlier_work_stays_staged_through_a_stash_that_is_applied_again(box):
    box.plan("- [ ] @tool sed -i '1i 0' app.txt\n- [ ] Build\n")
    work = "echo item >> app.txt; git stash -q -- app.txt; git stash apply -q"
    Night(box, {2: [turn(shell=work)]}).run()
    assert (ticks(box), short(box)) == ("xx", ["M  app.txt"])


def test_an_in_session_run_knows_where_head_was(box):
    claim(box)
    box.git("merge", "-q", "other")
    box.write("half", "")
    stop(box, report("blocked"))
    assert (short(box), box.read("theirs.txt")) == ([], "theirs\n")


def test_a_commit_of_the_plan_is_not_reverted_in_the_index(box):
    work = "echo Note. >> .leopold/GUARDRAILS.md; git commit -qam note"
    Night(box, {1: [turn(shell=work)]}).run()
    assert staged(box) == []


def test_a_reviewer_sees_what_an_item_was_allowed_to_commit(box):
    box.leopold("start")
    box.leopold("allow", "commit")
    night = Night(box, {1: [turn(shell="echo item >> app.txt; git commit -qam item")]})
    night.run(review=True)
    assert "+item" in night.prompts(1, reviews=True)[0]


def wiped(box):
    listed = {concern["heading"]: concern["entries"] for concern in status(box)["needs_you"]}
    return [entry["command"] for entry in listed["Wiped work"]]


def test_finished_work_that_a_reset_has_wiped_is_named_once_and_kept(box):
    box.plan("- [ ] Build\n- [ ] Tidy\n- [ ] Rest\n")
    box.commit()
    build = "touch made stashed scrap; echo item >> app.txt"
    wipe = "git rm -qf made; git checkout -q HEAD app.txt; git stash -q -- stashed"
    scripts = {1: [turn(shell=build)], 2: [turn(shell="rm scrap; sed -i '1i 0' app.txt")]}
    night = Night(box, scripts | {3: [report("blocked"), report("blocked")]})
    night.run()
    assert box.events("work_vanished") == []
    box.run("sh", "-c", wipe)
    night.run()
    night.run()
    events = box.events("work_vanished")
    assert [event["files"] for event in events] == [["app.txt", "made"], ["app.txt"]]
    assert "Item 1 is done, but its changes to app.txt" in night.said
    first, second = wiped(box)
    assert "its changes to app.txt, made are gone" in box.leopold("report").stdout
    box.run("sh", "-c", first)
    assert wiped(box) == [second]
    assert (short(box), box.read("app.txt")) == (["M  app.txt", "A  made"], f"{LINES}item\n")
