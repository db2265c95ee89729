"""A scratch home with a real repository, in which the installed programs run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.executable).parent
WHEELHOUSE = PROGRAMS.parent / "wheelhouse"  # filled by scripts/test, since tests have no network
_PATH = [str(PROGRAMS), str(Path(shutil.which("git")).parent), "/usr/bin", "/bin"]
_GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
"""


def clean_environment(home):
    """Nothing of the developer's: no login, no agent variable, no git or pip setting."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    return {
        "PATH": os.pathsep.join(dict.fromkeys(_PATH)),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_COMPILE": "0",
        "PIP_FIND_LINKS": str(WHEELHOUSE),
    }


class Box:
    """`root` is the work tree. Commands see `env`, and nothing inherited."""

    def __init__(self, root, env):
        self.root = Path(root)
        self.env = dict(env)
        self.home = Path(env["HOME"])

    def run(self, *command, status=0, stdin="", env=None, cwd=None, timeout=120):
        """Fails the test unless the exit status is `status`; `None` accepts any."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.root / (cwd or ""),
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        report = f"{command} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert status in (None, done.returncode), report
        assert "Traceback (most recent call last)" not in done.stderr, report
        assert "a bug of ours" not in done.stderr, report
        return done

    def leopold(self, *words, **options):
        return self.run("leopold", *words, **options)

    def git(self, *words, **options):
        return self.run("git", *words, **options).stdout.rstrip("\n")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def commit(self, message="Save"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def plan(self, text):
        return self.write(".leopold/PLAN.md", text)

    def settings(self, text):
        return self.write(".leopold/GUARDRAILS.md", text)

    def events(self, name=None):
        path = self.root / ".leopold/events.jsonl"
        rows = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [row for row in rows if name in (None, row["event"])]
