import pytest

from leopold_hooks.errors import LeopoldError
from tests.support.runs import commit_items, staged
from tests.support.scripted import Night

LINES = "".join(f"line {n}\n" for n in range(20))
PLAN = """\
- [ ] @tool `sed -i.bak s/^line.10$/ten/ app.txt && rm app.txt.bak`
- [ ] (after: 1) @tool `sed -i.bak s/^ten$/TEN/ app.txt && rm app.txt.bak`
- [ ] (after: 2) @tool `printf '\\0\\1' > logo.bin && mv old.txt new.txt`
"""


def run(box, **flags):
    night = Night(box)
    assert night.run(**flags).exit_status == 0
    return night.said


def commit(box):
    return "\n".join(commit_items(box))


def dirty_run(box):
    box.write("app.txt", LINES)
    box.write("old.txt", "moving\n")
    box.commit()
    box.write("app.txt", LINES.replace("line 0\n", "mine\n"))
    box.write("notes.txt", "untracked\n")
    box.write("README.md", "staged by me\n")
    box.git("add", "README.md")
    box.plan(PLAN)
    return run(box)


def changed_by(box, revision):
    return box.git("show", "--format=", "--name-status", revision).split()


def hook(box, script):
    box.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_three_items_on_a_dirty_tree_become_three_commits(box):
    said = dirty_run(box)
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
    assert "not staged: app.txt" in box.leopold("commit", status=1).stderr
    box.git("add", "app.txt")
    commit(box)
    assert box.git("rev-list", "--count", "HEAD") == "5"
    assert box.git("show", "HEAD:app.txt") + "\n" == box.read("app.txt")
    assert staged(box) == ["README.md"]


def test_edits_that_cannot_be_told_apart_or_were_taken_back_stay_out(box):
    box.write("draft.txt", "mine\n")
    box.plan("- [ ] @tool echo theirs >> draft.txt; touch kept unwanted\n")
    assert "stay unstaged" in run(box)
    box.git("rm", "-qf", "unwanted")
    assert "not staged: draft.txt, unwanted" in commit(box)
    assert changed_by(box, "HEAD") == ["A", "kept"]


def test_a_redone_item_is_committed_before_those_that_build_on_it(box):
    box.plan("- [ ] @tool test -e f || echo 1 > f\n- [ ] @tool echo 2 > f\n")
    run(box)
    run(box, redo=[1])
    commit(box)
    assert (box.git("show", "HEAD~1:f"), box.git("show", "HEAD:f"), staged(box)) == ("1", "2", [])


def test_it_names_the_way_past_an_unstaged_pre_commit_configuration(box):
    box.write(".pre-commit-config.yaml", "repos: []\n")
    box.commit()
    box.run("pre-commit", "install")
    box.write(".pre-commit-config.yaml", "repos: []  # as `init` leaves it\n")
    box.plan("- [ ] @tool touch made\n")
    run(box)
    assert "`git add :/.pre-commit-config.yaml`" in box.leopold("commit", status=1).stderr
    box.git("add", ":/.pre-commit-config.yaml")
    commit(box)
    assert changed_by(box, "HEAD") == ["A", "made"]


def run_tools(box, *commands):
    box.write("app.txt", LINES)
    box.commit()
    box.plan("".join(f"- [ ] @tool {command}\n" for command in commands))
    Night(box).run()
    return box.git("rev-parse", "HEAD")


def files_of_commits(box, base):
    commits = box.git("rev-list", "--reverse", f"{base}..").split()
    return [changed_by(box, commit)[1::2] for commit in commits]


def test_what_the_person_staged_away_is_in_no_commit(box):
    base = run_tools(box, "echo token > conf; touch a debug", "echo url >> conf", "touch c")
    box.write("conf", "url\n")
    box.git("add", "conf")
    box.git("restore", "--staged", "debug", "c")
    said = commit(box)
    assert (files_of_commits(box, base), staged(box)) == ([["a"], ["conf"]], [])
    assert "+token" not in box.git("log", "-p")
    assert "as they were staged: conf" in said
    assert "Nothing of item 3 is staged" in said


def test_what_the_person_had_staged_in_the_same_file_stays_theirs(box):
    box.write("app.txt", LINES)
    box.commit()
    box.write("app.txt", f"mine\n{LINES}")
    box.git("add", "app.txt")
    box.plan("- [ ] @tool echo item >> app.txt\n")
    Night(box).run()
    commit(box)
    assert (box.git("show", "HEAD:app.txt"), staged(box)) == (f"{LINES}item", ["app.txt"])


@pytest.mark.parametrize("mends_by_hand", [True, False])
def test_a_formatters_fix_ends_the_refusals(box, mends_by_hand):
    fixer = """{id: ws, name: ws, language: system, entry: "sed -i 's/ *$//'", files: txt}"""
    base = run_tools(box, 'echo "one  " >> app.txt', 'echo "two  " >> app.txt')
    box.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: [{fixer}]}}]\n")
    box.git("add", ".pre-commit-config.yaml")
    box.git("commit", "-qm", "Add a hook", ".pre-commit-config.yaml")
    box.run("pre-commit", "install")
    box.leopold("commit", status=1)
    if mends_by_hand:
        box.write("app.txt", f"{LINES}one\ntwo\n")
    else:
        box.leopold("commit", status=1)
    box.git("add", "app.txt")
    commit(box)
    assert (box.git("show", "HEAD:app.txt"), staged(box)) == (f"{LINES}one\ntwo", [])
    assert files_of_commits(box, base)[1:] == [["app.txt"]]
    assert "No finished item" in commit(box)


def test_lines_that_were_left_to_a_later_item_go_with_it_after_another_refusal(box):
    run_tools(box, "echo one >> app.txt; touch a", "sed -i 1d app.txt")
    hook(box, "! git diff --cached --name-only | grep -q app.txt")
    for _ in range(2):
        with pytest.raises(LeopoldError):
            commit(box)
    hook(box, "true")
    commit(box)
    assert (changed_by(box, "HEAD~"), staged(box)) == (["A", "a"], [])


def test_a_hook_that_stages_its_fix_leaves_no_revert_staged(box):
    base = run_tools(box, 'echo "one  " >> app.txt', 'sed -i "10a two  " app.txt')
    fixed = "$(git show :app.txt | sed 's/ *$//' | git hash-object -w --stdin)"
    hook(box, f"git update-index --cacheinfo 100644,{fixed},app.txt; sed -i 's/ *$//' app.txt")
    commit(box)
    assert files_of_commits(box, base) == [["app.txt"], ["app.txt"]]
    assert box.git("status", "--short", "app.txt") == ""


def test_a_hook_that_adds_a_whole_file_is_named_and_leaves_no_empty_commit(box):
    base = run_tools(box, 'echo "one  " >> app.txt', 'echo "two  " >> app.txt')
    hook(box, "sed -i 's/ *$//' app.txt; git add app.txt")
    assert "A hook staged its own version of these for it: app.txt" in commit(box)
    assert (files_of_commits(box, base), staged(box)) == ([["app.txt"]], [])


@pytest.mark.parametrize("program", ["pre-commit", "prek"])
def test_a_hooks_stash_neither_tears_later_items_apart_nor_harms_a_file(box, program):
    suite = "sh -c 'test ! -e test || grep -q two README.md'"
    hooks = f'[{{id: t, name: t, language: system, entry: "{suite}"}}]'
    box.write(".pre-commit-config.yaml", f"repos: [{{repo: local, hooks: {hooks}}}]\n")
    box.write(".gitattributes", "private filter=hide\n")
    box.git("config", "filter.hide.clean", "grep -v hidden")
    box.write("private", "hidden\nshown\n").chmod(0o600)
    base = run_tools(
        box,
        "echo one | tee -a private >> app.txt",
        "echo two | tee -a private >> README.md; touch test; rm app.txt; mkdir app.txt; "
        "touch app.txt/part; echo '# More' >> .pre-commit-config.yaml",
    )
    box.run(program, "install")
    commit(box)
    assert files_of_commits(box, base)[0] == ["app.txt", "private"]
    assert box.git("diff", "--name-only") == "" and staged(box) == []
    assert box.read("private") == "hidden\nshown\none\ntwo\n"
    assert (box.root / "private").stat().st_mode & 0o777 == 0o600


def test_a_file_that_is_only_announced_is_not_staged(box):
    base = run_tools(box, "echo a > a; echo b > b")
    box.git("reset", "-q", "b")
    box.git("add", "-N", "b")
    assert "not staged: b" in commit(box)
    assert files_of_commits(box, base) == [["a"]]


def test_stashed_work_is_committed_once_it_is_back(box):
    base = run_tools(box, "echo one >> app.txt; touch new", "echo two >> app.txt")
    box.git("stash", "push", "-q", "app.txt")
    assert "git stash pop" in commit(box)
    box.git("stash", "pop", "-q")
    commit(box)
    assert files_of_commits(box, base) == [["new"], ["app.txt"], ["app.txt"]]
    assert box.git("status", "--short", "app.txt") == ""


def test_an_item_is_committed_only_while_its_commit_is_in_the_history(box):
    base = run_tools(box, "echo one >> app.txt", "echo two >> app.txt")
    commit(box)
    box.git("reset", "-q", "--soft", base)
    box.git("reflog", "expire", "--expire=now", "--all")
    box.git("gc", "-q", "--prune=now")
    commit(box)
    assert (files_of_commits(box, base), staged(box)) == ([["app.txt"], ["app.txt"]], [])


def test_work_that_was_committed_by_hand_claims_no_later_edit(box):
    run_tools(box, "echo one >> app.txt", "sed -i s/^one/two/ app.txt")
    box.git("commit", "-qm", "By hand")
    by_hand = box.git("rev-parse", "HEAD")
    box.git("commit", "-qm", "Later", "--allow-empty")
    box.write("app.txt", "mine\n")
    box.git("add", "app.txt")
    commit(box)
    assert (box.git("log", "-1", "--format=%s"), staged(box)) == ("Later", ["app.txt"])
    assert f"git revert {by_hand[:10]}" in box.leopold("drop", "2", status=1).stderr


def test_a_file_that_items_made_and_removed_is_not_committed_once_they_are_unstaged(box):
    box.plan("- [ ] @tool touch a scratch\n- [ ] @tool touch b; rm scratch\n")
    Night(box).run()
    head = box.git("rev-parse", "HEAD")
    box.git("reset", "-q")
    commit(box)
    assert box.git("rev-parse", "HEAD") == head


def test_an_unstaged_file_is_not_committed_because_a_failed_item_has_deleted_it(box):
    box.plan("- [ ] @tool touch made\n- [ ] @tool rm made; false\n")
    Night(box).run(on_failure="stop")
    assert not (box.root / "made").exists()
    box.git("reset", "-q")
    head = box.git("rev-parse", "HEAD")
    assert "not staged: made" in commit(box)
    assert box.git("rev-parse", "HEAD") == head


def test_a_later_change_that_could_not_be_staged_leaves_no_earlier_one_behind(box):
    box.write("a", "".join(f"{n}\n" for n in range(20)))
    box.commit()
    box.write("a", box.read("a").replace("\n2\n", "\nmine\n"))
    box.plan(
        "- [ ] @tool echo one >> a; touch b\n"
        "- [ ] (after: 1) @tool sed s/mine/two/ a > new; mv new a\n"
    )
    box.leopold("run")
    box.leopold("commit")
    assert box.git("diff", "--cached", "--name-only") == ""
    assert "one" in box.git("show", "HEAD:a") and "two" in box.git("diff")


def test_a_file_that_the_person_renamed_goes_whole_into_its_last_item(box):
    base = run_tools(box, "echo one >> app.txt; seq 9 > new; touch a", "echo two >> app.txt")
    box.git("mv", "app.txt", "main.txt")
    box.git("mv", "new", "newer")
    assert "not staged" not in commit(box)
    assert box.git("diff", "--name-only", base, "HEAD~").split() == ["a", "newer"]
    assert (changed_by(box, "HEAD")[1:], staged(box)) == (["app.txt", "main.txt"], [])
