import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.snapshot.files import LARGEST_FILE
from leopold_hooks.git.snapshot.undo import preview_undo
from tests.support.box import Box
from tests.support.layers import everything, files_in, go_back, sh, snap

A_DAYS_WORK = """
printf '.env\\nbuild/\\n' >.gitignore
mkdir src config; echo app >src/app.py; echo util >src/util.py
git add -A; git commit -qm Sources
git switch -qc side; echo side >side.txt; git add -A; git commit -qm Side; git switch -q main
for name in first second; do echo $name >>README.md; git stash push -qm $name; done
echo staged >>src/util.py; git add src/util.py; echo unstaged >>src/util.py
echo edit >>src/app.py; echo notes >notes.txt; echo later >later.txt; git add -N later.txt
echo KEY=1 >config/.env; chmod 600 config/.env; echo true >run.sh; chmod 750 run.sh
ln -s src/app.py link; ln -s nowhere dangling
"""
COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now"
ACCIDENTS = [
    "rm notes.txt",
    "rm -r src config link dangling run.sh",
    "git reset -q --hard; git clean -qfdx",
    "git reset -q --hard HEAD~1",
    "git add -A",
    "git checkout -qf side",
    "git checkout -qf --detach HEAD~1",
    "git commit -qa --amend -m Rewritten",
    "git branch -f side main",
    "git stash drop -q 'stash@{1}'",
    "chmod 644 config/.env run.sh; chmod 755 notes.txt",
    "rm link notes.txt; echo text >link; ln -s README.md notes.txt",
    "rm notes.txt; mkdir -p notes.txt/deep; echo x >notes.txt/deep/file",
    "rm -r src; echo file >src",
    "mv src moved; ln -s moved src",
    "rm .git/index",
    f"git branch -qD side; git stash clear; git reset -q --hard HEAD~1; git clean -qfdx; {COLLECT}",
    f"{COLLECT}; git branch -qD side; git reset -q --hard; {COLLECT}",
]
CLASH = """
git switch -qc clash; echo theirs >README.md; git commit -qam Theirs
git switch -q main; echo ours >README.md; git commit -qam Ours
"""


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_undo_brings_everything_back_and_can_be_undone(box, accident):
    sh(box, A_DAYS_WORK)
    before = everything(box)
    snap(box)
    sh(box, accident)
    after = everything(box)
    assert not go_back(box).failures
    assert everything(box) == before
    box.git("fsck", "--no-dangling")
    go_back(box)
    assert everything(box) == after


def test_a_renamed_branch_comes_back_beside_its_new_name(box):
    snap(box)
    box.git("branch", "-m", "trunk")
    go_back(box)
    assert box.git("branch") == "* main\n  trunk"


def test_undo_passes_over_snapshots_that_are_the_same_as_now(box):
    box.write("notes.txt", "mine")
    snap(box, "rm notes.txt")
    sh(box, "rm notes.txt")
    snap(box, "make test")
    assert go_back(box).differences[0].snapshot["reason"] == "rm notes.txt"
    assert box.read("notes.txt") == "mine"


def test_commits_branches_and_stashes_made_since_stay(box):
    sh(box, "echo old >>README.md; git stash push -qm old; echo mine >notes.txt")
    snap(box)
    sh(box, "rm notes.txt; git commit -q --allow-empty -m Later; git branch new; git stash clear")
    sh(box, "echo new >>README.md; git stash push -qm new")
    undone = go_back(box)
    assert undone.differences[0].left_alone == ["main keeps its newer commits."]
    assert box.git("log", "--format=%s", "main", "new") == "Later\nStart"
    assert box.git("stash", "list", "--format=%gs") == "On main: new\nOn main: old"
    assert box.read("notes.txt") == "mine\n"


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("resolution", ["true", "echo both >README.md; git add README.md"])
def test_an_aborted_operation_can_be_taken_up_again(box, verb, resolution):
    sh(box, f"{CLASH}\ngit {verb} clash || true; {resolution}")
    before = everything(box)
    snap(box)
    sh(box, f"git {verb} --abort")
    go_back(box)
    assert everything(box) == before
    sh(box, f"echo done >README.md; git add README.md; GIT_EDITOR=true git {verb} --continue")
    assert box.git("show", "main:README.md") == "done"


def test_a_merge_that_was_committed_since_is_not_reopened(box):
    sh(box, f"{CLASH}\ngit merge clash || true")
    snap(box)
    sh(box, "echo both >README.md; git commit -qam Merged")
    go_back(box)
    assert not (box.root / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize("options", ["", "--object-format=sha256"])
def test_a_repository_with_no_commit(box, options):
    sh(box, f"rm -rf .git; git init -q {options}")
    snap(box)
    sh(box, "git add README.md; echo more >>README.md")
    staged = everything(box)
    go_back(box)
    assert (box.git("status", "-s"), box.read("README.md")) == ("?? README.md", "An app.\n")
    go_back(box)
    assert everything(box) == staged


@pytest.mark.parametrize(
    "setup",
    [
        "git config core.autocrlf true",
        "git config core.autocrlf input",
        "echo '* text=auto eol=crlf ident' >.gitattributes",
        "git config filter.f.clean 'tr a-z A-Z'; echo '*.txt filter=f' >.gitattributes",
        "git config filter.lfs.clean 'wc -c'; git config filter.lfs.smudge false\n"
        "git config filter.lfs.required true; echo '*.txt filter=lfs' >.git/info/attributes",
        "git config core.splitIndex true; git config core.fileMode false",
    ],
)
def test_bytes_come_back_exactly_whatever_git_would_convert(box, setup):
    sh(box, setup)
    box.write("clean.txt", b"one\r\ntwo\n$Id: x $\n")
    box.commit()
    box.write("new.txt", b"three\nfour\r\n")
    before = files_in(box.root)
    snap(box)
    sh(box, "rm clean.txt new.txt")
    go_back(box)
    assert files_in(box.root) == before


def test_odd_file_names(box):
    names = [
        "-rf",
        "a b",
        "new\nline",
        "tab\t",
        '"quoted"',
        "*",
        ":(glob)x",
        "é",
        "back\\",
        "git~1",
    ]
    for name in names:
        box.write(f"odd/{name}", name)
        box.write(name, name)
    before = files_in(box.root)
    snap(box)
    box.git("clean", "-qfd")
    go_back(box)
    assert files_in(box.root) == before


def test_the_runs_own_files_are_not_rewound(box):
    run_files = ["state.json", "bus.json", "events.jsonl", "DECISIONS.md", "runs/1/out.md"]
    for name in ["PLAN.md", "ALLOW_GIT", *run_files]:
        box.write(f"api/.leopold/{name}", "old")
    snap(box)
    sh(box, "rm api/.leopold/PLAN.md api/.leopold/ALLOW_GIT")
    later = [*run_files, "STOP", "LOCKED", "worktrees/1/README.md"]
    for name in later:
        box.write(f"api/.leopold/{name}", "new")
    go_back(box)
    found = {name: data for name, (_, data) in files_in(box.root / "api/.leopold").items()}
    assert found == {"PLAN.md": b"old"} | dict.fromkeys(later, b"new")


def test_an_ignored_plan_is_saved_too(box):
    box.write(".git/info/exclude", ".leopold/\n")
    box.plan("- [ ] Work\n")
    snap(box)
    box.git("clean", "-qfdx")
    go_back(box)
    assert box.read(".leopold/PLAN.md") == "- [ ] Work\n"


def test_what_a_snapshot_left_out_is_not_removed(box):
    sh(box, "echo build/ >.gitignore; mkdir build; echo x >build/out; git init -q nested")
    box.write("nested/file", "x")
    box.write("large", bytes(LARGEST_FILE + 1))
    snap(box)
    sh(box, "rm -rf .gitignore nested/.git; echo small >large")
    go_back(box)
    assert set(files_in(box.root)) == {
        ".gitignore",
        "README.md",
        "build/out",
        "large",
        "nested/file",
    }


def test_a_file_too_large_for_snapshots_is_saved_before_undo_overwrites_it(box):
    snap(box)
    box.write("README.md", bytes(LARGEST_FILE + 1))
    go_back(box)
    assert box.read("README.md") == "An app.\n"
    go_back(box)
    assert (box.root / "README.md").stat().st_size == LARGEST_FILE + 1


def test_an_unsaved_folder_in_the_way_is_reported_and_kept(box):
    sh(box, "echo build/ >.gitignore; echo script >build; echo mine >notes.txt")
    snap(box)
    sh(box, "rm build notes.txt; mkdir build; echo x >build/out")
    assert go_back(box).failures == ["Something that no snapshot holds is in the way of build."]
    assert (box.read("build/out"), box.read("notes.txt")) == ("x\n", "mine\n")


def test_a_held_index_lock_stops_only_an_undo_that_needs_the_index(box):
    sh(box, "echo mine >notes.txt; touch .git/index.lock")
    snap(box)
    sh(box, "rm notes.txt")
    go_back(box)
    assert box.read("notes.txt") == "mine\n"
    sh(box, "rm .git/index.lock; git rm -q README.md; touch .git/index.lock")
    with pytest.raises(LeopoldError, match="nothing was changed"):
        go_back(box)
    assert (box.root / ".git/index.lock").exists()
    assert not (box.root / "README.md").exists()


def test_a_private_folder_comes_back_private(box):
    sh(box, "chmod 755 .git; mkdir -p keys/old; echo key >keys/old/id; chmod 700 keys")
    snap(box)
    sh(box, "rm -r keys")
    go_back(box)
    assert (box.root / "keys").stat().st_mode & 0o777 == 0o700


def test_a_damaged_index_comes_back(box):
    sh(box, "echo '*.o' >.gitignore; git add .gitignore")
    before = box.git("status", "-s")
    snap(box)
    sh(box, "rm .git/index; echo junk >.git/index; mkdir d; touch d/a.o")
    assert not go_back(box).failures
    assert box.git("status", "-s") == before


def test_undo_does_not_remove_what_it_holds_only_a_damaged_copy_of(box):
    snap(box)
    sh(box, "seq 5000 >notes.txt")
    snap(box)
    blob, before = box.git("hash-object", "notes.txt"), files_in(box.root)
    sh(box, f"cd .git/leopold/*/objects/{blob[:2]}; head -c 60 {blob[2:]} >x; mv -f x {blob[2:]}")
    go_back(box, 1)
    go_back(box)
    assert files_in(box.root) == before


def test_what_a_script_takes_from_inner_repositories_comes_back(box):
    sh(
        box,
        """git init -q ../lib; cd ../lib; echo code >lib.c; git add .; git commit -qm L; cd -
        git clone -q ../lib vendor/nested; cd vendor/nested
        git -c protocol.file.allow=always submodule -q add "$OLDPWD/../lib" sub
        echo mine >>sub/lib.c; echo mine >notes; chmod 600 notes; touch lib.c
        git config filter.x.clean 'touch ran; cat'; echo '* filter=x' >.git/info/attributes""",
    )
    before = files_in(box.root)
    snap(box)
    sh(box, "rm vendor/nested/notes; git -C vendor/nested/sub checkout -q .")
    sh(box, "git init -q later; touch later/new")
    assert not go_back(box).failures
    (box.root / "later/new").unlink()
    assert files_in(box.root) == before
    assert not (box.root / "vendor/nested/ran").exists()


def test_each_worktree_has_its_own_snapshots(box):
    sh(box, "git worktree add -qb other ../other; echo theirs >../other/notes.txt")
    snap(box, cwd="../other")
    sh(box, "rm ../other/notes.txt; echo mine >notes.txt")
    with pytest.raises(LeopoldError, match="Nothing to undo"):
        preview_undo(str(box.root), None)
    sh(box, "git commit -q --amend -m Reworded")
    go_back(box, cwd="../other")
    assert (box.read("../other/notes.txt"), box.read("notes.txt")) == ("theirs\n", "mine\n")
    assert box.git("log", "--format=%s") == "Reworded"


def test_the_snapshots_of_a_removed_worktree_open_once_it_is_added_again(box):
    sh(box, "git worktree add -qb other ../other; echo theirs >../other/notes.txt")
    snap(box, cwd="../other")
    sh(box, "git worktree remove -f ../other; git worktree add -q ../other other")
    go_back(box, cwd="../other")
    assert box.read("../other/notes.txt") == "theirs\n"


def test_a_moved_repository_keeps_its_snapshots(box):
    snap(box)
    sh(box, "rm README.md")
    moved = Box(box.root.rename(box.home / "moved: here"), box.env)
    go_back(moved)
    assert moved.read("README.md") == "An app.\n"


PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)
ENTRIES = st.tuples(st.sampled_from([0o600, 0o644, 0o755]), st.binary(max_size=3)) | PATHS
TREES = st.dictionaries(PATHS, ENTRIES, max_size=4).filter(
    lambda tree: not any(other.startswith(f"{path}/") for path in tree for other in tree)
)


def _lay_out(box, tree):
    sh(box, "rm -rf a b")
    for name, entry in tree.items():
        (box.root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(entry, str):
            os.symlink(entry, box.root / name)
        else:
            box.write(name, entry[1]).chmod(entry[0])
    return files_in(box.root)


@settings(max_examples=12)
@given(first=TREES, second=TREES)
def test_any_tree_comes_back_from_any_other(box, first, second):
    before = _lay_out(box, first)
    snap(box)
    after = _lay_out(box, second)
    if before != after:
        assert not go_back(box).failures
        assert files_in(box.root) == before
        go_back(box)
        assert files_in(box.root) == after
