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
