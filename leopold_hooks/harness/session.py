"""One headless session of a client, in terms that fit both Claude Code and Codex."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

Access = Literal["write", "verify", "read"]
Fault = Literal["rate_limit", "outage", "auth", "budget", "error"]
_SUBJECTS = ("file_path", "notebook_path", "pattern", "url", "query", "description")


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


@dataclass(frozen=True)
class Action:
    """`ran` is a command or a call of another tool, and `printed` is what came of it."""

    kind: Literal["said", "ran", "printed"]
    text: str


class Reader(Protocol):
    """Follows the events of one launch, as they arrive."""

    def hear(self, event: dict[str, Any]) -> list[Action]: ...

    def reply(self, stderr: str, status: int) -> Reply:
        """How it came out, once the client has ended."""


class Client(Protocol):
    name: str
    reports_cost: bool

    def launch(self, request: Request) -> Launch: ...

    def reader(self, request: Request) -> Reader: ...

    def resume_command(self, session_id: str) -> str:
        """The line with which a person goes on with a session."""


def describe_call(tool: str, arguments: object) -> str:
    """A tool's name, with what it works on."""
    given = arguments if isinstance(arguments, dict) else {}
    subject = next((given[key] for key in _SUBJECTS if isinstance(given.get(key), str)), None)
    return f"{tool} {subject or json.dumps(arguments, ensure_ascii=False)}"


def read_events(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Leaves out what a wrapper printed, and the torn last line of a session that was killed."""
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict):
            yield event
