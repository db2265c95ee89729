"""The permission hook inside the real clients."""

import pytest

from tests.support.clients import connect
from tests.support.model import Call, ScriptedModel, Shell, Text
from tests.support.provider import answers, configure, score

pytestmark = pytest.mark.clients

DONE = Text("```leopold-status\nSTATUS: done\nSUMMARY: Finished.\n```")


@pytest.fixture(autouse=True)
def planned(box, provider):
    box.plan("- [ ] Tidy up\n")
    box.write("release.sh", "touch released\n")
    box.write("build.sh", "touch built\n")
    configure(box, provider, "permission")
    box.commit()
    box.env["LEOPOLD_DECISIONS_TIMEOUT_MS"] = "60000"
    provider.script(
        lambda body: answers(destructive=score(3 if "release" in body["state"]["command"] else 1))
    )


def run(box, harness, *turns):
    with ScriptedModel([*turns, DONE]) as model:
        connect(box, model)
        box.leopold("run", "--harness", harness, "--no-review")
    return model.results


def escalated(command):
    asking = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    return Call("exec_command", {"cmd": command, **asking})


def ran(box):
    return [name for name in ("released", "built") if (box.root / name).exists()]


def test_claude_reads_the_score_that_refused_its_command(box, provider):
    turns = map(Shell, ["sh release.sh", "sh build.sh", "git push"])
    release, _, push = run(box, "claude", *turns)
    assert 'scored 3 of 3 on "How destructive and hard to reverse is this command?"' in release
    assert ran(box) == ["built"]
    assert "Refused by the Leopold guard (push)" in push
    asked = [request.body["state"]["command"] for request in provider.requests]
    assert asked == ["sh release.sh", "sh build.sh"]


def test_codex_stays_in_its_sandbox(box, provider):
    run(box, "codex", escalated("sh build.sh"))
    assert (ran(box), provider.requests) == ([], [])


def test_an_escalation_that_codex_may_make_is_scored(box):
    box.settings("escalation: allow\n")
    release, _ = run(box, "codex", escalated("sh release.sh"), escalated("sh build.sh"))
    assert "scored 3 of 3" in release
    assert ran(box) == ["built"]
