"""The chat wire, checked against a real server. Opt-in, since it needs a model file:

LLAMA_SERVER=/path/to/llama-server LLAMA_MODEL=/path/to/instruct.gguf pytest -k llama_cpp
"""

import os
import socket
import subprocess
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest
import requests

from tests.support.provider import configure

SERVER, MODEL = os.environ.get("LLAMA_SERVER"), os.environ.get("LLAMA_MODEL")
KEY = "key-of-the-local-server"

pytestmark = pytest.mark.skipif(
    not (SERVER and MODEL), reason="set LLAMA_SERVER and LLAMA_MODEL to run it"
)


def wait_until_ready(server, url):
    while server.poll() is None:
        with suppress(requests.ConnectionError):
            if requests.get(f"{url}/health", timeout=60).ok:
                return
        time.sleep(0.2)
    pytest.fail(f"llama-server exited {server.returncode}")


@pytest.fixture
def llama():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} -c 2048 -np 1 -t 1 --alias local --api-key {KEY}"
    with subprocess.Popen([SERVER, "-m", MODEL, *options.split()]) as server:
        try:
            wait_until_ready(server, url)
            yield SimpleNamespace(url=url)
        finally:
            server.kill()


def test_a_real_server_gives_a_distribution_for_each_type(box, llama, ask_triage):
    descriptor = {"auth_env": "LLAMA_KEY", "timeout_ms": 300_000}
    configure(box, llama, "triage", name="llama", route="/v1/chat/completions", **descriptor)
    os.environ["LLAMA_KEY"] = "another-key"
    assert ask_triage("kind").failure.reason == "auth"

    os.environ["LLAMA_KEY"] = KEY
    report = {"title": "Crash on save", "body": "Saving a file crashes the app and loses it."}
    result = ask_triage("kind", "severity", "needs_repro", state={"item": report})
    assert result.failure is None
    kind, severity, needs_repro = result.answers.values()
    assert [answer.estimated for answer in result.answers.values()] == [False] * 3
    for answer in (kind, severity):
        assert sum(answer.probabilities.values()) == pytest.approx(1)
        assert sum(share > 0 for share in answer.probabilities.values()) > 1
    assert 0 < needs_repro.value < 1
    assert kind.model == "local"
