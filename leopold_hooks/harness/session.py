"""One headless session of a client, in terms that fit both Claude Code and Codex."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from leopold_hooks.harness.registry import SIGNATURE

Access = Literal["write", "verify", "read"]
#: `unsafe` means that the session would run without the guard, or without its sandbox.
Fault = Literal["rate_limit", "outage", "auth", "budget", "unsafe", "error"]
_SUBJECTS = ("file_path", "notebook_path", "pattern", "url", "query", "description")

SIGN_VARIABLE = "LEOPOLD_HOOKS_SIGN"


@dataclass(frozen=True)
class Request:
    """`verify` may run commands but not use edit tools; `read` can change nothing."""

    prompt: str
    cwd: Path
    access: Access
    model: str = ""
    effort: str = ""
    resume: str = ""  # the id of a session to go on with
    totals: tuple[float, int] = (0, 0)  # those of that session's last reply
    network: bool = False
    may_escalate: bool = False  # whether leopold-permission can let a command out of the sandbox
    sandbox: bool = False  # for a client whose shell is not confined anyway
    writable: tuple[str, ...] = ()  # folders beyond `cwd` that this sandbox leaves open
    budget_usd: float | None = None
    #: Variables that must reach shell commands, whatever the person's client settings filter out.
    env: Mapping[str, str] = field(default_factory=dict)
    scratch: Path = Path(os.devnull)  # an empty folder that lasts as long as the launch

    @property
    def sign(self) -> Path:
        """The file that `start_hooks` makes."""
        return self.scratch / "hooks-ran"


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]  # added to the caller's
    stdin: str
    tidy_up: Callable[[], None] = lambda: None  # for when the client has ended


@dataclass(frozen=True)
class Reply:
    text: str = ""
    session_id: str = ""
    cost_usd: float | None = None  # of this launch alone
    tokens: int = 0  # likewise
    fault: Fault | None = None
    detail: str = ""
    retry_after: float | None = None  # seconds from now
    is_cost_estimated: bool = False
    totals: tuple[float, int] = (0, 0)  # the dollars and tokens as the client gave them


@dataclass(frozen=True)
class Action:
    """`ran` is a command or a call of another tool, and `printed` is what came of it."""

    kind: Literal["said", "ran", "printed"]
    text: str


@dataclass(frozen=True)
class Standing:
    """Where a running launch stands."""

    #: Used up to the latest reply that called a tool. An answer is not cut off for its tokens.
    tokens: int = 0
    #: The agent has answered, and no subagent is at work. A command may yet wake it.
    has_answered: bool = False
    #: Nothing more is to be waited for, though the client would go on.
    is_over: bool = False


class Reader(Protocol):
    """Follows the events of one launch, as they arrive."""

    def hear(self, event: dict[str, Any]) -> list[Action]: ...

    def standing(self) -> Standing: ...

    def reply(self, stderr: str, status: int) -> Reply:
        """How it came out, once the client has ended."""


class Client(Protocol):
    name: str
    reports_cost: bool

    def launch(self, request: Request) -> Launch: ...

    def reader(self, request: Request) -> Reader:
        """Made before the client starts."""

    def resume_command(self, session_id: str) -> str:
        """The line with which a person goes on with a session."""


def start_hooks(*more: str) -> dict[str, Any]:
    """Hooks that leave a sign as a session starts. What switches the guard off stops them too."""
    commands = (f': >"${SIGN_VARIABLE}"', *more)
    hooks = [{"type": "command", "command": command + SIGNATURE} for command in commands]
    return {"SessionStart": [{"hooks": hooks}]}


def describe_call(tool: str, arguments: object) -> str:
    """A tool's name, with what it works on."""
    given = arguments if isinstance(arguments, dict) else {}
    subject = next((given[key] for key in _SUBJECTS if isinstance(given.get(key), str)), None)
    return f"{tool} {subject or json.dumps(arguments, ensure_ascii=False)}"


def read_events(lines: Iterable[str | bytes]) -> Iterator[dict[str, Any]]:
    """Leaves out what a wrapper printed, and the torn last line of a session that was killed."""
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict):
            yield event


def read_new_events(path: Path, offset: int) -> tuple[list[dict[str, Any]], int]:
    """The events that a growing file holds from `offset` on, and the offset to go on from."""
    with path.open("rb") as file:
        file.seek(offset)
        whole, newline, _ = file.read().rpartition(b"\n")
    return list(read_events(whole.split(b"\n"))), offset + len(whole + newline)
