"""What the tests of init, uninstall and doctor share."""

import json
import shutil

from tests.support.box import PROGRAMS

CLAUDE, CODEX = ".claude/settings.local.json", ".codex/hooks.json"
CONFIG = ".pre-commit-config.yaml"
BROKEN_PLAN = "- [ ] Work\n      @on fail -> 9\n"


def files(root):
    """The content of each file that init could touch, in the work tree and in `.git`."""
    return {
        str(path.relative_to(root)): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and path != root / ".git/index"
    }


def outside_leopold(found):
    return {name: content for name, content in found.items() if ".leopold/" not in name}


def wired_command(box, event, name=CLAUDE):
    return json.loads(box.read(name))["hooks"][event][-1]["hooks"][0]["command"]


def init_from_an_install_that_moves(box, *arguments):
    """The install's folder has a name that a shell would trip over."""
    folder = box.home / "it's a $venv"
    folder.mkdir()
    for program in PROGRAMS.glob("leopold*"):
        shutil.copy(program, folder)
    box.run(folder / "leopold", "init", *arguments)
    return lambda: shutil.rmtree(folder)
