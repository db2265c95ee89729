"""Asks Codex which hooks and settings it would load, and spells settings as its flags."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from leopold_hooks.errors import InputError
from leopold_hooks.harness.hooks import Json
from leopold_hooks.harness.session import read_events

_PATIENCE = 60  # seconds


@dataclass(frozen=True)
class LoadedHook:
    key: str
    event: str
    command: str
    is_from_flag: bool
    is_enabled: bool
    is_trusted: bool
    hash: str


@dataclass(frozen=True)
class Loaded:
    hooks: list[LoadedHook]
    config: Json
    complaints: list[str]  # about files of hooks that it skipped


def toml_value(value: object) -> str:
    """An inline TOML value. Other than tables, what we write is spelt as in JSON."""
    if isinstance(value, Mapping):
        pairs = (f"{toml_value(key)}={toml_value(item)}" for key, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def config_flags(settings: Mapping[str, object]) -> list[str]:
    return [
        word for key, value in settings.items() for word in ("-c", f"{key}={toml_value(value)}")
    ]


def _ask(command: Sequence[str], cwd: Path, questions: Mapping[str, Json]) -> dict[str, Json]:
    """The app server's answers by method. It drops open questions once its input ends."""
    client = {"clientInfo": {"name": "leopold", "version": "1"}}
    messages = [
        {"id": "initialize", "method": "initialize", "params": client},
        {"method": "initialized"},
        *({"id": method, "method": method, "params": asked} for method, asked in questions.items()),
    ]
    answers: dict[str, Json] = {}
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with (
        suppress(OSError),  # a program that does not start, or ends early, gives no answers
        subprocess.Popen(
            command, cwd=cwd, stdin=pipe, stdout=pipe, stderr=quiet, text=True
        ) as server,
    ):
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_PATIENCE, server.terminate)
        watchdog.start()
        try:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            for answer in read_events(server.stdout):
                if answer.get("id") in questions:
                    answers[answer["id"]] = answer.get("result", {})
                if len(answers) == len(questions):
                    break
        finally:
            watchdog.cancel()
    return answers


def inspect_codex(program: str, cwd: Path, flags: Sequence[str] = ()) -> Loaded:
    questions: dict[str, Json] = {
        "hooks/list": {"cwds": [str(cwd)]},
        "config/read": {"cwd": str(cwd)},
    }
    answers = _ask([program, *flags, "app-server"], cwd, questions)
    if not all(answers.get(method) for method in questions):
        raise InputError(
            "Codex did not say which hooks it loads. "
            "Run `codex` to see whether it starts, and update it if it is old."
        )
    listing = answers["hooks/list"]["data"][0]
    hooks = [
        LoadedHook(
            key=hook["key"],
            event=hook["eventName"][0].upper() + hook["eventName"][1:],
            command=hook.get("command") or "",
            is_from_flag=hook["source"] == "sessionFlags",
            is_enabled=hook["enabled"],
            is_trusted=hook["trustStatus"] in ("trusted", "managed"),
            hash=hook["currentHash"],
        )
        for hook in listing["hooks"]
    ]
    return Loaded(hooks, answers["config/read"]["config"], listing.get("warnings", []))
