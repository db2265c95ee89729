"""Starts commands and agents' sessions within a run's limits, and waits out outages."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path

from leopold_hooks.engine.meter import Meter
from leopold_hooks.engine.processes import TIMED_OUT, Processes
from leopold_hooks.engine.reaper import reaping
from leopold_hooks.engine.stops import Halt, Stop
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.rewrite import driver_environment
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client, Reader, Reply, Request, Standing, read_new_events
from leopold_hooks.parsing.replies import read_report
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.progress import Progress
from leopold_hooks.prompt_text import template
from leopold_hooks.store.activity import ActivityLog, masked_ends
from leopold_hooks.store.logged import masked
from leopold_hooks.store.project import RUN_VARIABLE
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import READ_ONLY_VARIABLE

_FIRST_WAIT = 2.0
_LONGEST_BACKOFF = 300.0
_LONGEST_IDLE = 600.0  # seconds that an agent with no report may wait for a background command
_WAITED_OUT = {"rate_limit": "A rate limit", "outage": "An outage"}


class SessionError(LeopoldError):
    """The session ended without an answer. It costs the item an attempt."""


def _ignore(*_: object, **__: object) -> None:
    pass


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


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

    @property
    def writable(self) -> tuple[str, ...]:
        """The folders that `writable:` names."""
        folders = (os.path.expanduser(folder) for folder in self.settings.writable)
        return tuple(os.path.normpath(os.path.join(self.root, folder)) for folder in folders)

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
    """Follows a launch as its events arrive, and says when to end it."""

    def __init__(
        self,
        reader: Reader,
        meter: Meter,
        activity: ActivityLog | None,
        show: Callable[[str], None],
    ) -> None:
        self._reader = reader
        self._meter = meter
        self._activity = activity
        self._show = show
        self._offset = 0
        self._latest, self._since = "started", time.monotonic()
        self.standing = Standing()
        self.is_out_of_tokens = False

    def catch_up(self, output: Path) -> None:
        events, self._offset = read_new_events(output, self._offset)
        for action in (action for event in events for action in self._reader.hear(event)):
            if self._activity and action.text.strip():
                self._activity.append(action.kind, action.text)
            if action.kind != "printed":
                self._latest = f"{action.kind}: {one_line(masked_ends(action.text), 200)}"
                self._since = time.monotonic()

    def watch(self, output: Path) -> bool:
        self.catch_up(output)
        counted, self.standing = self.standing.tokens, self._reader.standing()
        if self.standing.tokens > counted:
            self._meter.count_cost(None, self.standing.tokens - counted)
            self.is_out_of_tokens = self._meter.is_out_of_tokens
        idle = time.monotonic() - self._since
        who = self._activity.role if self._activity else "agent"
        self._show(f"{clock(idle)} ago the {who} {self._latest}")
        has_waited_in_vain = self.standing.has_answered and idle > _LONGEST_IDLE
        return self.standing.is_over or self.is_out_of_tokens or has_waited_in_vain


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
        self._last = Reply()

    def say(self, prompt: str) -> str:
        """Return the agent's answer. Each call after the first goes on in the same session."""
        waited, backoff, said = 0.0, _FIRST_WAIT, prompt
        while (reply := self._send(said)).fault in (*_WAITED_OUT, "budget"):
            if reply.fault in _WAITED_OUT:
                waited += self._wait_out(reply, backoff, waited)
                backoff = min(2 * backoff, _LONGEST_BACKOFF)
            said = template("go-on", prompt=prompt) if self._last.session_id else prompt
        if reply.fault == "auth":
            cause = f"{self._client.name} is not signed in, or its key or account is refused"
            raise Halt(Stop.BAD_KEY, f"{cause}: {reply.detail}")
        if reply.fault == "unsafe":
            raise Halt(Stop.ERROR, reply.detail)
        if reply.fault:
            raise SessionError(f"the session failed: {reply.detail}")
        return reply.text

    def _send(self, prompt: str) -> Reply:
        """Launch the client once. The fault `budget` means that only its share is used up."""
        launcher, settings = self._launcher, self._launcher.settings
        launcher.raise_if_stopped()
        read_only = {} if self._request.access == "write" else {READ_ONLY_VARIABLE: "1"}
        # The client throws away the reply that passes its share, so too small a one gets nowhere.
        wanted = 2 * (self._last.cost_usd or 0) if self._last.fault == "budget" else 0
        with (
            launcher.meter.share(self._wait_for_share, self._client.reports_cost, wanted) as share,
            tempfile.TemporaryDirectory(prefix="leopold-") as scratch,
        ):
            request = replace(
                self._request,
                prompt=prompt,
                resume=self._last.session_id,
                totals=self._last.totals,
                network=settings.network,
                may_escalate=settings.escalation == "allow",
                sandbox=settings.sandbox,
                writable=launcher.writable,
                budget_usd=share,
                env={**launcher.environment, **self._request.env, **read_only},
                scratch=Path(scratch),
            )
            reply = self._launch(request)
        if reply.fault == "budget" and (settings.parallel == 1 or not reply.cost_usd):
            raise launcher.meter.out_of_money()
        return replace(reply, detail=one_line(masked(reply.detail), 500))

    def _wait_for_share(self) -> None:
        self._launcher.progress.show(self._task, "other items hold the rest of the budget")
        self._launcher.processes.sleep(0.1)
        self._launcher.raise_if_stopped()

    def _launch(self, request: Request) -> Reply:
        launcher, limit = self._launcher, self._launcher.settings.session_timeout
        launch, reader = self._client.launch(request), self._client.reader(request)
        stdin, output, errors = (request.scratch / name for name in ("in", "out", "err"))
        stdin.write_text(launch.stdin, encoding="utf-8", errors="replace")
        output.touch()
        errors.touch()
        show = partial(launcher.progress.show, self._task)
        follower, status = _Follower(reader, launcher.meter, self._activity, show), None
        try:
            status = launcher.processes.run(
                reaping(launch.argv),
                cwd=request.cwd,
                env={**request.env, **launch.env},
                timeout=limit,
                stdin=stdin,
                output=output,
                errors=errors,
                watch=partial(follower.watch, output),
            )
        finally:  # an interrupted session has cost something too
            launch.tidy_up()
            follower.catch_up(output)
            reply = reader.reply(read_excerpt(errors), TIMED_OUT if status is None else status)
            self._count(reply, follower.standing.tokens)
        if status is None and not follower.standing.has_answered:
            raise SessionError(f"the session was ended at its time limit of {clock(limit)}")
        if follower.is_out_of_tokens and (reply.fault or not read_report(reply.text)):
            raise launcher.meter.out_of_money()
        return reply

    def _log(self, event: str, **fields: object) -> None:
        item = {"index": self._activity.index, "key": self._activity.key} if self._activity else {}
        self._launcher.log(event, **item, **fields)

    def _count(self, reply: Reply, counted_tokens: int) -> None:
        meter, log = self._launcher.meter, self._log
        session = reply.session_id or self._last.session_id
        self._last = replace(reply, session_id=session)
        usd = None if reply.cost_usd is None else round(reply.cost_usd, 6)
        meter.count_cost(usd, reply.tokens - counted_tokens)
        log(
            "cost",
            usd=usd,
            tokens=reply.tokens,
            estimated=reply.is_cost_estimated,
            spent_usd=meter.spent_usd,
            spent_tokens=meter.tokens,
        )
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
