"""The page in a real headless Firefox, which Playwright cannot drive as it is installed."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest
from marionette_driver.marionette import Marionette

from tests.support.runs import running_driver, wait_for
from tests.watch.support import FIREFOX, MARKUP, require, until, watching

# A fresh profile calls its makers. All but loopback goes to a port of ours that takes no calls.
PREFERENCES = """\
user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "127.0.0.1");
user_pref("network.proxy.socks_port", {closed_port});
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
"""


@contextmanager
def firefox(box, closed_port):
    require(FIREFOX, "firefox-esr")
    profile = box.home / "profile"
    profile.mkdir()
    (profile / "user.js").write_text(PREFERENCES.format(closed_port=closed_port))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=box.env, start_new_session=True, **quiet) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_for(lambda: port.exists() and port.read_text())
            browser = Marionette("127.0.0.1", int(port.read_text()))
            browser.start_session()
            yield browser
            browser.delete_session()
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def test_a_run_can_be_followed(box, closed_port):
    box.write("count.sh", f"seq 200; {until('more')}; seq 201 400; {until('never')}\n")
    box.plan(
        f"## Build\n- [x] {MARKUP}\n- [ ] (after: 1) @tool sh count.sh\n  @on fail -> 3\n"
        "## Mend\n- [ ] (after: 2) @tool true\n"
    )
    with firefox(box, closed_port) as browser, running_driver(box), watching(box) as server:

        def read(selector, what="found.textContent"):
            script = f"return [...document.querySelectorAll(arguments[0])].map(found => {what})"
            return browser.execute_script(script, [selector])

        browser.navigate(server.url)
        wait_for(lambda: read(".node .state") == ["done", "running", "open"])
        assert browser.title == "Running 1/3 · app · leopold watch"
        assert (read(".section"), read(".route text")) == (["Build", "Mend"], ["fail"])
        assert read("body img, body script") == []

        running = browser.find_element("css selector", '.node[data-index="2"]')
        browser.actions.sequence("pointer", "mouse").click(running).perform()
        wait_for(lambda: "200" in "".join(read("#item pre")))
        box.write("more", "")
        wait_for(lambda: "400" in "".join(read("#item pre")))
        assert read("#item pre", "found.scrollTopMax - found.scrollTop < 4") == [True]

        server.send_signal(signal.SIGSTOP)
        wait_for(lambda: browser.title.startswith("No answer"), patience=15)
        assert read("#offline", "found.hidden") == [False]
