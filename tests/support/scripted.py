"""Runs the driver inside the test's process, with a script in the place of a client.

night = Night(box, {1: [turn(files={"a.txt": "a"})]}, reviews=[verdict("Add a test")])
assert night.run(parallel=2).reason == "plan_complete"
assert "Add a test" in night.prompts(1)[1]
"""

import json
import subprocess
import threading
from dataclasses import asdict, dataclass, field, replace
from itertools import count

from leopold_hooks.engine.driver import drive
from leopold_hooks.engine.run import preflight
from leopold_hooks.harness.session import Action, Launch, Reply, Standing
from leopold_hooks.progress import Transcript
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import load_settings
from tests.support.agents import item_of, report, verdict


def turn(reply=None, *, files=None, shell=""):
    """An agent writes files (`None` deletes one), runs a line past the guard, and replies."""

    def act(request):
        for name, content in (files or {}).items():
            path = request.cwd / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if content is None else path.write_text(content)
        if shell:
            subprocess.run(["bash", "-c", shell], cwd=request.cwd, check=True)
        return reply or report()

    return act


@dataclass
class ScriptedSession:
    index: int
    is_review: bool
    requests: list = field(default_factory=list)


class ScriptedClient:
    """`scripts` has each item's turns over all its sessions, and `reviews` the reviewers' turns.

    A turn is a `Text`, a `Reply`, a list of `Action`s that ends in either, or a function from
    the request to one of these. When they are used up, work is done and reviews pass.
    """

    name = "claude"
    reports_cost = True

    def __init__(self, scripts=None, reviews=()):
        self.sessions = {}
        self._turns = {index: list(turns) for index, turns in (scripts or {}).items()}
        self._reviews = list(reviews)
        self._ids = count(1)
        self._lock = threading.Lock()

    def launch(self, request):
        with self._lock:
            session_id = request.resume or f"session-{next(self._ids)}"
            if not request.resume:
                is_review = "## Your verdict" in request.prompt
                self.sessions[session_id] = ScriptedSession(item_of(request.prompt), is_review)
            session = self.sessions[session_id]
            session.requests.append(request)
            turns = self._reviews if session.is_review else self._turns.get(session.index)
            said = turns.pop(0) if turns else verdict() if session.is_review else report()
        said = said(request) if callable(said) else said
        *actions, said = said if isinstance(said, list) else [said]
        reply = said if isinstance(said, Reply) else Reply(said.text)
        events = [*actions, Action("said", reply.text), replace(reply, session_id=session_id)]
        return Launch(["cat"], {}, "".join(json.dumps(asdict(event)) + "\n" for event in events))

    def reader(self, request):
        return ScriptedReader()

    def resume_command(self, session_id):
        return f"{self.name} --resume {session_id}"


class ScriptedReader:
    _reply = Reply(fault="error", detail="it gave no answer")

    def hear(self, event):
        if "kind" in event:
            return [Action(**event)]
        self._reply = Reply(**event)
        return []

    def standing(self):
        return Standing()

    def reply(self, stderr, status):
        return self._reply


class Night:
    """Runs of one plan with one scripted client. `said` is what the person was told."""

    def __init__(self, box, scripts=None, reviews=(), plan=".leopold/PLAN.md"):
        self.client = ScriptedClient(scripts, reviews)
        self.said = ""
        self._project = Project(str(box.root))
        self._plan = str(box.root / plan)

    def run(self, *, fresh=False, redo=(), **flags):
        settings, progress = load_settings(self._project, flags), Transcript()
        board = preflight(self._project, self._plan, settings)
        end, message = drive(board, settings, progress, fresh=fresh, redo=redo, client=self.client)
        self.said += "\n".join([*progress.lines, message, ""])
        return end

    def sessions(self, index=None, *, reviews=False):
        found = self.client.sessions.values()
        return [s for s in found if s.is_review == reviews and index in (None, s.index)]

    def prompts(self, index, *, reviews=False):
        return [r.prompt for s in self.sessions(index, reviews=reviews) for r in s.requests]
