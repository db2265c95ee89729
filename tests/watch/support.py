"""Starts `leopold watch` and a real Chromium."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Read on import, since each test runs in a clean environment.
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
IS_CI = bool(os.environ.get("CI"))

MARKUP = '<img src=x onerror="window.hacked=1"></text></svg><script>window.hacked=1</script>'


def chain(count):
    """Every third item also has a route past the next."""
    lines = ["- [ ] @tool true"]
    for index in range(2, count + 1):
        lines.append(f"- [ ] (after: {index - 1}) Step {index}")
        if index % 3 == 0 and index + 2 <= count:
            lines.append(f"      @on fail -> {index + 2}")
    return "\n".join(lines) + "\n"


@contextmanager
def watching(box):
    """The page's address."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["leopold", "watch", "--port", "0"]
    with subprocess.Popen(command, cwd=box.root, env=box.env, **options) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
        assert server.stdout.read() == ""


@contextmanager
def chromium(env):
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        sandbox = os.getuid() != 0
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, chromium_sandbox=sandbox, env=env
        )
