"""A session is followed while it runs: in the item's log, the events and the progress line."""

import json
import os

from leopold_hooks.engine.session import Launcher, Meter, Session
from leopold_hooks.harness.session import Action, Launch, Request
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.progress import Transcript
from leopold_hooks.store.activity import LONGEST_TEXT
from tests.support.agents import by_item, report
from tests.support.clients import connect, on_both_clients
from tests.support.model import ScriptedModel, Shell, Write
from tests.support.runs import wait_for
from tests.support.scripted import Night, ScriptedClient


def activity(box):
    paths = (box.root / ".leopold/runs/plan/logs").glob("*.activity")
    rows = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    return [(row["role"], row["type"], row["text"].strip()) for row in rows]


@on_both_clients
def test_what_an_agent_does_is_logged_while_it_works(box, harness):
    def once_logged(_):
        wait_for(lambda: ("worker", "printed", "42") in activity(box))
        return report()

    box.plan("- [ ] Work\n")
    script = [Write("new.txt", "x\n"), Shell("echo $((6 * 7))"), once_logged]
    with ScriptedModel(by_item({1: script})) as model:
        connect(box, model)
        box.leopold("run", "--harness", harness)

    edit, command, _, said, verdict = activity(box)
    assert edit[:2] == ("worker", "ran") and edit[2].endswith("new.txt")
    assert command == ("worker", "ran", "echo $((6 * 7))")
    assert said == ("worker", "said", report().text.strip())
    assert verdict[:2] == ("reviewer", "said")
    resume = {"claude": "claude --resume", "codex": "codex resume"}[harness]
    assert [(e["index"], e["role"], e["resume"]) for e in box.events("worker_turn")] == [
        (1, role, f"{resume} {conversation.session_id}")
        for role, conversation in zip(("worker", "reviewer"), model.conversations, strict=True)
    ]
    assert {(e["index"], bool(e["key"])) for e in box.events("cost")} == {(1, True)}


def test_logged_text_is_masked_and_keeps_both_ends(box):
    os.environ["DEPLOY_TOKEN"] = secret = "a-value-of-no-known-form"
    box.plan("- [ ] Work\n")
    output = f"first {f'{secret} ' * 5000}last"
    Night(box, {1: [[Action("printed", output), report()]]}).run(review=False)

    text = activity(box)[0][2]
    assert text.startswith("first ***") and text.endswith("*** last")
    assert len(text) <= LONGEST_TEXT
    assert not set(text.split()) - {"first", "last", "…", "***", "**", "*"}


def test_the_progress_line_gives_the_latest_action_and_its_age(box):
    class Slow(ScriptedClient):
        def launch(self, request):
            launch = super().launch(request)
            script = 'read -r a; printf "%s\\n" "$a"; until [ -e seen ]; do sleep 0.05; done; cat'
            return Launch(["sh", "-c", script], {}, launch.stdin)

    class Lines(Transcript):
        def show(self, task, doing):
            if (task, doing) == ("item 1", "0:00:01 ago the agent ran: make test"):
                box.write("seen", "")

    settings = Settings({"session_timeout": 30})
    client = Slow({1: [[Action("ran", "make\ntest"), report()]]})
    launcher = Launcher(str(box.root), settings, Lines(), Meter(settings), found_client=client)

    assert Session(launcher, "item 1", Request("", box.root, "write")).say("## Item 1")
