"""Starts commands and agents' sessions within a run's limits, and waits out outages."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path

from leopold_hooks.engine.processes import TIMED_OUT, Processes
from leopold_hooks.engine.stops import Halt, Stop
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.rewrite import driver_environment
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client, Reader, Reply, Request
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import Progress
from leopold_hooks.prompt_text import template
from leopold_hooks.store.activity import ActivityLog, masked_ends
from leopold_hooks.store.journal import read_rows
from leopold_hooks.store.project import RUN_VARIABLE
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import READ_ONLY_VARIABLE

_FIRST_WAIT = 2.0
_LONGEST_BACKOFF = 300.0
_WAITED_OUT = {"rate_limit": "A rate limit", "outage": "An outage"}


class SessionError(LeopoldError):
    """The session ended without an answer. It costs the item an attempt."""


def _ignore(*_: object, **__: object) -> None:
    pass


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Meter:
    """Counts attempts and spend, and halts at their limits. `on_count` hears of each change."""

    def __init__(self, settings: Settings, on_count: Callable[["Meter"], None] = _ignore) -> None:
        self._settings = settings
        self._on_count = on_count
        self._lock = threading.Lock()
        self.attempts = 0
        self.spent_usd = 0.0
        self.tokens = 0

    @property
    def budget_left(self) -> float | None:
        budget = self._settings.budget_usd
        return None if budget is None else budget - self.spent_usd

    def raise_if_spent(self) -> None:
        if self.budget_left is not None and self.budget_left <= 0:
            raise self.out_of_money()

    def out_of_money(self) -> Halt:
        budget = self._settings.budget_usd
        return Halt(
            Stop.OUT_OF_MONEY, f"The budget of ${budget:g} is spent (${self.spent_usd:.4g})."
        )

    def raise_if_no_attempt_is_left(self) -> None:
        self.raise_if_spent()
        if self.attempts >= (limit := self._settings.max_iterations):
            raise Halt(Stop.OUT_OF_ATTEMPTS, f"max_iterations ({limit}) is reached.")

    def count_attempt(self) -> int:
        with self._lock:
            self.raise_if_no_attempt_is_left()
            self.attempts += 1
            self._on_count(self)
            return self.attempts

    def count_cost(self, usd: float | None, tokens: int) -> None:
        with self._lock:
            self.spent_usd = round(self.spent_usd + (usd or 0), 6)
            self.tokens += tokens
            self._on_count(self)


@dataclass
class Launcher:
    """What starting a command or a session takes. By default it stores and logs nothing."""

    root: str
    settings: Settings
    progress: Progress
    meter: Meter
    processes: Processes = field(default_factory=Processes)
    variables: dict[str, str] = field(default_factory=dict)
    log: Callable[..., None] = _ignore
    is_asked_to_stop: Callable[[], bool] = lambda: False
    found_client: Client | None = None  # the run's own
    _other_clients: dict[str, Client] = field(default_factory=dict, init=False)

    def client(self, name: str = "") -> Client:
        """The named client, or the run's own. It is found on first need: commands need none."""
        if self.found_client is None:
            self.found_client = find_client(self.settings.harness, self.root)
        if name in ("", self.found_client.name):
            return self.found_client
        if name not in self._other_clients:
            self._other_clients[name] = find_client(name, self.root)
        return self._other_clients[name]

    @cached_property
    def environment(self) -> dict[str, str]:
        """What is added to ours in everything that we start."""
        added = driver_environment(self.root, os.environ).items() - os.environ.items()
        return {**self.variables, **dict(added), RUN_VARIABLE: self.root}

    def raise_if_stopped(self) -> None:
        if self.is_asked_to_stop():
            raise Halt(Stop.ASKED_TO_STOP, "Stopped as asked.")

    def shell(
        self, command: str, cwd: Path, output: Path, watch: Callable[[], None] = lambda: None
    ) -> int | None:
        """Run a line in bash, which is how the guard reads it. None means that it timed out."""
        argv, limit = ["bash", "-c", command], self.settings.tool_timeout
        return self.processes.run(
            argv, cwd=cwd, env=self.environment, timeout=limit, output=output, watch=watch
        )


class _Follower:
    """Reads a client's events as they arrive: for its reader, the log and the progress line."""

    def __init__(
        self, path: Path, reader: Reader, activity: ActivityLog | None, show: Callable[[str], None]
    ) -> None:
        self._path, self._offset = str(path), 0
        self._reader = reader
        self._activity = activity
        self._show = show
        self._latest, self._since = "started", time.monotonic()

    def catch_up(self) -> None:
        events, self._offset = read_rows(self._path, self._offset)
        for action in (action for event in events for action in self._reader.hear(event)):
            if self._activity and action.text.strip():
                self._activity.append(action.kind, action.text)
            if action.kind != "printed":
                self._latest = f"{action.kind}: {one_line(masked_ends(action.text), 200)}"
                self._since = time.monotonic()
        who = self._activity.role if self._activity else "agent"
        self._show(f"{clock(time.monotonic() - self._since)} ago the {who} {self._latest}")


class Session:
    """A conversation with an agent.

    `request` gives all but the prompt. `task` names the session in progress lines, and
    `activity` is the log of the item that it serves. `harness` names a client other than the run's.
    """

    def __init__(
        self,
        launcher: Launcher,
        task: str,
        request: Request,
        activity: ActivityLog | None = None,
        harness: str = "",
    ) -> None:
        self._launcher = launcher
        self._task = task
        self._request = request
        self._activity = activity
        self._client = launcher.client(harness)
        self._so_far = Reply()

    def say(self, prompt: str) -> str:
        """Return the agent's answer. Each call after the first goes on in the same session."""
        waited, backoff, said = 0.0, _FIRST_WAIT, prompt
        while (reply := self._send(said)).fault in _WAITED_OUT:
            waited += self._wait_out(reply, backoff, waited)
            backoff = min(2 * backoff, _LONGEST_BACKOFF)
            said = template("go-on", prompt=prompt) if self._so_far.session_id else prompt
        if reply.fault == "auth":
            cause = f"{self._client.name} is not signed in, or its key is refused: {reply.detail}"
            raise Halt(Stop.BAD_KEY, cause)
        if reply.fault == "budget":
            raise self._launcher.meter.out_of_money()
        if reply.fault:
            raise SessionError(f"the session failed: {reply.detail}")
        return reply.text

    def _send(self, prompt: str) -> Reply:
        launcher, settings = self._launcher, self._launcher.settings
        launcher.raise_if_stopped()
        launcher.meter.raise_if_spent()
        read_only = {} if self._request.access == "write" else {READ_ONLY_VARIABLE: "1"}
        request = replace(
            self._request,
            prompt=prompt,
            resume=self._so_far.session_id,
            network=settings.network,
            may_escalate=settings.escalation == "allow",
            budget_usd=launcher.meter.budget_left,
            env={**launcher.environment, **self._request.env, **read_only},
        )
        reply, has_timed_out = self._launch(request)
        self._count(reply)
        if has_timed_out:
            limit = clock(settings.session_timeout)
            raise SessionError(f"the session was ended at its time limit of {limit}")
        return replace(reply, detail=one_line(mask_secrets(reply.detail), 500))

    def _launch(self, request: Request) -> tuple[Reply, bool]:
        launcher, client = self._launcher, self._client
        launch, reader = client.launch(request), client.reader(request)
        with tempfile.TemporaryDirectory(prefix="leopold-") as folder:
            stdin, output, errors = (Path(folder, name) for name in ("in", "out", "err"))
            stdin.write_text(launch.stdin, encoding="utf-8", errors="replace")
            errors.touch()
            show = partial(launcher.progress.show, self._task)
            follower = _Follower(output, reader, self._activity, show)
            status = launcher.processes.run(
                launch.argv,
                cwd=request.cwd,
                env={**request.env, **launch.env},
                timeout=launcher.settings.session_timeout,
                stdin=stdin,
                output=output,
                errors=errors,
                watch=follower.catch_up,
            )
            follower.catch_up()
            reply = reader.reply(read_excerpt(errors), TIMED_OUT if status is None else status)
        return reply, status is None

    def _log(self, event: str, **fields: object) -> None:
        item = {"index": self._activity.index, "key": self._activity.key} if self._activity else {}
        self._launcher.log(event, **item, **fields)

    def _count(self, reply: Reply) -> None:
        """Count what is new: a resumed session reports its totals."""
        earlier, meter, log = self._so_far, self._launcher.meter, self._log
        cost = max(reply.cost_usd or 0, earlier.cost_usd or 0)
        total = max(reply.tokens, earlier.tokens)
        self._so_far = Reply("", reply.session_id or earlier.session_id, cost, total)
        usd = None if reply.cost_usd is None else round(cost - (earlier.cost_usd or 0), 6)
        tokens = total - earlier.tokens
        meter.count_cost(usd, tokens)
        log("cost", usd=usd, tokens=tokens, spent_usd=meter.spent_usd, spent_tokens=meter.tokens)
        session = self._so_far.session_id
        log(
            "worker_turn",
            task=self._task,
            session=session,
            role=self._activity.role if self._activity else "worker",
            resume=self._client.resume_command(session) if session else "",
        )

    def _wait_out(self, reply: Reply, backoff: float, waited: float) -> float:
        launcher, progress = self._launcher, self._launcher.progress
        cause, max_wait = _WAITED_OUT[str(reply.fault)], launcher.settings.max_wait
        left = max_wait - waited
        if left <= 0 or (reply.retry_after or 0) > left:
            raise Halt(
                Stop.RATE_LIMITED, f"{cause} outlasts max_wait ({clock(max_wait)}): {reply.detail}"
            )
        delay = min(max(reply.retry_after or 0, backoff), left)
        self._log("waiting", task=self._task, fault=reply.fault, seconds=delay)
        progress.say(f"  {cause}: waiting {clock(delay)}. {reply.detail}", "yellow")
        # The wall clock, since a usage window also passes while the machine sleeps.
        until = time.time() + delay
        while (remaining := until - time.time()) > 0:
            progress.show(self._task, f"{cause.lower()}, next try in {clock(remaining)}")
            launcher.processes.sleep(min(remaining, 1))
            launcher.raise_if_stopped()
        progress.show(self._task, "trying again")
        return delay


def ask_once(root: str, settings: Settings, progress: Progress, prompt: str) -> Reply:
    """Ask one read-only session that belongs to no run, and say what it cost."""
    task, meter = "planner", Meter(settings)
    launcher = Launcher(root, settings, progress, meter)
    request = Request("", Path(root), "read", model=settings.model)
    progress.show(task, f"{launcher.client().name} is planning")
    try:
        text = Session(launcher, task, request).say(prompt)
    except SessionError as error:
        cause = str(error).rstrip(".")
        raise LeopoldError(f"No plan was made, since {cause}. Try again.") from None
    except Halt as halt:
        raise Halt(halt.end.reason, f"{halt} No plan was made: ask for it again.") from None
    finally:
        progress.show(task, None)
    return Reply(text, cost_usd=meter.spent_usd, tokens=meter.tokens)
