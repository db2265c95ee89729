import fcntl
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from leopold_hooks.git.run import GitError, GitTimeoutError
from leopold_hooks.git.snapshot import cache, files, paths, take
from leopold_hooks.git.snapshot.missed import missed_snapshots
from leopold_hooks.git.snapshot.store import Store
from leopold_hooks.git.snapshot.undo import list_snapshots
from leopold_hooks.git.snapshot.versions import saved_versions
from leopold_hooks.lock import turn_on
from tests.support.layers import everything, files_in, go_back, project_in, sh, snap

STORE = ".git/leopold/snapshots-v1"


def reasons(box):
    return [listed.snapshot["reason"] for listed in list_snapshots(str(box.root))]


def saved_files(box):
    with Store(str(box.root)) as store:
        tree = next(store.records())["files"]["tree"]
        return store.git("ls-tree", "-r", "--name-only", tree).split()


def test_a_snapshot_leaves_no_trace_in_the_repository(box):
    sh(box, "echo secret >.env; echo edit >>README.md")
    survey = "git for-each-ref; git reflog --all; git count-objects; git fsck; cksum .git/index"
    before = everything(box), sh(box, survey).stdout
    snap(box)
    assert (everything(box), sh(box, survey).stdout) == before
    assert (box.root / STORE).stat().st_mode & 0o077 == 0


def test_a_password_in_the_command_is_not_stored(box):
    take.take_snapshot(str(box.root), "psql postgres://app:hunter2@db/app")
    assert reasons(box) == ["psql postgres://app:***@db/app"]


def test_single_ignored_files_are_saved_but_no_ignored_folder_or_large_file(box):
    box.write(".gitignore", ".env\nbuild/\n")
    for name in (".env", "config/.env", "build/out", "build/tracked"):
        box.write(name, "x")
    box.git("add", "-f", "build/tracked")
    box.write("fits", bytes(files.LARGEST_FILE))
    box.write("too-large", bytes(files.LARGEST_FILE + 1))
    os.mkfifo(box.root / "pipe")
    snap(box, cwd="config")
    expected = [".env", ".gitignore", "README.md", "build/tracked", "config/.env", "fits"]
    assert saved_files(box) == expected


def test_of_too_many_ignored_files_the_hidden_and_shallow_ones_are_saved(box, monkeypatch):
    monkeypatch.setattr(paths, "MOST_IGNORED_FILES", 2)
    box.write(".git/info/exclude", "*.o\n.env\nlocal.cfg\n")
    for name in ("a/1.o", "a/2.o", "z/z/.env", "local.cfg"):
        box.write(name, "x")
    snap(box)
    assert saved_files(box) == ["README.md", "local.cfg", "z/z/.env"]


def test_an_unchanged_state_is_saved_once_under_the_latest_command(box):
    snap(box, "make test")
    snap(box, "rm README.md")
    assert reasons(box) == ["rm README.md"]


def test_an_edit_of_the_same_size_in_the_same_second_is_seen(box):
    for content in "abc":
        box.write("file", content)
        snap(box)
    go_back(box, 2)
    assert box.read("file") == "b"


def test_many_hooks_at_once(box):
    def work(number):
        box.write(f"file{number}", "x")
        snap(box)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert saved_files(box) == ["README.md", *(f"file{number}" for number in range(6))]


def test_a_snapshot_gives_up_at_the_time_limit(box):
    snap(box)
    stuck = os.open(box.root / STORE, os.O_RDONLY)
    fcntl.flock(stuck, fcntl.LOCK_EX)
    with pytest.raises(GitTimeoutError):
        snap(box, time_limit=0.01)
    os.close(stuck)


def test_outside_a_repository_it_fails(box):
    with pytest.raises(GitError, match="not a git repository"):
        snap(box, cwd="..")


@pytest.mark.parametrize(
    "damage",
    ["touch cache/index.lock", "echo junk >cache/index", "rm -r cache", "echo '{' >records/1.json"],
)
def test_what_a_crash_leaves_behind_does_no_harm(box, damage):
    snap(box)
    sh(box, damage, cwd=STORE)
    box.write("notes.txt", "mine")
    snap(box)
    sh(box, "rm notes.txt")
    go_back(box)
    assert box.read("notes.txt") == "mine"


def test_a_large_tree_is_read_in_batches(box, monkeypatch):
    monkeypatch.setattr(files, "_BATCH_BYTES", 4)
    for name in "abc":
        box.write(name, name * 3)
    snap(box)
    assert saved_files(box) == ["README.md", "a", "b", "c"]


def test_modes_are_followed_from_one_snapshot_to_the_next(box, monkeypatch):
    sh(box, "touch kept changed; chmod 600 kept")
    snap(box)
    sh(box, "chmod 640 changed")  # within the second in which git last looked
    monkeypatch.setattr(cache, "CLOCK_TICK", -60)
    snap(box)
    sh(box, "echo more >>README.md")
    before = files_in(box.root)
    snap(box)
    sh(box, "rm kept changed README.md")
    go_back(box)
    assert files_in(box.root) == before


@pytest.mark.parametrize(
    "setup",
    [
        "git config filter.f.clean 'tr a-z A-Z'; echo 'text filter=f' >.gitattributes; git add -A",
        "git config core.autocrlf true; git add -A",
        "git add -A; git update-index --assume-unchanged text; echo hidden >text",
        "git add -A; git update-index --skip-worktree text; echo hidden >text",
        "git add -N text",
        "git add -A; git update-index --split-index",
        "git clone -q . module; git add -A",
    ],
)
def test_a_large_tree_starts_from_gits_index_only_where_that_is_exact(box, monkeypatch, setup):
    monkeypatch.setattr(cache, "_LARGE_INDEX", 0)
    os.utime(box.write("text", "one\r\ntwo\r\n"), (1, 1))  # so that git trusts its index
    sh(box, setup)
    before = files_in(box.root)
    snap(box)
    assert "module" not in saved_files(box)
    sh(box, "rm text README.md")
    go_back(box)
    assert files_in(box.root) == before


@pytest.mark.parametrize("setting", ["on", "off"])
def test_the_lock_takes_one_unless_snapshots_are_off(box, setting):
    box.settings(f"snapshots: {setting}")
    turn_on(project_in(box))
    assert reasons(box) == (["the lock went on"] if setting == "on" else [])


def test_a_slow_snapshot_saves_what_is_named_and_each_gets_further(box, monkeypatch):
    monkeypatch.setattr(files, "_BATCH_FILES", 3)
    monkeypatch.setattr(take, "_PATIENCE", 1e12)
    names = [f"modules/{folder}/{name}" for folder in "abc" for name in "xyz"]
    for name in [*names, "z/z/notes.txt"]:
        box.write(name, name)
    named, counts = {str(box.root / "z/z/notes.txt"): files.LARGEST_NAMED}, []
    while missed := take.try_snapshot(str(box.root), "rm notes", named, 0, 1e-9).missed:
        assert "only part of the files" in str(missed[0])
        assert "z/z/notes.txt" in saved_files(box)
        counts.append(len(saved_files(box)))
        assert counts == sorted(set(counts))
    assert len(counts) > 1
    assert saved_files(box) == ["README.md", *names, "z/z/notes.txt"]
    sh(box, "rm -r z")
    go_back(box, 1)
    assert len(files_in(box.root)) == 11  # what it had not got to is not taken for new


def test_paths_are_saved_wherever_they_are_or_it_fails(box, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 10)
    sh(box, "echo build/ >.gitignore; git init -q sub; mkfifo pipe")
    names = ["build/out", "sub/file", "large", ".leopold/runs/1/records.jsonl"]
    for name in names:
        box.write(name, name * 9).chmod(0o600)
    before = files_in(box.root)
    wanted = [str(box.root / name) for name in (*names, "absent")]
    assert take.take_snapshot(str(box.root), "set aside", paths=wanted, item=4) == 1
    box.run("rm", *names)
    assert "item 4  before: set aside" in box.leopold("undo", "--yes").stdout
    assert files_in(box.root).items() >= before.items()
    assert list(saved_versions(str(box.root), "sub/file")) == [(b"sub/file" * 9, 0o600)]
    for name in ("pipe", ".git/config", box.home / ".gitconfig"):
        with pytest.raises(GitError):
            take.take_snapshot(str(box.root), "write", paths=[str(box.root / name)])


def test_a_folder_that_git_comes_to_ignore_is_let_go(box):
    box.write("modules/a/x", "x")
    snap(box)
    box.write(".gitignore", "modules\n")
    snap(box)
    assert saved_files(box) == [".gitignore", "README.md"]
    box.git("add", "-f", "modules/a/x")
    snap(box)
    assert "modules/a/x" in saved_files(box)


@pytest.mark.parametrize(
    ("damage", "is_set_aside"),
    [
        ("echo junk >HEAD; echo junk >config; rm objects/info/alternates", False),
        ("rm -r objects", True),
        ("for file in objects/??/*; do chmod u+w $file; : >$file; done", True),
        ("rm -r records; touch records", True),
        ("cd ..; rm -r snapshots-v1; touch snapshots-v1", True),
    ],
)
def test_a_damaged_store_is_mended_or_set_aside(box, damage, is_set_aside):
    box.write("notes.txt", "mine")
    snap(box)
    sh(box, damage, cwd=STORE)
    snap(box, "rm notes.txt")
    sh(box, "rm notes.txt")
    go_back(box)
    assert box.read("notes.txt") == "mine"
    told = [missed.reason for missed in missed_snapshots(str(box.root))]
    assert told == [
        f"the store was damaged, so it is set aside as {folder}"
        for folder in (box.root / STORE).parent.glob("*.damaged-*")
    ]
    assert bool(told) == is_set_aside


@pytest.mark.parametrize("lines", [5000, 200_000])
def test_a_named_file_is_read_back_from_the_store(box, lines):
    sh(box, f"seq {lines} >notes.txt")
    before, blob = box.read("notes.txt"), box.git("hash-object", "notes.txt")
    snap(box)
    for path in [*box.root.glob(f"{STORE}/pieces/*"), *box.root.glob(f"{STORE}/*/??/{blob[2:]}")]:
        path.chmod(0o600)
        path.write_bytes(path.read_bytes()[:60])
    take.take_snapshot(str(box.root), "rm notes.txt", paths=[f"{box.root}/notes.txt"])
    sh(box, "rm notes.txt")
    go_back(box)
    assert box.read("notes.txt") == before


def test_a_snapshot_outlives_gc_with_thousands_of_loose_objects(box):
    blobs = "".join(f"blob\ndata {len(str(n))}\n{n}\n" for n in range(7500))
    box.git("-c", "fastimport.unpackLimit=9999", "fast-import", "--quiet", stdin=blobs)
    sh(box, "mkdir d; for n in $(seq 100); do printf $n >d/$n; done; git add d")
    before = everything(box)
    snap(box)
    sh(box, "git reset -q --hard; git gc -q --prune=now")
    assert not go_back(box).failures
    assert everything(box) == before


def test_taking_a_snapshot_loads_no_slow_module(box):
    script = (
        "import json, sys; before = set(sys.modules)\n"
        "from leopold_hooks.git.snapshot.take import take_snapshot\n"
        "take_snapshot('.', 'rm x', 60)\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = set(box.run(sys.executable, "-c", script).stdout.split())
    foreign = {name for name in loaded if not name.startswith("leopold_hooks")}
    assert foreign <= {"__future__", "fcntl", "select"}
