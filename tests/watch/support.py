"""Starts `leopold watch` and real browsers, and looks at the page."""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from leopold_hooks.store.project import Project
from leopold_hooks.watch.server import open_server
from tests.support.agents import report


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None)


# Read on import, since each test runs in a clean environment.
CHROMIUM = _program("chromium", "chromium-browser", "google-chrome")
FIREFOX = _program("firefox-esr", "firefox")
_IS_CI = bool(os.environ.get("CI"))

PATIENCE = 60
MARKUP = '<img src=x onerror="window.hacked=1"></text></svg><script>window.hacked=1</script>'


def require(browser, name):
    if not browser:
        (pytest.fail if _IS_CI else pytest.skip)(f"This needs `{name}` on the PATH.")


def chain(count):
    """Every third item also has a route past the next."""
    lines = ["- [ ] @tool true"]
    for index in range(2, count + 1):
        lines.append(f"- [ ] (after: {index - 1}) Step {index}")
        if index % 3 == 0 and index + 2 <= count:
            lines.append(f"      @on fail -> {index + 2}")
    return "\n".join(lines) + "\n"


def until(name):
    """A line of shell that goes on once the test has made this file."""
    return f"until test -e {name}; do sleep 0.05; done"


def tries(command, folder=""):
    """A scripted turn that puts a command to the guard, as a client would. It never runs."""

    def act(request):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "session_id": "s"}
        call |= {"cwd": str(request.cwd / folder), "tool_input": {"command": command}}
        options = {"input": json.dumps(call), "text": True, "capture_output": True}
        subprocess.run(["leopold-guard"], env=os.environ | request.env, **options)
        return report()

    return act


@contextmanager
def watching(box, *words):
    """The real command's process, with the page's address as its `url`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["leopold", "watch", "--port", "0", *words]
    with subprocess.Popen(command, cwd=box.root, env=box.env, **options) as server:
        try:
            server.url = re.search(r"http://\S+", server.stdout.readline())[0]
            yield server
        finally:
            server.kill()
        assert server.stdout.read() == ""


@contextmanager
def _in_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def serving(box):
    """The same server in the test's own process, which is quicker to start."""
    return _in_thread(open_server(Project(str(box.root)), 0))


@contextmanager
def tunnel(url):
    """A proxy on loopback. While it `is_stalled`, an answer stops for good behind its headers."""

    class Handler(BaseRequestHandler):
        def handle(self):
            is_stalled = proxy.is_stalled
            with suppress(OSError), socket.create_connection(target) as server:
                server.sendall(self.request.recv(65536))
                answer = server.makefile("rb").read()
                self.request.sendall(
                    answer[: answer.find(b"\r\n\r\n") + 5] if is_stalled else answer
                )
                if is_stalled:
                    self.request.recv(1)  # until the browser gives up

    target = ("127.0.0.1", urlsplit(url).port)
    proxy = ThreadingTCPServer(("127.0.0.1", 0), Handler)
    proxy.daemon_threads, proxy.is_stalled = True, False
    proxy.url = f"http://127.0.0.1:{proxy.server_address[1]}/"
    proxy.socket.listen(64)
    with _in_thread(proxy):
        yield proxy


@contextmanager
def chromium(env):
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        sandbox = os.getuid() != 0
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, chromium_sandbox=sandbox, env=env
        )


def node(page, index):
    return page.locator(f'.node[data-index="{index}"]')


def part(page, name):
    """A section of either panel."""
    return page.locator(f'section[data-name="{name}"]')


def expect_states(page, states):
    expect(page.locator(".node .state")).to_have_text(states.split())


def expect_words(panel, *phrases):
    for phrase in phrases:
        expect(panel).to_contain_text(phrase)


def style(locator, name):
    return locator.evaluate("(element, name) => getComputedStyle(element)[name]", name)
