"""The hooks in `hooks/`, with commands that start the programs of this install."""

import json
import os
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any

from leopold_hooks.errors import InputError
from leopold_hooks.harness.registry import CLIENTS, SIGNATURE
from leopold_hooks.shipped import shipped_text

Json = dict[str, Any]

GUARD_EVENT, PERMISSION_EVENT, STOP_EVENT = "PreToolUse", "PermissionRequest", "Stop"


def find_program(name: str) -> Path:
    """The PATH is no guide: it may lack this install, or lead to another."""
    folders = (
        Path(sys.argv[0]).resolve().parent,
        Path(sysconfig.get_path("scripts")),
        Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))),
    )
    for folder in folders:
        if os.access(folder / name, os.X_OK):
            return folder / name
    raise InputError(f"{name} is missing from {folders[1]}. Install leopold-hooks again.")


def _refusal(event: str, reason: str) -> Json:
    if event == GUARD_EVENT:
        decision: Json = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    else:
        decision = {"decision": {"behavior": "deny", "message": reason}}
    return {"hookSpecificOutput": {"hookEventName": event, **decision}}


def _warning(message: str) -> str:
    return shlex.quote(json.dumps({"systemMessage": message}))


def hook_command(event: str, program: Path) -> str:
    """One line of shell that starts the program, and still answers if it has gone."""
    start = shlex.quote(str(program))
    if event == STOP_EVENT:
        # It must let the agent stop if it fails, or Codex goes round for ever. Claude Code shows
        # the model this line with every item, so the warning claims nothing.
        return f"{start} || echo {_warning('leopold init repairs a broken Stop hook')}{SIGNATURE}"
    problem = f"{program.name} failed to run. If its install has moved, leopold init repairs it."
    lines = shipped_text("hooks/gatekeeper.sh").splitlines()
    script = " ".join(line.strip() for line in lines if not line.startswith("#"))
    script = script.replace("@REFUSAL@", shlex.quote(json.dumps(_refusal(event, problem))))
    return script.replace("@WARNING@", _warning(problem)).replace("@PROGRAM@", start) + SIGNATURE


def is_ours(command: object) -> bool:
    return isinstance(command, str) and command.endswith(SIGNATURE)


def program_of(command: str) -> Path:
    """The program that one of our commands starts."""
    return Path(shlex.split(command)[0])


def shipped_config(harness: str) -> Json:
    config: Json = json.loads(
        shipped_text(f"hooks/{CLIENTS[harness].loads_files_of or harness}.json")
    )
    return config


def hook_config(harness: str) -> Json:
    """What `init` adds to the client's settings."""
    config = shipped_config(harness)
    for event, groups in config["hooks"].items():
        for group in groups:
            for hook in group["hooks"]:
                hook["command"] = hook_command(event, find_program(hook["command"]))
    return config


def guard_config(harness: str) -> Json:
    """What `init --global` adds. It is the very hook of `init`, so that a client can run one."""
    return {"hooks": {GUARD_EVENT: hook_config(harness)["hooks"][GUARD_EVENT]}}


def session_hooks(harness: str) -> Json:
    """What the driver adds to each of its sessions, by event."""
    hooks = hook_config(harness)["hooks"]
    return {event: hooks[event] for event in (GUARD_EVENT, PERMISSION_EVENT)}
