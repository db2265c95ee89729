import json
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.watch.support import serving, watching


@pytest.fixture
def url(box):
    box.plan("- [ ] One\n")
    with serving(box) as server:
        yield server.url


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
    for path in (
        "/../server.py",
        "/.leopold/PLAN.md",
        "/items/0",
        "/items/2",
        "/items/-1",
        "/items/1/diff",
    ):
        assert ask(url, path).status == 404


def test_the_page_may_load_nothing_from_elsewhere(url):
    rules = ask(url, "/").getheader("Content-Security-Policy").split("; ")
    assert "default-src 'none'" in rules
    assert {rule.partition(" ")[2] for rule in rules} == {"'none'", "'self'"}


def test_watching_writes_nothing(box):
    box.plan("- [ ] @tool echo new > made\n- [x] @tool git reset --hard\n")
    box.leopold("run")

    def files():
        return {path: path.lstat().st_ctime_ns for path in box.root.rglob("*")}

    before = files()
    with watching(box) as server:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        for path in ("/overview", "/picture", "/items/1"):
            assert ask(server.url, path).status == 200
        assert "\\n+new" in ask(server.url, "/items/1/diff").text
    assert files() == before


def test_a_plan_can_be_named_before_it_has_run(box):
    box.plan("- [ ] One\n")
    box.write("other.md", "- [x] One\n  - [x] Step\n- [ ] Two\n")
    with watching(box, "--plan", "other.md") as server:
        overview = json.loads(ask(server.url, "/overview").text)
        assert json.loads(ask(server.url, "/items/2").text)["boxes"] == [1, 2]
    assert (overview["plan"], overview["states"]) == ("other.md", ["done", "done", "open"])
    assert [task["index"] for task in overview["tasks"]] == [1, 3]


def test_a_taken_port_gets_one_line(box):
    box.plan("- [ ] One\n")
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        (line,) = box.leopold("watch", "--port", port, status=2).stderr.splitlines()
    assert line.startswith(f"leopold: Port {port} is taken. Name another with --port")


def test_outside_a_project_it_says_what_to_do(box):
    assert "leopold init" in box.leopold("watch", status=2).stderr
