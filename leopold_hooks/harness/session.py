"""One headless session of a client, in terms that fit both Claude Code and Codex."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

Access = Literal["write", "verify", "read"]
Fault = Literal["rate_limit", "outage", "auth", "budget", "error"]


@dataclass(frozen=True)
class Request:
    """`verify` may run commands but not use edit tools; `read` can change nothing."""

    prompt: str
    cwd: Path
    access: Access
    model: str = ""
    effort: str = ""
    resume: str = ""  # the id of a session to go on with
    network: bool = False
    may_escalate: bool = False  # whether leopold-permission can let a command out of the sandbox
    budget_usd: float | None = None
    #: Variables that must reach shell commands, whatever the person's client settings filter out.
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]  # added to the caller's
    stdin: str


@dataclass(frozen=True)
class Reply:
    text: str = ""
    session_id: str = ""
    cost_usd: float | None = None  # of the whole session, earlier turns included
    tokens: int = 0  # likewise
    fault: Fault | None = None
    detail: str = ""
    retry_after: float | None = None  # seconds from now


class Client(Protocol):
    name: str
    reports_cost: bool

    def launch(self, request: Request) -> Launch: ...

    def read_reply(self, stdout: Iterable[str], stderr: str, status: int) -> Reply: ...


def read_events(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Leaves out what a wrapper printed, and the torn last line of a session that was killed."""
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict):
            yield event
