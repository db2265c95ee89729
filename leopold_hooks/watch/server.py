"""The page's HTTP server: loopback only, GET only, and a fixed list of things to get."""

import errno
import json
import re
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import PurePath
from socketserver import ThreadingTCPServer

from leopold_hooks.errors import InputError, LeopoldError
from leopold_hooks.picture.svg import style_sheet
from leopold_hooks.store.project import Project
from leopold_hooks.watch.item import diff_view
from leopold_hooks.watch.scene import Scene

DEFAULT_PORT = 4179
_ADDRESS = "127.0.0.1"
# Any port, since a tunnel may change it. It is the name that gives DNS rebinding away.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", re.IGNORECASE)
_ITEM = re.compile(r"/items/([0-9]{1,9})")
_DIFF = re.compile(r"/items/([0-9]{1,9})/diff")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".json": "application/json",
    ".txt": "text/plain",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

Content = tuple[str, str]  # a suffix from _TYPES, and the text


def _static_files() -> dict[str, Content]:
    found = {
        f"/{file.name}": (suffix, file.read_text("utf-8"))
        for file in files("leopold_hooks.watch").joinpath("static").iterdir()
        if (suffix := PurePath(file.name).suffix) in _TYPES
    }
    return found | {"/": found["/index.html"], "/picture.css": (".css", style_sheet())}


class Server(ThreadingTCPServer):
    """Not `HTTPServer`, which asks the resolver for its own name and can hang when offline."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64  # a browser asks for all of the page's files at once

    def __init__(self, project: Project, port: int, plan: str | None = None) -> None:
        self._static = _static_files()
        self._scene = Scene(project, plan)
        self._scene_lock = threading.Lock()
        super().__init__((_ADDRESS, port), _Handler)

    @property
    def url(self) -> str:
        return f"http://{_ADDRESS}:{self.server_address[1]}/"

    def content(self, path: str) -> Content | None:
        if path in self._static:
            return self._static[path]
        if named := _DIFF.fullmatch(path):
            return self._diff(int(named[1]))
        with self._scene_lock:
            if path == "/overview":
                return ".json", json.dumps(self._scene.overview())
            if path == "/picture" and (picture := self._scene.picture()):
                return ".svg", picture
            if (named := _ITEM.fullmatch(path)) and (item := self._scene.item(int(named[1]))):
                return ".json", json.dumps(item)
        return None

    def _diff(self, index: int) -> Content | None:
        """A large one takes git a while, and the page's other questions must not wait for it."""
        with self._scene_lock:
            changes = self._scene.changes(index)
        try:
            return changes and (".json", json.dumps(diff_view(*changes)))
        except (LeopoldError, OSError) as error:
            return ".json", json.dumps({"problem": f"The changes cannot be read: {error}"})

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a closed tab is no fault
            super().handle_error(request, client_address)  # type: ignore[arg-type]


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if not _OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            self._reply(HTTPStatus.FORBIDDEN, (".txt", f"Open {self.server.url} instead.\n"))
        elif content := self.server.content(self.path.partition("?")[0]):
            self._reply(HTTPStatus.OK, content)
        else:
            self._reply(HTTPStatus.NOT_FOUND, (".txt", "There is no such page.\n"))

    def _reply(self, status: HTTPStatus, content: Content) -> None:
        suffix, body = content[0], content[1].encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{_TYPES[suffix]}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The page asks twice a second, which would fill the terminal."""


def open_server(project: Project, port: int, plan: str | None = None) -> Server:
    try:
        return Server(project, port, plan)
    except OSError as error:
        cause = "is taken" if error.errno == errno.EADDRINUSE else f"is closed ({error.strerror})"
        raise InputError(
            f"Port {port} {cause}. Name another with --port N, or any free one with --port 0."
        ) from None
