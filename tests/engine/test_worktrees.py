"""Nothing goes with a worktree, and no repository is staged in the place of its work."""

import pytest

from tests.support.agents import report
from tests.support.clients import run_with
from tests.support.model import Call, Shell, Text
from tests.support.runs import staged, ticks
from tests.support.scripted import Night, turn


@pytest.fixture
def box(box):
    box.settings("review: off\nmax_failures: 1")
    box.plan("- [ ] Build\n")
    box.commit()
    return box


def night(box, work, *replies, parallel=2):
    made = Night(box, {1: [turn(replies[0] if replies else None, shell=work), *replies[1:]]})
    made.run(parallel=parallel)
    return made


def kept(box):
    folders = (box.root / ".leopold/runs/plan/kept").glob("*.files")
    return {
        str(path.relative_to(folder)): path.read_text()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file()
    }


def worktrees(box):
    return sorted((box.root / ".leopold/worktrees").iterdir())


def add_submodule(box):
    box.run("sh", "-ec", "git init -q ../s; cd ../s; echo 1 > lib.c; git add .; git commit -qm s")
    box.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../s", "sub")
    box.commit()


def test_files_outside_a_sparse_cone_land(box):
    box.write("out/a", "1\n")
    box.write("out/b", "1\n")
    box.commit()
    box.git("sparse-checkout", "set", "in", ".leopold")
    night(box, "mkdir new out; echo new > new/x; echo 2 > out/a")
    assert (staged(box), box.read("new/x"), box.read("out/a")) == (
        ["new/x", "out/a"],
        "new\n",
        "2\n",
    )
    assert worktrees(box) == []


def test_modes_and_line_ends_survive_a_worktree(box):
    box.write("key", "secret\n").chmod(0o600)
    box.commit()
    box.git("config", "core.autocrlf", "true")
    night(box, "mv key moved; printf 'More.\\r\\n' >> README.md")
    assert (box.root / "moved").stat().st_mode & 0o777 == 0o600
    assert (box.root / "README.md").read_bytes() == b"An app.\nMore.\n"


def test_a_worktree_has_the_submodules_and_edits_in_them_land(box):
    add_submodule(box)
    box.git("config", "submodule.recurse", "true")
    box.write("sub/lib.c", "mine\n1\n")
    night(box, "grep mine sub/lib.c; git submodule update --init; echo item >> sub/lib.c")
    assert (ticks(box), box.read("sub/lib.c"), kept(box)) == ("x", "mine\n1\nitem\n", {})
    assert box.git("status", "--short", cwd="sub") == " M lib.c"
    assert box.events("worktree_refused") == []


def test_a_failed_items_edits_in_a_submodule_are_kept(box):
    add_submodule(box)
    night(box, "echo item >> sub/lib.c", report("blocked"))
    assert (box.read("sub/lib.c"), kept(box)) == ("1\n", {"sub/lib.c": "1\nitem\n"})


@pytest.mark.parametrize(
    ("work", "name"),
    [
        ("cd sub; echo item > x; git add x; git commit -qm x", "sub"),
        ("git -c protocol.file.allow=always submodule -q add ~/s lib; echo item > lib/x", "lib"),
    ],
)
def test_a_worktree_stays_with_what_cannot_land_and_the_next_try_is_in_the_main_tree(
    box, work, name
):
    add_submodule(box)
    run = night(box, work, report(), turn(files={"made": ""}))
    assert (ticks(box), staged(box)) == ("-", [])
    assert f"cannot leave its worktree: {name}" in run.said
    [stayed] = worktrees(box)
    assert (stayed / name / "x").read_text() == "item\n"
    assert str(stayed) in box.git("worktree", "list")

    run.run(parallel=2)
    assert (ticks(box), worktrees(box), len(box.events("worktree_created"))) == ("x", [stayed], 1)


def test_a_fixture_repository_lands_unstaged_or_is_kept_if_its_place_is_taken(box):
    box.git("init", "-q", "tests/theirs")
    box.write("tests/theirs/x", "mine\n")
    make = "git init -q $r; echo item > $r/x; git -C $r add x; git -C $r commit -qm x"
    night(box, f"for r in tests/new tests/theirs; do {make}; done; touch made; git add -A")
    assert (ticks(box), staged(box), worktrees(box)) == ("x", ["made"], [])
    assert box.git("-C", "tests/new", "show", "HEAD:x") == "item"
    [aside] = box.root.glob(".leopold/runs/*/kept/*/tests/theirs/x")
    assert (box.read("tests/theirs/x"), aside.read_text()) == ("mine\n", "item\n")


def test_ignored_files_are_kept_and_never_written_over_the_persons(box):
    box.write(".gitignore", ".env\ndata/\nnode_modules/\n")
    box.commit()
    box.write(".env", "real\n")
    folders = "mkdir data node_modules; echo 1 | tee data/a node_modules/b"
    run = night(box, f"echo item > .env; git add -f .env; {folders}")
    assert (ticks(box), staged(box), box.read(".env")) == ("x", [], "real\n")
    assert kept(box) == {".env": "item\n", "data/a": "1\n"}
    assert ": .env, data/a" in run.said


def test_an_edit_that_git_is_told_not_to_see_is_not_written_over(box):
    box.git("update-index", "--skip-worktree", "README.md")
    box.write("README.md", "mine\n")
    run = night(box, "echo item > README.md")
    assert (ticks(box), box.read("README.md")) == ("-", "mine\n")
    assert "cannot leave its worktree: README.md" in run.said


def test_a_file_that_an_item_stops_tracking_stays_on_disk(box):
    night(box, "git rm -q --cached README.md; echo README.md > .gitignore")
    assert (staged(box), box.read("README.md")) == ([".gitignore", "README.md"], "An app.\n")


def test_a_new_file_lands_with_its_mode(box):
    night(box, "umask 077; echo secret > key")
    assert (box.root / "key").stat().st_mode & 0o777 == 0o600


def test_with_git_crypt_items_take_turns_in_the_main_tree(box):
    box.run("git-crypt", "init")
    box.write(".gitattributes", "secret filter=git-crypt diff=git-crypt\n")
    box.write("secret", "one\n")
    box.commit()
    run = night(box, "echo two >> secret")
    assert (ticks(box), staged(box), box.read("secret")) == ("x", ["secret"], "one\ntwo\n")
    assert "No worktree can be made here" in run.said
    assert (worktrees(box), box.git("worktree", "list").count("\n")) == ([], 0)


def test_a_project_that_moved_after_a_crash_keeps_its_worktrees_files(box):
    def crash(request):
        (request.cwd / "half").write_text("item\n")
        raise OSError

    Night(box, {1: [crash]}).run(parallel=2)
    box.root = box.root.rename(box.home / "moved")
    Night(box).run(parallel=2)
    assert (ticks(box), kept(box)) == ("x", {"half": "item\n"})


SUBAGENT = "git worktree add -q -b sub .claude/worktrees/a; echo work > .claude/worktrees/a/new.py"


@pytest.mark.parametrize("parallel", [1, 2])
@pytest.mark.parametrize(
    "more",
    ["git add -A", "echo .claude/ > .gitignore; cd .claude/*/a; git add -A; git commit -qm work"],
)
def test_work_that_stays_in_a_subagents_worktree_is_not_done(box, parallel, more):
    run = night(box, f"{SUBAGENT}; {more}", parallel=parallel)
    assert ".claude/worktrees/a/new.py" in run.prompts(1)[1]
    assert (ticks(box), staged(box)) == ("-", [])
    assert [path.read_text() for path in box.root.rglob("new.py")] == ["work\n"]


@pytest.mark.parametrize("parallel", [1, 2])
def test_an_agent_that_is_told_brings_its_subagents_work_over(box, parallel):
    night(box, SUBAGENT, report(), turn(shell="cp .claude/*/a/new.py ."), parallel=parallel)
    assert (ticks(box), staged(box)) == ("x", ["new.py"])


@pytest.mark.clients
def test_the_work_of_claude_codes_isolated_subagent_is_asked_for_and_staged(box):
    task = {"description": "help", "prompt": "Help.", "isolation": "worktree"}
    main = [Call("Agent", task | {"run_in_background": False}), Shell("git add -A"), report()]
    main += [Shell("cp .claude/worktrees/*/new.py ."), report()]
    helper = [Shell("echo work > new.py"), Text("Helped.")]
    run_with(box, "claude", lambda c: (helper if c.prompt == "Help." else main).pop(0))
    assert (ticks(box), staged(box)) == ("x", ["new.py"])
    assert "/new.py" in box.events("reminder")[0]["reason"]


def test_the_next_run_still_misses_a_subagents_work(box):
    run = night(box, SUBAGENT, parallel=1)
    run.run()
    assert ticks(box) == "-"
    box.git("worktree", "remove", "--force", ".claude/worktrees/a")
    run.run()
    assert ticks(box) == "x"


def test_a_nested_repository_is_named_and_a_submodule_is_staged(box):
    box.run("sh", "-ec", "git init -q ../s; git -C ../s commit -qm s --allow-empty")
    adding = "git -c protocol.file.allow=always submodule -q add ../s sub"
    box.plan(f"- [ ] @tool git clone -q ../s lib; {adding}; git add -A -- ':!.leopold'\n")
    assert "stay unstaged: lib" in box.leopold("run").stdout
    assert staged(box) == [".gitmodules", "sub"]
