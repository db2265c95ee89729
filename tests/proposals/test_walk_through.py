import pexpect
import pytest

from tests.proposals.support import PLAN, propose, queue_states, step
from tests.support.box import PROGRAMS

QUESTION = "[q]uit: "


@pytest.fixture
def walk(box):
    """Plays pairs of what is shown and what is typed, and returns the exit status."""
    box.plan("")
    propose(box, "First", step(2, "Second with #E1"), "Third", "Fourth", "Fifth")

    def walk(*dialogue, **env):
        options = {"cwd": box.root, "env": box.env | env, "encoding": "utf-8", "timeout": 60}
        with pexpect.spawn(str(PROGRAMS / "leopold"), ["proposals"], **options) as terminal:
            for shown, typed in dialogue:
                terminal.expect_exact(shown)
                terminal.send(typed)
            terminal.expect(pexpect.EOF)
        return terminal.exitstatus

    return walk


def test_the_person_promotes_edits_rejects_skips_and_quits(box, walk):
    status = walk(
        ("P1   coder: First", "what\n"),
        ("Type p, e, r, s or q.", "p\n"),
        ("P2   coder: Second", "edit\n"),
        ("New text: ", "@tool rm -rf .\n"),
        ("P2 stays as it was: it would be a @tool item", "e\n"),
        ("New text: ", "Better, with #E1\n"),
        ("P2   coder: Better", "P\n"),
        ("P3   coder: Third", "r\n"),
        ("Reason: ", "Not now\n"),
        ("P4   coder: Fourth", "\n"),
        ("P5   coder: Fifth", "q\n"),
    )
    assert status == 0
    assert box.read(PLAN) == (
        "- [ ] @work coder: First\n- [ ] (after: 1) @work coder: Better, with #E1\n"
    )
    assert queue_states(box) == ["promoted", "promoted", "rejected", "waiting", "waiting"]
    assert box.events("proposal_edited")[0]["actor"] == "user"
    assert box.events("proposal_rejected")[0]["reason"] == "Not now"


def test_an_editor_is_used_and_ctrl_c_keeps_what_was_decided(box, walk):
    editor = box.write("editor.sh", "printf 'From the\\neditor\\n' >\"$1\"")
    status = walk(
        (QUESTION, "e\n"),
        ("P1   coder: From the editor", "s\n"),
        ("P2   coder: Second", "p\n"),
        ("P1, which must be promoted first", "s\n"),
        ("P3   coder: Third", "p\n"),
        ("P4   coder: Fourth", ""),
        (QUESTION, "\x03"),
        EDITOR=f"sh {editor}",
    )
    assert (status, box.read(PLAN)) == (130, "- [ ] @work coder: Third\n")
