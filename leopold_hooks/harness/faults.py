"""Tells from a client's last words whether waiting will help, and for how long."""

import re
from datetime import datetime, timedelta

from leopold_hooks.harness.session import Fault
from leopold_hooks.parsing.text import one_line

_DETAIL_WIDTH = 400
_STATUS = re.compile(r"(?:status:?|API Error:) (\d{3})\b")
# An empty account comes as a 400 or a 429, and no wait mends it.
_NO_CREDIT = re.compile(r"credit balance|quota exceeded|insufficient_quota|out of credits", re.I)
_WORDS: dict[Fault, str] = {
    "rate_limit": r"rate.limit|usage limit|hit your [\w -]*limit|too many requests",
    "auth": r"api.key|not logged in|/login|(log|sign) in again|unauthorized|authenticat"
    r"|missing environment variable",
    "outage": r"overloaded|high demand|at capacity|connect|timed out|error sending request",
}
_DELAY = re.compile(r"try again in ((?:[\d.]+ ?[a-z]+ ?)+)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_CLOCK = re.compile(r"try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)", re.I)


def classify(message: str, status: int | None = None) -> Fault:
    """`status` is the HTTP status, where the client gives it apart from the message."""
    if _NO_CREDIT.search(message):
        return "auth"
    if status is None and (found := _STATUS.search(message)):
        status = int(found[1])
    if status is None:
        faults = (fault for fault, words in _WORDS.items() if re.search(words, message, re.I))
        return next(faults, "error")
    if status in (401, 402, 403):
        return "auth"
    if status == 429:
        return "rate_limit"
    return "outage" if status == 408 or status >= 500 else "error"


def stated_wait(message: str, now: datetime) -> float | None:
    """The seconds until the time that a message names. `now` is local time, as Codex prints it."""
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


def last_words(name: str, stderr: str, status: int) -> str:
    """For a client that ended without a result."""
    ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
    said = " ".join(stderr.strip().splitlines()[-3:])
    return brief(f"{name} {ending}: {said}" if said else f"{name} {ending} and gave no answer")
