from tests.support.runs import staged

LINES = "".join(f"line {n}\n" for n in range(20))
PLAN = """\
- [ ] @tool `sed -i.bak s/^line.10$/ten/ app.txt && rm app.txt.bak`
- [ ] (after: 1) @tool `sed -i.bak s/^ten$/TEN/ app.txt && rm app.txt.bak`
- [ ] (after: 2) @tool `printf '\\0\\1' > logo.bin && mv old.txt new.txt`
"""


def dirty_run(box):
    box.write("app.txt", LINES)
    box.write("old.txt", "moving\n")
    box.commit()
    box.write("app.txt", LINES.replace("line 0\n", "mine\n"))
    box.write("notes.txt", "untracked\n")
    box.write("README.md", "staged by me\n")
    box.git("add", "README.md")
    box.plan(PLAN)
    return box.leopold("run")


def changed_by(box, revision):
    return box.git("show", "--format=", "--name-status", revision).split()


def hook(box, script):
    box.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_three_items_on_a_dirty_tree_become_three_commits(box):
    said = dirty_run(box).stdout
    assert "stay as they are: README.md, app.txt, notes.txt" in said
    assert "only the item's part is staged: app.txt" in said
    box.git("gc", "-q", "--prune=now")
    assert "-line 10\n+ten\n" in box.leopold("diff", "1").stdout
    assert "Commit item 1 first" in box.leopold("commit", "2", status=1).stderr

    box.leopold("commit")

    assert changed_by(box, "HEAD") == ["A", "logo.bin", "R100", "old.txt", "new.txt"]
    assert box.git("show", "HEAD~1:app.txt") + "\n" == LINES.replace("line 10", "TEN")
    assert box.git("show", "HEAD~2:app.txt") + "\n" == LINES.replace("line 10", "ten")
    left = box.git("status", "--short", "--", ":!.leopold").splitlines()
    assert left == ["M  README.md", " M app.txt", "?? notes.txt"]
    assert box.read("app.txt").startswith("mine\n")
    assert "No finished item" in box.leopold("commit").stdout


def test_a_failing_hook_stops_it_and_it_goes_on_from_there(box):
    dirty_run(box)
    before = staged(box)
    hook(box, "! git diff --cached | grep -q TEN")
    assert "item 2" in box.leopold("commit", status=1).stderr
    assert (box.git("rev-list", "--count", "HEAD"), staged(box)) == ("3", before)

    box.write("app.txt", box.read("app.txt").replace("TEN", "Ten"))
    box.leopold("commit")
    assert box.git("rev-list", "--count", "HEAD") == "5"
    assert box.git("show", "HEAD:app.txt") + "\n" == LINES.replace("line 10", "Ten")
    assert staged(box) == ["README.md"]


def test_edits_that_cannot_be_told_apart_or_were_taken_back_stay_out(box):
    box.write("draft.txt", "mine\n")
    box.plan("- [ ] @tool echo theirs >> draft.txt; touch kept unwanted\n")
    assert "stay unstaged" in box.leopold("run").stdout
    box.git("rm", "-qf", "unwanted")
    assert "your edits too: draft.txt" in box.leopold("commit").stdout
    assert changed_by(box, "HEAD") == ["A", "kept"]


def test_a_redone_item_is_committed_before_those_that_build_on_it(box):
    box.plan("- [ ] @tool test -e f || echo 1 > f\n- [ ] @tool echo 2 > f\n")
    box.leopold("run")
    box.leopold("run", "--redo", "1")
    box.leopold("commit")
    assert (box.git("show", "HEAD~1:f"), box.git("show", "HEAD:f"), staged(box)) == ("1", "2", [])


def test_it_names_the_way_past_an_uncommitted_pre_commit_configuration(box):
    box.write(".pre-commit-config.yaml", "repos: []\n")
    box.commit()
    box.run("pre-commit", "install")
    box.write(".pre-commit-config.yaml", "repos: []  # as `init` leaves it\n")
    box.plan("- [ ] @tool touch made\n")
    box.leopold("run")
    assert "`git commit :/.pre-commit-config.yaml`" in box.leopold("commit", status=1).stderr
    box.git("commit", ":/.pre-commit-config.yaml", "-m", "Add a hook")
    box.leopold("commit")
    assert changed_by(box, "HEAD") == ["A", "made"]
