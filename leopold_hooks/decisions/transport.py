"""Posts JSON to a provider, under one deadline for all requests, retries and slow bytes."""

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import requests
import urllib3

from leopold_hooks.decisions.contract import DecisionError, Json, Reason, as_text
from leopold_hooks.decisions.providers import Provider, is_loopback

_FIRST_BACKOFF = 0.25
_LARGEST_REPLY = 4 << 20
_REASONS: dict[int, Reason] = {
    400: "validation",
    401: "auth",
    403: "auth",
    422: "validation",
    429: "rate_limit",
    503: "overloaded",
    529: "overloaded",
}
_WORTH_RETRYING = ("rate_limit", "overloaded")


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Json | None:
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None

    def complaint(self) -> str:
        """What the server said. A 422 also echoes the request as `input`, which is left out."""
        fields = self.json()
        if fields is None:
            return re.sub(r"<[^<>]*>", " ", self.body.decode(errors="replace"))
        said = fields.get("error") or fields.get("message") or fields.get("detail")
        return "; ".join(
            as_text([part[key] for key in ("type", "loc", "message", "msg") if part.get(key)])
            if isinstance(part, dict)
            else as_text(part)
            for part in (said if isinstance(said, list) else [said])
        )

    def asked_delay(self) -> float | None:
        """In seconds. `retry-after` may also be a date."""
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            if re.fullmatch(r"[0-9]+(\.[0-9]*)?", amount := self.headers.get(header, "").strip()):
                return float(amount) * unit
        with suppress(ValueError, OverflowError):
            date = parsedate_to_datetime(self.headers.get("retry-after", ""))
            return max(0, date.timestamp() - time.time())
        return None


def _root_cause(error: BaseException) -> str:
    """requests wraps "Connection refused" in three layers of its own."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__


@dataclass(frozen=True)
class Connection:
    provider: Provider
    timeout_ms: int
    #: A `time.monotonic()` value.
    deadline: float
    attempts: int
    #: Called with the attempt that failed, the delay in milliseconds, and the status.
    on_retry: Callable[[int, int, int], None]

    def post(self, body: Json) -> Json:
        payload = json.dumps(body).encode()
        for attempt in range(1, self.attempts + 1):
            reply = self._exchange_in_time(payload)
            if attempt == self.attempts or _REASONS.get(reply.status) not in _WORTH_RETRYING:
                break
            asked = reply.asked_delay()
            delay = _FIRST_BACKOFF * 2 ** (attempt - 1) if asked is None else asked
            if time.monotonic() + delay >= self.deadline:
                break
            self.on_retry(attempt, round(delay * 1000), reply.status)
            time.sleep(delay)
        return self._read(reply)

    def _read(self, reply: _Reply) -> Json:
        if reply.status != 200:
            # A 403 may come from a firewall or from moderation, so only a 401 blames the key.
            blame = f" for {self.provider.auth_env or 'no key'}" if reply.status == 401 else ""
            detail = f"HTTP {reply.status}{blame}: {reply.complaint().strip() or 'no message'}"
            raise DecisionError(_REASONS.get(reply.status, "transport"), detail)
        fields = reply.json()
        if fields is None:
            raise DecisionError("malformed", "The reply is not a JSON object.")
        if fields.get("error"):
            raise DecisionError("transport", f"HTTP 200 with an error: {reply.complaint()}")
        return fields

    def _time_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def _exchange_in_time(self, payload: bytes) -> _Reply:
        """Socket timeouts restart with each byte and skip name look-ups, so a thread is raced."""
        outcome: Future[_Reply] = Future()

        def exchange() -> None:
            try:
                outcome.set_result(self._exchange(payload))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            return outcome.result(self._time_left())
        except (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise DecisionError("timeout", f"No answer within {self.timeout_ms} ms.") from None
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise DecisionError("transport", f"The request failed: {_root_cause(error)}") from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if key := self.provider.key:
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    def _exchange(self, payload: bytes) -> _Reply:
        with requests.Session() as session:
            session.trust_env = not is_loopback(self.provider.endpoint)  # no proxy for loopback
            with session.post(
                self.provider.endpoint,
                data=payload,
                headers={"Content-Type": "application/json", "Accept": "application/json"},
                auth=self._sign,  # as a plain header, the key would lose to ~/.netrc
                timeout=self._time_left(),
                allow_redirects=False,
                stream=True,
            ) as response:
                body = bytearray()
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    self._time_left()
                    body += chunk
                    if len(body) > _LARGEST_REPLY:
                        raise DecisionError("malformed", "The reply is larger than 4 MiB.")
                return _Reply(response.status_code, response.headers, bytes(body))
