"""The real Claude Code and Codex, wired to a scripted model and to nothing else."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import pytest

from leopold_hooks.harness.codex import inspect_codex
from tests.support.model import ScriptedModel
from tests.support.network import is_isolated

_PROGRAMS = {
    "claude": ("claude_agent_sdk", "_bundled/claude"),
    "codex": ("codex_cli_bin", "bin/codex"),
}
_IN_CI = bool(os.environ.get("CI"))  # read now: each test starts with a clean environment
#: TEST_CLAUDE and TEST_CODEX name the programs of other versions to test with.
_OTHER_VERSIONS = {n: path for n in _PROGRAMS if (path := os.environ.get(f"TEST_{n.upper()}"))}
_DUMMY_KEY = "dummy-key-for-the-scripted-model"
_CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""

#: Runs a test once for each client, whose name it takes as `harness`.
on_both_clients = pytest.mark.parametrize(
    "harness", [pytest.param(name, marks=pytest.mark.clients) for name in _PROGRAMS]
)


def _unavailable(reason):
    (pytest.fail if _IN_CI else pytest.skip)(reason)


def _program(name):
    if name in _OTHER_VERSIONS:
        return Path(_OTHER_VERSIONS[name])
    package, path = _PROGRAMS[name]
    spec = find_spec(package)
    program = spec and Path(spec.origin).parent / path
    if not (program and program.exists()):
        _unavailable(f"The real {name} is missing: install the project's `test` extra.")
    return program


def connect(box, model):
    """Put both clients on the box's PATH. It may be called again with another model."""
    if sys.platform == "linux" and not is_isolated():
        _unavailable("The real clients are only started in a network with nothing but loopback.")
    programs, temporary = box.home / "clients", box.home / "tmp"
    claude_home, codex_home = box.home / ".claude", box.home / ".codex"
    for folder in (programs, temporary, claude_home, codex_home):
        folder.mkdir(exist_ok=True)
    for name in _PROGRAMS:
        if not (programs / name).exists():
            (programs / name).symlink_to(_program(name))
    (codex_home / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
    box.env |= {
        "PATH": f"{programs}{os.pathsep}{box.env['PATH']}",
        # Codex will not set up a home that lies inside the temporary folder.
        "TMPDIR": str(temporary),
        "CLAUDE_CONFIG_DIR": str(claude_home),
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": _DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "CODEX_HOME": str(codex_home),
        "SCRIPTED_API_KEY": _DUMMY_KEY,
    }


def run_with(box, harness, script, *words, status=0):
    """Run the plan on a real client. Returns the model, whose `done` is the finished command."""
    with ScriptedModel(script) as model:
        connect(box, model)
        model.done = box.leopold("run", "--harness", harness, *words, status=status)
    return model


def configure_codex(box, text):
    """Add to the person's config: top-level keys first, and then tables."""
    path = box.home / ".codex/config.toml"
    keys, bracket, tables = text.partition("\n[")
    path.write_text(f"{keys}\n{path.read_text()}{bracket}{tables}\n")


def trust_in_codex(box, folder, *, hooks=True):
    """Save what Codex saves when a person trusts a project, and then its hooks."""
    with (box.home / ".codex/config.toml").open("a", buffering=1) as config:
        config.write(f'[projects."{box.root}"]\ntrust_level = "trusted"\n')
        with mock.patch.dict(os.environ, box.env):
            loaded = inspect_codex(str(_program("codex")), folder).hooks
        for hook in loaded if hooks else ():
            config.write(f'[hooks.state."{hook.key}"]\ntrusted_hash = "{hook.hash}"\n')


def open_client(box, harness, prompt="Go.", **options):
    """Start a client as a person would: with the hooks of its config files, and no others."""
    arguments = {
        "claude": ("--print", "--allowedTools=Bash,Write"),
        "codex": ("exec", "--sandbox=danger-full-access", "-"),
    }
    return box.run(harness, *arguments[harness], stdin=prompt, **options)
