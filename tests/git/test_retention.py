import random
import time

import pytest

from leopold_hooks.git.snapshot import objects, retention, take
from leopold_hooks.git.snapshot.store import LONGEST_AGE, Store
from leopold_hooks.git.snapshot.undo import preview_undo, undo
from tests.support.layers import everything, go_back, sh, snap

STORE = ".git/leopold/snapshots-v1"
MB = 1024 * 1024


def reasons(box):
    return [record["reason"] for record in Store(str(box.root)).records()]


def holds(box, content):
    name = box.git("hash-object", "--stdin", stdin=content)
    return box.run("git", f"--git-dir={STORE}", "cat-file", "-e", name, status=None).returncode == 0


def size(box, part):
    return sum(path.stat().st_size for path in (box.root / STORE / part).rglob("*"))


def sweep(box):
    with Store(str(box.root)) as store:
        retention.sweep(store)


def bring_back(box, path):
    assert not undo(str(box.root), preview_undo(str(box.root), None, [path])).failures
    return (box.root / path).read_bytes()


def test_what_holds_least_of_its_own_goes_first(box, monkeypatch):
    monkeypatch.setattr(retention, "_NEWEST_SPARED", 1)
    box.write("notes.txt", "precious")
    box.write("app.txt", "the person's")
    steps = ["rm notes.txt", "echo a >app.txt", "printf draft >app.txt", "echo final >app.txt"]
    for step in [*steps, "touch new", "echo newest >app.txt", "make"]:
        snap(box, step)
        sh(box, step, status=None)
    dropped = []
    for most in range(60_000, 0, -4000):
        monkeypatch.setattr(retention, "MOST_BYTES", most)
        before = reasons(box)
        sweep(box)
        dropped += sorted(set(before) - set(reasons(box)), key=before.index, reverse=True)
        if len(dropped) == 3:
            assert (holds(box, "draft"), holds(box, "precious")) == (False, True)
    assert dropped[:3] == ["touch new", *steps[2:]]
    assert reasons(box) == ["make"]


def test_a_file_that_was_deleted_early_outlasts_any_number_of_drafts(box, monkeypatch):
    monkeypatch.setattr(retention, "MOST_BYTES", 120_000)
    monkeypatch.setattr(take, "_SWEEP_EVERY", 500_000)
    box.write("notes.txt", "precious")
    snap(box, "rm notes.txt")
    sh(box, "rm notes.txt")
    for number in range(40):
        box.write("app.txt", f"draft {number}")
        snap(box)
    assert len(reasons(box)) < 25
    assert (bring_back(box, "notes.txt"), box.read("app.txt")) == (b"precious", "draft 39")


@pytest.mark.parametrize("kind", ["binary", "text"])
def test_versions_of_a_large_file_share_what_has_not_changed(box, kind):
    data = random.Random(1).randbytes(3 * MB)
    data = data if kind == "binary" else data[: 2 * MB].hex("\n", 30).encode()
    versions = [data, b"inserted\n" + data, data[:MB] + b"changed" + data[MB:], data + b"appended"]
    sizes = []
    for version in versions:
        box.write("data", version)
        snap(box)
        sizes.append(size(box, "pieces"))
    assert sizes[-1] < 1.4 * sizes[0]
    for number, version in enumerate(versions, 1):
        go_back(box, number)
        assert (box.root / "data").read_bytes() == version


def test_drafts_of_a_large_file_go_and_their_snapshots_stay(box, monkeypatch):
    monkeypatch.setattr(retention, "MOST_DRAFT_BYTES", 0)
    versions = [random.Random(number).randbytes(MB) for number in range(5)]
    for number, version in enumerate(versions):
        box.write("data", version)
        box.write("app.txt", str(number))
        snap(box)
    sweep(box)
    assert size(box, "pieces") < 3.1 * MB  # the first, the last but one, and the present
    assert bring_back(box, "data") == versions[3]
    assert go_back(box, 2).failures == ["No snapshot holds data."]
    assert box.read("app.txt") == "1"
    assert not go_back(box, 1).failures
    assert (box.root / "data").read_bytes() == versions[0]


def test_age_frees_what_git_has_dropped_unless_a_newer_snapshot_needs_it(box, monkeypatch):
    sh(box, "printf needed >needed; printf stale >stale; git add -A; git commit -qm Both")
    snap(box, "old")
    sh(box, "git reset -q HEAD~1; rm stale")
    sh(box, "git reflog expire --expire=now --all; git gc -q --prune=now")
    next_week = time.time() + LONGEST_AGE + 1
    monkeypatch.setattr(time, "time", lambda: next_week)
    snap(box, "new")
    assert reasons(box) == ["new"]
    assert not holds(box, "stale")
    sh(box, "rm needed")
    go_back(box)
    assert box.read("needed") == "needed"


def test_of_packs_that_git_has_replaced_only_what_it_pruned_is_kept(box, monkeypatch):
    monkeypatch.setattr(objects, "_MOST_ORPHANED", 0)
    box.write("bulk", random.Random(1).randbytes(200_000))
    box.commit()
    sh(box, "git switch -qc side; echo side >side.txt; git add -A; git commit -qm Side")
    sh(box, "git switch -q main; echo staged >new; git add new; git gc -q")
    before = everything(box)
    snap(box)
    sh(box, "git branch -qD side; git reset -q --hard; git reflog expire --expire=now --all")
    sh(box, "git gc -q --prune=now")
    snap(box)
    sweep(box)
    assert size(box, "kept") < 250_000
    assert not go_back(box, 1).failures
    assert everything(box) == before
    box.git("fsck", "--no-dangling")


def test_a_sweep_spares_what_another_work_trees_cache_relies_on(box):
    sh(box, "git worktree add -q ../other; git worktree add -q ../gone")
    box.write("../other/notes.txt", "theirs")
    for folder in ("../other", "../gone", ""):
        snap(box, cwd=folder)
    sh(box, f"git worktree remove ../gone; rm {STORE}/records/1.json")
    sweep(box)
    assert holds(box, "theirs")
    assert [path.name for path in (box.root / STORE / "cache/worktrees").iterdir()] == ["other"]
