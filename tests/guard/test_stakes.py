"""A line that deletes work passes only if a snapshot then holds it."""

import pytest

from leopold_hooks.git.snapshot import files
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.guard import finding
from leopold_hooks.guard.enforce import enforce_call, enforce_command
from leopold_hooks.guard.judge import judge_command
from leopold_hooks.harness.payloads import ToolCall
from tests.support.layers import files_in, go_back, sh, snap

LIBRARY = """
git init -q ../lib; echo code >../lib/lib.c; git -C ../lib add .; git -C ../lib commit -qm Library
git config --global protocol.file.allow always
"""
PUSHED = "git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q"


def test_nested_repositories_and_submodules(box, rule):
    sh(box, f"{LIBRARY} git submodule -q add ../lib deps/sub; git commit -qm Sub")
    sh(box, "git clone -q ../lib vendor/clone; git -C vendor/clone tag v1")
    sh(box, "echo ignored/ >>.git/info/exclude; git clone -q ../lib ignored/clone")
    folders = ("deps/sub", "vendor/clone", "ignored/clone")
    removals = ["rm -rf deps/sub", "rm -rf deps", "rm -r vendor", "rm -rf v*/*", "rm -rf ignored"]
    history = ["rm -rf .git/modules/deps", "rm -rf vendor/clone/.git", *removals[2:]]
    assert not any(map(rule, removals + history))
    assert rule("rm -rf .git/modules") == "discard"

    for folder in folders:
        box.write(f"{folder}/new.c", "work")
    box.settings("discard: snapshot\n")
    assert set(map(rule, removals)) == {"discard"}
    assert rule("rm vendor/clone/new.c") == rule("rm -rf vendor/clone/.git") == ""

    for folder in folders:
        sh(box, "git add -A; git commit -qm Unpushed", cwd=folder)
    assert set(map(rule, history)) == {"discard"}
    assert rule("rm -rf deps/sub") == ""  # its commits stay in .git/modules
    sh(box, "rm -rf deps/sub")
    assert rule("rm -rf .git/modules/deps/sub") == "discard"


def test_find_is_judged_by_what_it_finds(box, rule):
    sh(box, f"{PUSHED}; mkdir src; echo mine >src/notes.json; echo x >src/a.pyc")
    snap(box)
    before = files_in(box.root)
    refused = [
        "find . -type f -delete",
        "find . -name '*.json' -delete",
        "find -type f -exec rm {} +",
        "find .g* s* -type f -delete",
        "find . -type f -print0 | xargs -0 rm -f",
        "find . ! -type d | xargs rm",
        "rm $(find . -type f -size -99M)",
        "rm src/notes.json; rm -rf .git/leopold",
        "find . -type f -exec unlink {} ';'",
        "find . -type f -exec shred -u {} +",
        """find . -type f -exec sh -c 'rm "$1"' _ {} ';'""",
        """find . -type f -exec bash -c 'for f; do rm -f "$f"; done' _ {} +""",
        "find . -type f -exec sh -c 'rm {}' ';'",
        "find . -type f -printf %p -fprint log -fls log -fprintf log %p -delete",
    ]
    passing = [
        "find . -type f -not -path './.git/*' -not -path './.leopold/*' -delete",
        "find . -path ./.git -prune -o -name '*.json' -print | xargs rm",
        "find src -type f -delete",
        """find src -type f -exec sh -c 'rm "$1"' _ {} ';'""",
        """find . -type f -exec sh -c 'rm -f "$1.bak"' _ {} ';'""",
        "find . -name '*.pyc' -delete",
        "find . -type d -empty -delete",
        "find . -type f; rm -f $OTHER",
        "find . -type f -exec touch made {} + -delete",
    ]
    assert {line: rule(line) for line in refused + passing} == (
        dict.fromkeys(refused, "discard") | dict.fromkeys(passing, "")
    )
    assert files_in(box.root) == before


def test_asking_find_changes_nothing(box, rule, monkeypatch):
    box.write("bin/find", "#!/bin/sh\ntouch ran").chmod(0o755)
    box.write("-delete", "")
    monkeypatch.setenv("PATH", f"{box.root}/bin", prepend=":")
    before = files_in(box.root)
    for line in ("find bin ?delete -name x | xargs rm", "find bin -fprint out -ok rm {} ';'"):
        assert rule(line) == ""
    assert files_in(box.root) == before


def test_asking_find_is_bounded_by_names_and_a_hang_is_a_refusal(box, project, rule, monkeypatch):
    sh(box, "mkdir d; touch d/1 d/2 d/3")
    monkeypatch.setattr(finding, "_MOST_NAMES", 5)
    assert len(judge_command("find d -type f -delete", project.root, project).stakes.deleted) == 2
    box.write("bin/find", "#!/bin/sh\nexec sleep 60").chmod(0o755)
    monkeypatch.setattr(finding.shutil, "which", lambda *_, **__: f"{box.root}/bin/find")
    monkeypatch.setattr(finding, "_PATIENCE", 0)
    assert rule("find d -type f -delete") == "limit"


def test_what_a_stash_gives_back_is_work_again(box, rule):
    sh(box, "echo a >other; git add -A; git commit -qm Other; echo mine >>README.md; git stash -q")
    refused = [
        "git stash pop; git reset --hard",
        "git stash pop && git checkout -- README.md",
        "git stash branch topic; git reset --hard",
        "git stash apply; git stash drop; git restore .",
        "git stash apply; git reset --hard; git stash drop",
    ]
    passing = [
        "git stash apply; git reset --hard",
        "git stash apply && git stash drop",
        "git stash pop; git checkout -- other",
        "git stash pop; git stash; git reset --hard",
    ]
    assert {line: rule(line) for line in refused + passing} == (
        dict.fromkeys(refused, "discard") | dict.fromkeys(passing, "")
    )


def test_a_command_after_or_cannot_count_on_the_one_before(box, rule):
    box.write("README.md", "mine")
    assert rule("git stash || git reset --hard") == "discard"
    assert rule("git stash -u || false || { echo no; git checkout .; }") == "discard"
    assert rule("cp README.md /tmp/copy || git restore README.md") == "discard"
    assert rule("git stash || true; git reset --hard") == ""
    assert rule("git stash && make || git reset --hard") == ""


def test_a_branch_cannot_count_on_the_condition_that_failed(box, rule):
    box.write("README.md", "mine")
    assert rule("if ! git stash; then git reset --hard; fi") == "discard"
    assert rule("if git stash; then echo kept; else git reset --hard; fi") == "discard"
    assert rule("if git stash; then :; elif true; then git reset --hard; fi") == "discard"
    assert rule("if git stash; then git reset --hard; fi") == ""
    assert rule("if ! git stash; then exit 1; else git reset --hard; fi") == ""
    assert rule("if ! git diff --quiet && git stash; then git reset --hard; fi") == ""


def test_mirroring_onto_the_project_takes_its_history_too(box, rule):
    sh(box, "mkdir -p ../new out; echo a >../new/README.md; echo b >out/old")
    for line in ("rsync -a --delete ../new/ .", "rsync -a --del web:/srv/app/ ./"):
        assert rule(line) == "discard", line
    passing = [
        "rsync -a ../new/ .",
        "rsync -an --delete ../new/ .",
        "rsync -a --delete ../new .",
        "rsync -a --delete ../new/* .",
        "rsync -a --delete ../new/ out/",
        "rsync -a --delete --exclude=.git/ ../new/ .",
        "rsync -a --delete --exclude '.*' ../new/ .",
    ]
    assert [line for line in passing if rule(line)] == []


def test_a_run_keeps_what_is_staged_from_being_stashed(box, project, rule):
    sh(box, "echo earlier >done.txt; git add done.txt; echo mine >>README.md")
    box.write(".leopold/state.json", '{"active": true}')
    assert rule("git stash") == ""
    assert "git stash push" in judge_command("git reset --hard", project.root, project).refusal

    box.write(".leopold/state.json", '{"active": true, "owner": {"engine": "driver"}}')
    box.settings("discard: snapshot\n")
    for line in ("git stash", "git stash push -- .", "git stash -S", "git reset; git stash -k"):
        assert "earlier items: done.txt" in judge_command(line, project.root, project).refusal
    for line in ("git stash -k", "git stash -ku", "git stash push README.md", "git stash list"):
        assert rule(line) == ""
    box.settings("")
    assert "stash" not in judge_command("git reset --hard", project.root, project).refusal


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 100)
    monkeypatch.setattr(files, "LARGEST_NAMED", 1000)


@pytest.mark.parametrize(
    "line",
    [
        "rm model.bin",
        "rm *.bin",
        "echo >model.bin",
        "rm -r data",
        "rm build/db nested/file",
        "rm -r build",
        "find data -size +200c -delete",
        "sh -c 'sh wipe.sh model.bin'",
    ],
)
def test_what_a_line_names_comes_back(box, small_limits, line):
    sh(box, "echo build/ >.gitignore; git init -q nested; echo 'rm $1' >wipe.sh")
    for name in ("model.bin", "data/set.bin", "build/db", "nested/file"):
        box.write(name, name * 50).chmod(0o640)
    before = files_in(box.root)
    assert enforce_command(line, str(box.root), None) is None
    sh(box, line)
    assert files_in(box.root) != before
    assert not go_back(box).failures
    assert files_in(box.root) == before


def test_of_a_great_many_ignored_files_some_are_saved_and_the_person_is_told(box, monkeypatch):
    monkeypatch.setattr(files, "_MOST_NAMED_GUESTS", 2)
    sh(box, "echo build/ >.gitignore; mkdir build; touch build/1 build/2 build/3")
    told = []
    assert enforce_command("rm build/*", str(box.root), None, tell=told.append) is None
    assert "only part of the files" in told[0]
    sh(box, "rm build/*")
    assert go_back(box, 1).failures == ["No snapshot holds build/3."]
    assert len(files_in(box.root / "build")) == 2


def test_work_that_is_too_large_to_save_is_not_deleted(box, project, small_limits):
    sh(box, "printf '*.log\\n*.db\\n' >.gitignore")
    box.write("committed.bin", "c" * 2000)
    box.commit()
    for name in ("data/new.bin", "local.db", "debug.log"):
        box.write(name, "x" * 2000)

    def refusal(line):
        return enforce_command(line, project.root, project) or ""

    assert "`rm -r data` would destroy work that exists nowhere else" in refusal("ls; rm -r data")
    assert "the ignored local.db" in refusal("rm local.db")
    assert refusal("rm debug.log committed.bin") == ""
    sh(box, "git init -q nested; echo small >nested/small; cp local.db nested/large")
    assert "uncommitted work in large" in refusal("rm nested/*")
    sh(box, "git worktree add -q linked; echo mine >linked/notes")
    assert refusal("rm nested/small") == refusal("rm linked/notes") == ""
    assert "work in small" in refusal("rm -r nested/small .git/leopold")
    box.settings("discard: snapshot\n")
    assert "data/new.bin" in refusal("git clean -fd")


def test_without_a_snapshot_work_stays_and_the_person_is_told(box, project, hook):
    box.write("notes.txt", "mine")
    box.write(".git/leopold", "in the way")
    assert "notes.txt. No snapshot holds it" in hook(command="rm notes.txt")
    assert (
        hook(command="rm README.md", env={"LEOPOLD_RUN": project.root, "LEOPOLD_ITEM": "3:k"}) == ""
    )
    said = "No whole snapshot before `rm README.md` (item 3)"
    assert said in hook.warning
    assert said in str(missed_snapshots(project.root)[-1])
    event = box.events("snapshot_failed")[-1]
    assert (event["index"], event["key"], event["cwd"]) == (3, "k", project.root)
    assert said in box.leopold("undo", status=1).stderr
    assert said in box.leopold("status", status=None).stdout
    assert said in box.leopold("doctor", status=1).stdout


def test_an_edit_tool_gets_a_snapshot_for_what_no_commit_holds(box):
    def write(name):
        assert enforce_call(ToolCall("Write", str(box.root), paths=(name,)), None) is None
        box.write(name, "x")

    box.write("README.md", "An app.\n")
    write("new.txt")
    write("README.md")
    assert not (box.root / ".git/leopold").exists()
    sh(box, "echo '.env\nbuild/' >.gitignore; git init -q nested; echo mine >README.md")
    for name in (".env", "build/kept", "nested/file"):
        box.write(name, "mine\n")
    names = (".env", "README.md", "build/kept", "nested/file")
    for name in names:
        write(name)
    assert "before: Write .env" in box.leopold("undo", "-y", "--", *names).stdout
    assert {box.read(name) for name in names} == {"mine\n"}


def test_the_driver_tells_of_a_missed_snapshot_at_once_and_at_the_end(box):
    box.write("harm.sh", "cd .git/leopold/snapshots-v1; rm -r records; touch records")
    box.plan("- [ ] @tool sh harm.sh\n- [ ] @tool touch b\n")
    said = box.leopold("run").stdout
    assert said.count("No whole snapshot before `touch b` (item 2): the store was damaged") == 2
