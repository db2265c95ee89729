"""Tells from a client's last words whether waiting will help, and for how long."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from leopold_hooks.harness.session import Fault
from leopold_hooks.parsing.text import one_line

_DETAIL_WIDTH = 400
_STATUS = re.compile(r"(?:status:?|API Error:) (\d{3})\b")
#: Words for what the clients' fields lump together with another fault, or leave out.
_TELLTALES: dict[Fault, str] = {
    # An empty or capped account comes as a 400 or a 429, and no wait mends it.
    "auth": r"credit balance|quota exceeded|insufficient_quota|out of credits|spend cap"
    r"|chatgpt plan, upgrade|requires a newer version",
    "rate_limit": r"reached your specified (\w+ )?API usage limits",  # a 400
    "error": r"content_filter|incomplete response returned",  # Codex words it as a lost connection
    "unsafe": r"sandbox required but unavailable",
}
#: By Claude Code's `error` or `api_error`, and by Codex's `codex_error_info`.
_KINDS: dict[Fault, tuple[str, ...]] = {
    "auth": ("authentication_failed", "billing_error", "oauth_org_not_allowed", "unauthorized"),
    "rate_limit": ("rate_limit", "rate_limit_exceeded", "usage_limit_exceeded"),
    "outage": (
        *("server_error", "overloaded", "unexpected_response"),
        *("server_overloaded", "internal_server_error"),
    ),
    "error": ("model_not_found", "context_window_exceeded", "bad_request", "cyber_policy"),
}
_WORDS: dict[Fault, str] = {
    "rate_limit": r"rate.limit|usage limit|hit your [\w -]*limit|too many requests",
    "auth": r"api.key|not logged in|/login|(log|sign) in again|unauthorized|authenticat"
    r"|missing environment variable|upgrade to",
    "outage": r"overloaded|high demand|at capacity|\b(re|dis)?connect(ion|ing|ed)?\b|ECONN"
    r"|timed out|error sending request|mid-response|empty or malformed response|went to sleep"
    r"|response (stalled|stopped arriving|never arrived)",
}
_REGAINED = re.compile(r"regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")
_DELAY = re.compile(r"try again in ((?:[\d.]+ ?[a-z]+ ?)+)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_CLOCK = re.compile(r"try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)", re.I)


def _by_words(table: dict[Fault, str], message: str) -> Fault | None:
    return next((fault for fault, words in table.items() if re.search(words, message, re.I)), None)


def classify(message: str, status: int | None = None, kind: str = "") -> Fault:
    """`status` is the HTTP status and `kind` the client's name for the error, if it has them."""
    by_kind = next((fault for fault, kinds in _KINDS.items() if kind in kinds), None)
    if fault := _by_words(_TELLTALES, message) or by_kind:
        return fault
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1])
    if status is None or status < 400:
        return _by_words(_WORDS, message) or "error"
    if status in (401, 402, 403):
        return "auth"
    if status == 429:
        return "rate_limit"
    return "outage" if status == 408 or status >= 500 else "error"


def stated_wait(message: str, now: datetime) -> float | None:
    """The seconds until the time that a message names. `now` is local time, as Codex prints it."""
    if day_and_time := _REGAINED.search(message):
        with suppress(ValueError):
            reset = datetime.fromisoformat("{}T{}Z".format(*day_and_time.groups()))
            return max(reset.timestamp() - now.timestamp(), 0) or None
    if delay := _DELAY.search(message):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[smhd])", delay[1])
        return sum(float(amount) * _SECONDS[unit] for amount, unit in parts) or None
    if not (found := _CLOCK.search(message)):
        return None
    day = found[1] + found[2] if found[1] else f"{now:%b %d, %Y}"
    try:
        reset = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p")
    except ValueError:
        return None
    # The seconds are cut off, so the limit may last until the end of that minute.
    wait = (reset + timedelta(minutes=1)).timestamp() - now.timestamp()
    return wait if wait > 0 else None


def brief(message: str) -> str:
    return one_line(message, _DETAIL_WIDTH)


def hooks_are_off(client: str) -> str:
    return (
        f"{client} started a session without running our hooks, so the guard would be off. "
        "A policy of your organisation may switch them off: ask your administrator."
    )


def last_words(name: str, stderr: str, status: int) -> str:
    """For a client that ended without a result."""
    ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    said = " ".join(stderr.strip().splitlines()[-3:])
    return brief(f"{name} {ending}: {said}" if said else f"{name} {ending} and gave no answer")
