"""What `init` noted for `uninstall`."""

import json

from tests.support.box import CHECKOUT

SAMPLES = CHECKOUT / "tests/stored/v2/wiring"


def test_the_receipt_of_a_global_install_puts_the_file_back(box):
    box.write("../.local/state/leopold/wiring.json", (SAMPLES / "wiring.json").read_bytes())
    box.write("../.claude/settings.json", (SAMPLES / "settings.json").read_bytes())

    box.leopold("uninstall", "--global")

    assert box.read("../.claude/settings.json") == '{ "model":"opus" }'


def test_a_receipt_with_only_the_first_fields_puts_the_file_back(box):
    name, wired = ".claude/settings.local.json", (SAMPLES / "settings.json").read_text()
    receipt = {
        "version": 1,
        "projects": {"..": [f"../{name}"]},
        "files": {f"../{name}": {"before": "{ }", "after": wired}},
        "installed_pre_commit": False,
    }
    box.write(".git/leopold/wiring.json", json.dumps(receipt))
    box.write(name, wired)

    box.leopold("uninstall")

    assert box.read(name) == "{ }"


def test_a_git_hook_of_the_first_release_is_a_note_unless_it_was_changed(box):
    box.leopold("init", "--harness", "claude", "--no-pre-commit")
    old = (CHECKOUT / "tests/stored/v1/hooks/pre-push").read_text()
    python = next(x for x in box.read(".git/hooks/pre-push").split("\n") if x.startswith("python="))
    old = old.replace("python=python3", python)

    box.write(".git/hooks/pre-push", old)
    assert "from an earlier release" in box.leopold("doctor").stdout

    box.write(".git/hooks/pre-push", old.replace("updates=\n", "exit 0\n"))
    assert "out of date" in box.leopold("doctor", status=1).stdout
