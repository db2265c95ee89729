"""A decision provider on loopback, which answers from a script or misbehaves on purpose.

with ScriptedProvider(answers(destructive=score(3))) as provider:
    configure(box, provider, "permission")
"""

import json
import math
import socket
import struct
import threading
from dataclasses import dataclass, field

from tests.support.box import CHECKOUT
from tests.support.server import Handler, LoopbackServer

MODEL = "jev-1.13.0"


@dataclass(frozen=True)
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict


HANG, RESET, TRICKLE_HEADERS, TRICKLE_BODY = "hang", "reset", "trickle headers", "trickle body"
#: Each way to misbehave, and the failure that it must be reported as.
MISBEHAVIOURS = {
    "hangs": (HANG, "timeout"),
    "trickles its headers": (TRICKLE_HEADERS, "timeout"),
    "trickles its body": (TRICKLE_BODY, "timeout"),
    "resets": (RESET, "transport"),
    "answers garbage": (Reply("<html>\x00\x1b[2J"), "malformed"),
    "answers 401": (Reply({"error": "bad key"}, 401), "auth"),
    "answers 429": (Reply({"error": "slow down"}, 429, {"retry-after": "60"}), "rate_limit"),
    "answers 500": (Reply("oops", 500), "transport"),
}


def noul(probability):
    return {"type": "noul", "noul": probability}


def choice(option, confidence=0.95):
    shares = {option: 1}
    return {"type": "choice", "choice": option, "confidence": confidence, "probabilities": shares}


def score(value, confidence=0.9):
    shares = {str(level): round(max(0, 1 - abs(value - level)), 2) for level in range(4)}
    fields = {"probabilities": shares, "legend": {level: f"level {level}" for level in shares}}
    return {"type": "score", "score": value, "confidence": confidence, **fields}


def answers(**by_question):
    usage = {"input_tokens": 120, "output_tokens": 12}
    return Reply({"model": MODEL, "usage": usage, "answers": by_question})


def completion(label, candidates=None, tokens=('{"', "answer", '":', ' "', "§", '"}')):
    """A chat reply. `candidates` are the probabilities at the token that holds `§`, the label."""
    top = [{"token": token, "logprob": math.log(p)} for token, p in (candidates or {}).items()]
    content = [
        {"token": token.replace("§", label), "top_logprobs": top if "§" in token else []}
        for token in tokens
    ]
    message = {"role": "assistant", "content": "".join(token["token"] for token in content)}
    logprobs = {"content": content} if candidates else None
    return Reply({"model": "served-model", "choices": [{"message": message, "logprobs": logprobs}]})


class ScriptedProvider(LoopbackServer):
    """Each turn is a reply, a misbehaviour, or a function of the request. The last one repeats."""

    def __init__(self, *turns):
        super().__init__(_Handler)
        self.is_closed = threading.Event()
        self.was_hung_up_on = threading.Event()
        self.script(*turns)

    def __exit__(self, *_):
        self.is_closed.set()
        super().__exit__()

    def script(self, *turns):
        self._turns = list(turns)

    def answer(self, request):
        self.requests.append(request)
        turn = self._turns.pop(0) if len(self._turns) > 1 else self._turns[0]
        return turn(request.body) if callable(turn) else turn


class _Handler(Handler):
    def do_POST(self):
        provider = self.server
        body = json.loads(self.read_body())
        headers = {name.lower(): value for name, value in self.headers.items()}
        turn = provider.answer(Received(self.path, headers, body))
        if turn == HANG:
            provider.is_closed.wait()
        elif turn == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif turn == TRICKLE_HEADERS:
            self._trickle(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        elif turn == TRICKLE_BODY:
            self._trickle(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
        else:
            text = turn.body if isinstance(turn.body, str) else json.dumps(turn.body)
            self.reply(turn.status, text, turn.headers)

    def _trickle(self, opening):
        provider = self.server
        try:
            self.wfile.write(opening)
            while not provider.is_closed.wait(0.02):
                self.wfile.write(b" ")
        except ConnectionError:
            provider.was_hung_up_on.set()


def shipped_catalog(name):
    return json.loads((CHECKOUT / f"templates/decisions/{name}.json").read_text())


def write_document(box, name, document):
    return box.write(f".leopold/decisions/{name}.json", json.dumps(document, indent=2))


def configure(box, provider, *catalogs, name="jev", route="/v1/systemone", **fields):
    """Points the box's project at the provider, and gives it these shipped catalogs."""
    descriptor = {"endpoint": provider.url + route, "model": MODEL, "calibrated": True, **fields}
    config = {"version": "decisions/1.0", "provider": name, "providers": {name: descriptor}}
    write_document(box, "config", config)
    for catalog in catalogs:
        write_document(box, catalog, shipped_catalog(catalog))


def ledger_rows(box):
    path = box.root / ".leopold/decisions/ledger.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
