"""A conversation with the real client, which waits out rate limits and outages."""

import os
import tempfile
import time
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from leopold_hooks.engine.runtime.meter import Meter
from leopold_hooks.engine.runtime.processes import TIMED_OUT, Processes
from leopold_hooks.engine.runtime.progress import Progress
from leopold_hooks.engine.runtime.prompts import template
from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.backstop import driver_environment
from leopold_hooks.harness.clients import find_client
from leopold_hooks.harness.session import Client, Reply, Request
from leopold_hooks.parsing.secrets import mask_secrets
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.events import log_event
from leopold_hooks.store.project import RUN_VARIABLE, Project
from leopold_hooks.store.run_folder import read_excerpt
from leopold_hooks.store.state import READ_ONLY_VARIABLE

_FIRST_WAIT = 2.0
_LONGEST_BACKOFF = 300.0
_WAITED_OUT = {"rate_limit": "A rate limit", "outage": "An outage"}


class SessionError(LeopoldError):
    """The session ended without an answer. It costs the item an attempt."""


@dataclass
class Runtime:
    """What starting a command or a session takes."""

    project: Project
    settings: Settings
    progress: Progress
    processes: Processes
    meter: Meter
    variables: dict[str, str] = field(default_factory=dict)
    found_client: Client | None = None

    def client(self) -> Client:
        """Found on first need, since a plan of tools needs none."""
        if self.found_client is None:
            self.found_client = find_client(self.settings.harness, self.project.root)
        return self.found_client

    def environment(self) -> dict[str, str]:
        """What is added to ours in everything that we start."""
        return self.variables | self._lock_variables

    @cached_property
    def _lock_variables(self) -> dict[str, str]:
        root = self.project.root
        added = driver_environment(root, os.environ).items() - os.environ.items()
        return {**dict(added), RUN_VARIABLE: root}

    def shell(self, command: str, cwd: Path, output: Path) -> int | None:
        """Run a line in bash, which is how the guard reads it. None means that it timed out."""
        argv, limit = ["bash", "-c", command], self.settings.tool_timeout
        return self.processes.run(
            argv, cwd=cwd, env=self.environment(), timeout=limit, output=output
        )

    def log(self, event: str, **fields: object) -> None:
        log_event(self.project, event, **fields)


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Session:
    """`request` gives all but the prompt. `task` names the session in progress lines."""

    def __init__(self, runtime: Runtime, task: str, request: Request) -> None:
        self._runtime = runtime
        self._task = task
        self._request = request
        self._so_far = Reply()

    def say(self, prompt: str) -> str:
        """The agent's answer. Each call after the first goes on in the same session."""
        waited, backoff, said = 0.0, _FIRST_WAIT, prompt
        while (reply := self._send(said)).fault in _WAITED_OUT:
            waited += self._wait_out(reply, backoff, waited)
            backoff = min(2 * backoff, _LONGEST_BACKOFF)
            said = template("go-on", prompt=prompt) if self._so_far.session_id else prompt
        if reply.fault == "auth":
            name = self._runtime.client().name
            message = f"{name} is not signed in, or its key is refused: {reply.detail}"
            raise Halt(Stop.BAD_KEY, f"{message} Mend that, then `leopold run` goes on from here.")
        if reply.fault == "budget":
            raise self._runtime.meter.out_of_money()
        if reply.fault:
            raise SessionError(f"the session failed: {reply.detail}")
        return reply.text

    def _send(self, prompt: str) -> Reply:
        runtime = self._runtime
        runtime.meter.raise_if_stopped()
        runtime.meter.raise_if_spent()
        read_only = {} if self._request.access == "write" else {READ_ONLY_VARIABLE: "1"}
        request = replace(
            self._request,
            prompt=prompt,
            resume=self._so_far.session_id,
            network=runtime.settings.network,
            may_escalate=runtime.settings.escalation == "allow",
            budget_usd=runtime.meter.budget_left,
            env=runtime.environment() | read_only,
        )
        reply, has_timed_out = self._launch(request)
        self._count(reply)
        if has_timed_out:
            limit = clock(runtime.settings.session_timeout)
            raise SessionError(f"the session was ended at its time limit of {limit}")
        return replace(reply, detail=one_line(mask_secrets(reply.detail), 500))

    def _launch(self, request: Request) -> tuple[Reply, bool]:
        runtime = self._runtime
        launch = runtime.client().launch(request)
        with tempfile.TemporaryDirectory(prefix="leopold-") as folder:
            stdin, output, errors = (Path(folder, name) for name in ("in", "out", "err"))
            stdin.write_text(launch.stdin, encoding="utf-8", errors="replace")
            errors.touch()
            status = runtime.processes.run(
                launch.argv,
                cwd=request.cwd,
                env={**request.env, **launch.env},
                timeout=runtime.settings.session_timeout,
                stdin=stdin,
                output=output,
                errors=errors,
            )
            with output.open(encoding="utf-8", errors="replace") as lines:
                exit_status = TIMED_OUT if status is None else status
                reply = runtime.client().read_reply(lines, read_excerpt(errors), exit_status)
        return reply, status is None

    def _count(self, reply: Reply) -> None:
        """A resumed session reports its totals, of which only the growth is new."""
        earlier = self._so_far
        cost = max(reply.cost_usd or 0, earlier.cost_usd or 0)
        tokens = max(reply.tokens, earlier.tokens)
        self._so_far = Reply("", reply.session_id or earlier.session_id, cost, tokens)
        usd = None if reply.cost_usd is None else round(cost - (earlier.cost_usd or 0), 6)
        self._runtime.meter.count_cost(usd, tokens - earlier.tokens)
        self._runtime.log("worker_turn", task=self._task, session=reply.session_id)

    def _wait_out(self, reply: Reply, backoff: float, waited: float) -> float:
        runtime, cause = self._runtime, _WAITED_OUT[str(reply.fault)]
        left = runtime.settings.max_wait - waited
        if left <= 0 or (reply.retry_after or 0) > left:
            raise Halt(
                Stop.RATE_LIMITED,
                f"{cause} outlasts max_wait ({clock(runtime.settings.max_wait)}): {reply.detail} "
                "Later, `leopold run` goes on from here.",
            )
        delay = min(max(reply.retry_after or 0, backoff), left)
        runtime.log("waiting", task=self._task, fault=reply.fault, seconds=delay)
        runtime.progress.say(f"  {cause}: waiting {clock(delay)}. {reply.detail}", "yellow")
        # The wall clock, since a usage window also passes while the machine sleeps.
        until = time.time() + delay
        while (remaining := until - time.time()) > 0:
            runtime.progress.show(self._task, f"{cause.lower()}, next try in {clock(remaining)}")
            runtime.processes.sleep(min(remaining, 1))
            runtime.meter.raise_if_stopped()
        runtime.progress.show(self._task, "trying again")
        return delay
