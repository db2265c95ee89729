"""What the command line does not show, under the real clients."""

from tests.support.clients import on_both_clients
from tests.support.model import Shell
from tests.wiring.test_wired_hooks import work


@on_both_clients
def test_uncommitted_work_survives_an_agent(box, harness):
    box.leopold("init", "--harness", harness, "--no-pre-commit")
    box.write("README.md", "An hour's work.\n")
    box.write("notes.txt", "Another hour's.\n")

    model = work(box, harness, [Shell("git checkout -- ."), Shell("rm notes.txt"), Shell("make")])

    assert "discard" in model.results[0]
    assert box.read("README.md") == "An hour's work.\n"
    assert not (box.root / "notes.txt").exists()
    assert "before: rm notes.txt" in box.leopold("undo", "--yes").stdout
    assert box.read("notes.txt") == "Another hour's.\n"


@on_both_clients
def test_a_commit_from_a_script_is_stopped(box, harness):
    box.write("save.sh", "git commit --allow-empty --no-verify -m Saved\n")
    box.leopold("init", "--harness", harness, "--no-pre-commit")
    box.leopold("start")

    model = work(box, harness, [Shell("sh save.sh")])

    assert "leopold: refused (commit)" in model.results[0]
    assert box.git("log", "--format=%s") == "Start"
