"""A model on loopback that answers both real clients from a script.

with ScriptedModel([Shell("git push"), Text("done")]) as model:
    connect(box, model)
    box.leopold("run")
assert "refused" in model.results[0]
"""

import json
import threading
from dataclasses import dataclass, field

from tests.support.model_wire import (
    error_body,
    is_side_request,
    messages_events,
    read_history,
    responses_events,
)
from tests.support.server import Handler, LoopbackServer


@dataclass(frozen=True)
class Text:
    """An answer, which ends the agent's turn."""

    text: str


@dataclass(frozen=True)
class Call:
    """A tool call. Codex's `apply_patch` takes text as its input."""

    name: str
    input: dict | str


@dataclass(frozen=True)
class Shell:
    """A call of the client's own shell tool."""

    command: str

    def call(self, client):
        if client == "claude":
            return Call("Bash", {"command": self.command})
        return Call("exec_command", {"cmd": self.command})


@dataclass(frozen=True)
class Write:
    """A call of the client's own edit tool that makes a new file."""

    path: str
    content: str

    def call(self, client):
        if client == "claude":
            return Call("Write", {"file_path": self.path, "content": self.content})
        lines = "".join(f"+{line}\n" for line in self.content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {self.path}\n{lines}*** End Patch\n"
        return Call("apply_patch", patch)


@dataclass(frozen=True)
class Fail:
    """An HTTP error. In a list it answers `times` requests and clears; with `None`, never."""

    status: int
    times: int | None = None
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)  # more fields of the body's error object


@dataclass(frozen=True)
class Raw:
    """A reply of status 200 with any body, such as a stream that breaks off."""

    body: str
    content_type: str = "text/event-stream"

    @classmethod
    def of(cls, events):
        return cls("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


@dataclass(frozen=True)
class Conversation:
    """A session, as its latest request shows it."""

    client: str
    session_id: str
    prompts: list[str]  # every user text: prompts, and the reasons that Stop hooks gave
    results: list[str]
    step: int  # the model's replies so far
    body: dict = field(repr=False)

    @property
    def prompt(self):
        return self.prompts[0]

    @property
    def latest(self):
        return self.prompts[-1]


class ScriptedModel(LoopbackServer):
    """`script` is a list of turns, or `respond(conversation) -> turn`, which may block.

    A list may hold such functions too.
    """

    def __init__(self, script):
        super().__init__(_Handler)
        self._script = script if callable(script) else list(script)
        self._sessions = {}
        self._failures = 0
        self._lock = threading.Lock()

    @property
    def conversations(self):
        """One for each session, in the order in which they began."""
        return list(self._sessions.values())

    @property
    def results(self):
        return [result for conversation in self.conversations for result in conversation.results]

    def answer(self, client, body):
        """The turn, and a number that no other reply has."""
        if is_side_request(body):
            return Text("ok"), 0
        conversation = Conversation(client, *read_history(client, body), body)
        with self._lock:
            self.requests.append(body)
            self._sessions[conversation.session_id] = conversation
            number = len(self.requests)
            turn = self._script if callable(self._script) else self._next_listed()
        turn = turn(conversation) if callable(turn) else turn
        return (turn.call(client) if isinstance(turn, Shell | Write) else turn), number

    def _next_listed(self):
        if not self._script:
            return Text("(the script has ended)")
        if isinstance(self._script[0], Fail):
            self._failures += 1
            if self._failures != self._script[0].times:
                return self._script[0]
            self._failures = 0
        return self._script.pop(0)


class _Handler(Handler):
    def do_POST(self):
        request = self.read_body()
        path = self.path.partition("?")[0]
        client = {"/v1/messages": "claude", "/v1/responses": "codex"}.get(path)
        if client is None:
            return self.send_error(404)
        body = json.loads(request)
        turn, number = self.server.answer(client, body)
        if isinstance(turn, Fail):
            return self.reply(turn.status, error_body(turn), turn.headers)
        if not isinstance(turn, Raw):
            encode = messages_events if client == "claude" else responses_events
            turn = Raw.of(encode(turn, number, body["model"]))
        return self.reply(200, turn.body, {"Content-Type": turn.content_type})
