"""Random changes to a work tree. Every snapshot must give back what was there when it was taken."""

import os
import random
import shutil

import pytest

from leopold_hooks.git.snapshot import cache, files, retention
from leopold_hooks.git.snapshot.store import Store
from leopold_hooks.git.snapshot.take import take_snapshot
from tests.support.layers import files_in, go_back

SEEDS = range(int(os.environ.get("SNAPSHOT_SEEDS", "2")))


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def change(box, chance):
    names = chance.choices(["a", "b", "c.o"], k=chance.randint(1, 3))
    path = box.root
    for name in [name.removesuffix(".o") for name in names[:-1]]:
        path /= name
        if path.is_symlink() or not path.is_dir():
            clear(path)
            path.mkdir()
    path /= names[-1]
    match chance.choice(["write", "write", "write", "link", "remove", "chmod", "git", "ignore"]):
        case "write":
            clear(path)
            path.write_bytes(chance.randbytes(chance.choice([0, 1, 1, 300])))
        case "link":
            clear(path)
            path.symlink_to(chance.choice("ab"))
        case "remove":
            clear(path)
        case "chmod" if path.is_file():
            path.chmod(chance.choice([0o600, 0o644, 0o755]))
        case "git":
            box.git(*chance.choice(["add -A", "add -Af", "reset -q", "gc -q --prune=now"]).split())
        case "ignore":
            box.write(".gitignore", chance.choice(["", "*.o\n"]))


@pytest.mark.parametrize("seed", SEEDS)
def test_each_snapshot_gives_back_what_was_there(box, monkeypatch, seed):
    monkeypatch.setattr(files, "_IN_PIECES", 100)
    monkeypatch.setattr(files, "_BATCH_FILES", 2)
    monkeypatch.setattr(cache, "_LARGE_INDEX", 0)
    chance, states = random.Random(seed), {}
    for _ in range(12):
        for _ in range(chance.randint(1, 6)):
            change(box, chance)
        states[take_snapshot(str(box.root), "a command", 60)] = files_in(box.root)
        with Store(str(box.root)) as store:
            chance.choice([retention.sweep, cache.clear_cache, id, id, id])(store)
    for number in chance.sample(list(states), 4):
        assert not go_back(box, number).failures
        assert files_in(box.root) == states[number]
