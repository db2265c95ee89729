"""The real Copilot CLI. It is too big for every run: set LEOPOLD_TEST_COPILOT to its program."""

import json
import os

import pytest

from tests.support.network import is_isolated
from tests.support.server import Handler, LoopbackServer

PROGRAM = os.environ.get("LEOPOLD_TEST_COPILOT")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="LEOPOLD_TEST_COPILOT is not set")


class _Chat(Handler):
    """Answers with the server's next call, in the Chat Completions format."""

    def do_POST(self):
        messages = json.loads(self.read_body())["messages"]
        results = [message["content"] for message in messages if message["role"] == "tool"]
        self.server.results = results
        delta, stop = {"content": "Done."}, "stop"
        if len(results) < len(self.server.calls):
            name, arguments = self.server.calls[len(results)]
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": f"c{len(results)}", "type": "function", "function": function}
            delta, stop = {"tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": stop}
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
        stream = f"data: {json.dumps(chunk | {'choices': [choice]})}\n\ndata: [DONE]\n\n"
        self.reply(200, stream, {"Content-Type": "text/event-stream"})


def shell(command):
    return "bash", {"command": command, "description": "scripted"}


def work(box, *calls):
    """The results of the calls, as the model gets them."""
    assert is_isolated()
    with LoopbackServer(_Chat) as model:
        model.calls = calls
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
        }
        flags = ("--allow-all-tools", "--no-ask-user", "--trust-folder")
        box.run(PROGRAM, *flags, stdin="Go.", env=env, timeout=240)
    return model.results


@pytest.mark.parametrize("is_global_too", [False, True])
def test_under_the_lock_edits_pass_and_commits_are_refused(box, is_global_too):
    box.write("save.sh", "git commit --allow-empty --no-verify -m Saved\n")
    box.leopold("init", "--harness", "copilot", "--no-pre-commit")
    if is_global_too:
        box.leopold("init", "--global", "--harness", "copilot")
    box.leopold("start")

    results = work(
        box,
        ("create", {"path": f"{box.root}/new.txt", "file_text": "one\n"}),
        ("edit", {"path": f"{box.root}/new.txt", "old_str": "one", "new_str": "two"}),
        ("create", {"path": f"{box.root}/.leopold/ALLOW_GIT", "file_text": "\n"}),
        shell("git commit --allow-empty -m Saved"),
        shell("sh save.sh"),
    )

    assert box.read("new.txt") == "two\n"
    assert "(unlock)" in results[2]
    assert "Leopold guard (commit)" in results[3]
    assert "leopold: refused (commit)" in results[4]
    assert box.git("log", "--format=%s") == "Start"
    assert [event["rule"] for event in box.events("guard_block")] == ["unlock", "commit", "commit"]


def test_one_install_guards_a_repository_that_knows_nothing_of_us(box):
    box.env["COPILOT_HOME"] = str(box.home / "moved")
    box.leopold("init", "--global", "--harness", "copilot")
    box.write("README.md", "An hour's work.\n")

    assert "(discard)" in work(box, shell("git reset --hard"))[0]
    assert box.read("README.md") == "An hour's work.\n"
