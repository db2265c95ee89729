import pytest

from tests.support.agents import report
from tests.support.runs import staged, started, states, status, ticks
from tests.support.scripted import Night, turn

LINES = "".join(f"line {n}\n" for n in range(20))


def everything(box):
    """What a drop may change: the files, the index, the ticks, the records and the signals."""
    now = status(box)
    files = box.git("status", "--short"), box.git("diff"), box.git("write-tree")
    return *files, ticks(box), now["items"], now["signals"]


@pytest.fixture
def night(box):
    box.write("old", LINES)
    box.write("keys/secret", "s\n").chmod(0o600)
    (box.root / "keys").chmod(0o700)
    box.plan("- [ ] One\n      @emit made=yes\n- [ ] Two\n- [ ] Three\n")
    box.commit()
    files = {"old": LINES.replace("line 0", "one"), "new/a": "a\n"}
    first = turn(report(signals="made=yes"), files=files, shell="rm -r keys")
    scripts = {1: [first], 2: [turn(files={"b": "b\n"})]}
    Night(box, scripts).run()


def test_a_dropped_item_leaves_a_patch_and_is_passed_over_until_redo(box, night):
    box.write("old", box.read("old") + "mine\n")
    said = box.leopold("drop", "1", "--yes").stdout

    assert (staged(box), ticks(box), status(box)["signals"]) == (["b"], "-xx", {})
    assert box.read("old") == LINES + "mine\n"
    assert not (box.root / "new").exists()
    assert [(box.root / p).stat().st_mode & 0o777 for p in ("keys", "keys/secret")] == [
        0o700,
        0o600,
    ]
    box.git("apply", "--check", said.partition("kept in ")[2].split()[0])
    assert "new/a" not in box.leopold("diff").stdout
    assert "**1. Dropped:**" in box.leopold("report").stdout
    assert "dropped already" in box.leopold("drop", "1", "-y", status=2).stderr

    assert Night(box).run().exit_status == 0
    assert started(box) == [1, 2, 3]
    box.leopold("commit")
    assert box.git("diff", "--name-only", "HEAD~").split() == [".leopold/PLAN.md", "b", "old"]
    Night(box).run(redo=[1])
    assert ticks(box) == "xxx"


@pytest.mark.parametrize("index", "13", ids=["with changes", "with none"])
def test_undo_takes_a_drop_back_whole_and_a_second_undo_drops_it_again(box, night, index):
    before = everything(box)
    box.leopold("drop", index, stdin="y\n")
    dropped = everything(box)
    assert dropped != before

    box.leopold("undo", "--yes")
    assert everything(box) == before
    box.leopold("undo", "--yes")
    assert everything(box) == dropped
    box.leopold("undo", "--yes")
    box.leopold("commit")
    assert (staged(box), box.git("show", "HEAD~:new/a")) == ([], "a")


def test_nothing_is_dropped_without_a_yes_or_past_the_persons_edits(box, night):
    box.write("b", "mine\n")
    before = everything(box)
    box.leopold("drop", "1", stdin="n\n", status=1)
    assert "Add --yes" in box.leopold("drop", "1", status=2).stderr
    assert "later edits in b" in box.leopold("drop", "2", "-y", status=1).stderr
    assert everything(box) == before
    box.leopold("commit", "1")
    assert "git revert" in box.leopold("drop", "1", "-y", status=1).stderr


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("git stash -q -- old", "is in a stash"),
        (
            "f=README.md; echo a >$f; git stash -- $f; echo b >$f; git add $f; ! git stash pop",
            "conflicts in README.md",
        ),
        ("git mv new/a new/b", "later edits in new/a"),
        ("echo mine > new/a; git add new/a; echo a > new/a", "later edits in new/a"),
    ],
)
def test_work_that_would_stay_somewhere_is_not_called_dropped(box, night, line, refusal):
    box.run("sh", "-c", line)
    assert refusal in box.leopold("drop", "1", "-y", status=1).stderr


def test_items_that_build_on_it_are_named_and_nothing_changes(box):
    box.plan("- [ ] One\n- [ ] Two\n- [ ] (after: 1) Three\n- [ ] Four\n")
    files = [{"a": "1\n"}, {"a": "1\n2\n"}, {"c": ""}, {"d": ""}]
    Night(box, {n: [turn(files=each)] for n, each in enumerate(files, 1)}).run()
    before = everything(box)

    refusal = box.leopold("drop", "1", "-y", status=1).stderr
    assert "item 3 comes after it; item 2 changed a too." in refusal
    assert everything(box) == before
    box.git("reset", "-q", "a")
    for index in "321":
        box.leopold("drop", index, "-y")
    assert staged(box) == ["d"]


def test_a_failed_item_is_dropped_and_what_needs_it_does_not_run(box):
    box.plan("- [ ] One\n- [ ] (after: 1) Two\n- [ ] Three\n")
    Night(box, {1: [turn(report("blocked"), files={"half": ""})]}).run(max_failures=1)
    box.leopold("drop", "1", "-y")
    Night(box).run()
    assert (started(box), states(box)[2]) == ([1, 3], "done")
    assert not (box.root / "half").exists()


def test_a_task_is_dropped_with_all_its_boxes_from_a_plan_that_git_ignores(box):
    box.write(".gitignore", "plan.md\n")
    box.commit()
    box.plan("")
    box.write("plan.md", "## Task 1: A\n- [ ] x\n- [ ] y\n\n## Task 2: B\n- [ ] z\n")
    Night(box, {1: [turn(files={"a": ""})], 3: [turn(files={"b": ""})]}, plan="plan.md").run()
    assert "what ran after it (3)" in box.leopold("drop", "2", "-y").stdout
    assert (ticks(box, "plan.md"), staged(box)) == ("--x", ["b"])
    box.leopold("undo", "-y")
    assert (ticks(box, "plan.md"), states(box)) == ("xxx", ["done", "done"])
