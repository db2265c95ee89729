import json
import os

import pytest

from leopold_hooks.guard.judge import judge_command
from leopold_hooks.store.project import Project


@pytest.fixture
def project(box):
    box.plan("- [ ] Work\n")
    box.write(".git/info/exclude", ".leopold/\n")
    return Project(str(box.root))


@pytest.fixture
def locked(box, project):
    box.write(".leopold/state.json", '{"active": true}')
    return project


@pytest.fixture
def rule(box, project):
    """The rule that refuses a line, or an empty string."""
    return lambda line, cwd="": judge_command(line, os.path.join(box.root, cwd), project).rule


@pytest.fixture
def hook(box):
    """Calls the installed guard as a client would, and returns its refusal. See `.warning`."""

    def call(tool="Bash", cwd="", env=None, **tool_input):
        payload = {
            "session_id": "s1",
            "cwd": str(box.root / cwd),
            "tool_name": tool,
            "tool_input": tool_input,
        }
        printed = box.run("leopold-guard", stdin=json.dumps(payload), env=env).stdout
        reply = json.loads(printed or "{}")
        call.warning = reply.get("systemMessage", "")
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    return call
