import socket
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from leopold_hooks.store.project import Project
from leopold_hooks.watch.server import open_server
from tests.watch.support import watching


@pytest.fixture
def url(box):
    box.plan("- [ ] One\n")
    with open_server(Project(str(box.root)), 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server.url
        server.shutdown()


def ask(url, path, method="GET", hosts=("127.0.0.1",)):
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.putrequest(method, path, skip_host=True)
        for host in hosts:
            connection.putheader("Host", host)
        connection.endheaders()
        response = connection.getresponse()
        response.text = response.read().decode()
    return response


@pytest.mark.parametrize("host", ["127.0.0.1:4179", "localhost:9000", "LOCALHOST"])
def test_its_own_names_are_served(url, host):
    assert ask(url, "/overview", hosts=[host]).status == 200


@pytest.mark.parametrize(
    "hosts",
    [
        [],
        ["example.invalid"],
        ["localhost.example.invalid"],
        ["127.0.0.1.example.invalid:4179"],
        ["localhost:80@example.invalid"],
        ["localhost", "example.invalid"],
    ],
)
def test_a_foreign_host_is_refused(url, hosts):
    for path in ("/", "/overview"):
        response = ask(url, path, hosts=hosts)
        assert (response.status, response.text) == (403, f"Open {url} instead.\n")


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_nothing_can_be_sent(url, method):
    assert ask(url, "/overview", method).status == 501


def test_no_other_file_is_served(url):
    ask(url, "/overview")
    assert ask(url, "/items/1").status == 200
    for path in ("/../server.py", "/.leopold/PLAN.md", "/items/0", "/items/2", "/items/-1"):
        assert ask(url, path).status == 404


def test_the_page_may_load_nothing_from_elsewhere(url):
    rules = ask(url, "/").getheader("Content-Security-Policy").split("; ")
    assert "default-src 'none'" in rules
    assert {rule.partition(" ")[2] for rule in rules} == {"'none'", "'self'"}


def test_watching_writes_nothing(box):
    box.plan("- [ ] @tool touch made\n")
    box.leopold("run")

    def files():
        return {path: path.lstat().st_ctime_ns for path in box.root.rglob("*")}

    before = files()
    with watching(box) as url:
        assert urlsplit(url).hostname == "127.0.0.1"
        for path in ("/overview", "/picture", "/items/1"):
            assert ask(url, path).status == 200
    assert files() == before


def test_a_taken_port_gets_one_line(box):
    box.plan("- [ ] One\n")
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        (line,) = box.leopold("watch", "--port", port, status=2).stderr.splitlines()
    assert line.startswith(f"leopold: Port {port} is taken. Name another with --port")


def test_outside_a_project_it_says_what_to_do(box):
    assert "leopold init" in box.leopold("watch", status=2).stderr
