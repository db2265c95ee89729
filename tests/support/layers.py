"""Steps that the tests of snapshots and of the git hooks share."""

import os
import re
import stat

from leopold_hooks.git.snapshot.take import take_snapshot
from leopold_hooks.git.snapshot.undo import preview_undo, undo
from leopold_hooks.store.project import Project

AGENT = {"CLAUDE_CODE_SESSION_ID": "a-session"}


def sh(box, script, **options):
    return box.run("sh", "-ec", script, **options)


def snap(box, reason="a command", cwd="", time_limit=60):
    take_snapshot(str(box.root / cwd), reason, time_limit)


def go_back(box, number=None, cwd=""):
    folder = str(box.root / cwd)
    return undo(folder, preview_undo(folder, number))


def files_in(folder):
    """Each file's mode and bytes, and each symlink's target, outside `.git`."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_symlink():
            found[str(name)] = os.readlink(path)
        elif path.is_file() and ".git" not in name.parts:
            found[str(name)] = stat.S_IMODE(path.stat().st_mode), path.read_bytes()
    return found


def everything(box):
    """All that undo promises to bring back."""
    queries = "git ls-files -sv; git status -b --porcelain=v2; git show-ref --heads; git stash list"
    return files_in(box.root), box.run("sh", "-c", queries).stdout


def add_remote(box):
    """`origin` has main and feature, and each has a local commit that it lacks."""
    sh(
        box,
        """
        git init -q --bare ../origin.git; git remote add origin ../origin.git
        git switch -qc feature; git commit -q --allow-empty -m Theirs
        git push -q origin main feature; git commit -q --allow-empty --amend -m Rewritten
        git switch -q main; git commit -q --allow-empty -m Unpushed; git branch -qu origin/main
        """,
    )


def project_in(box, folder=""):
    box.write(f"{folder or '.'}/.leopold/.gitignore", "*\n")
    return Project(str((box.root / folder).resolve()))


def verdict(box, script, env=AGENT, **options):
    """The class that the git hooks refuse an agent's script for, or "passed"."""
    done = sh(box, script, env=env, status=None, **options)
    refusal = re.search(r"leopold: refused \((\w+)\)", done.stderr)
    assert bool(refusal) == bool(done.returncode), done.stderr
    return refusal[1] if refusal else "passed"
