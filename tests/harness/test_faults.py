from datetime import datetime

import pytest

from leopold_hooks.harness.faults import classify, stated_wait


@pytest.mark.parametrize(
    ("message", "status", "fault"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", None, "rate_limit"),
        ("You’ve hit your usage limit. Try again later.", None, "rate_limit"),
        ("You've hit your 5-hour limit · resets 8:52am (UTC)", None, "rate_limit"),
        ("stream disconnected before completion: Rate limit reached", None, "rate_limit"),
        ("unexpected status 529 <unknown status code>: busy", None, "outage"),
        ("We’re currently experiencing high demand", None, "outage"),
        ("API Error: Connection refused (ECONNREFUSED)", None, "outage"),
        ("Request timed out", 408, "outage"),
        ("unexpected status 401 Unauthorized: no, url: http://127.0.0.1:429/v1", None, "auth"),
        ("Not logged in · Please run /login", None, "auth"),
        ("Quota exceeded. Check your plan and billing details.", None, "auth"),
        ("Credit balance is too low", 400, "auth"),
        ("unexpected status 404 Not Found: no model named rate-limit", None, "error"),
        ("Prompt is too long", 400, "error"),
        ("", None, "error"),
        ("You have reached your specified workspace API usage limits.", 400, "rate_limit"),
        ("API Error: Server error mid-response.", None, "outage"),
        ("API Error: Your computer went to sleep mid-response.", None, "outage"),
        ("Your computer went to sleep before a response was produced.", None, "outage"),
        ("API returned an empty or malformed response (HTTP 200)", 200, "outage"),
        ("You hit your spend cap set by the owner of your workspace.", None, "auth"),
        ("You’ve hit your usage limit. Upgrade to Pro, or try again later.", None, "rate_limit"),
        ("The model requires a newer version of Codex. Please upgrade.", 400, "auth"),
        ("stream disconnected before completion: stream closed", None, "outage"),
        ("No connector has that name", None, "error"),
    ],
)
def test_classify(message, status, fault):
    assert classify(message, status) == fault


@pytest.mark.parametrize(
    ("message", "kind", "fault"),
    [
        ("Something new went wrong", "server_error", "outage"),
        ("Something new went wrong", "usage_limit_exceeded", "rate_limit"),
        ("Something new went wrong", "billing_error", "auth"),
        ("Too much text about a rate limit", "context_window_exceeded", "error"),
        ("Request timed out", "other", "outage"),
    ],
)
def test_the_clients_own_name_for_an_error_goes_before_its_words(message, kind, fault):
    assert classify(message, kind=kind) == fault


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Rate limit reached. Please try again in 1.5s. Visit the docs.", 1.5),
        ("Please try again in 250ms.", 0.25),
        ("Please try again in 6m12s.", 372),
        ("Try again in 2 days 3 hours 5 minutes.", 183_900),
        ("… or try again at 8:50 PM.", 51 * 60),
        ("Try again at Jan 3rd, 2027 12:05 AM.", 28 * 3600 + 6 * 60),
        ("Try again at 7:00 PM.", None),
        ("Try again at 25:00 PM.", None),
        ("This is usually temporary — try again in a moment.", None),
    ],
)
def test_stated_wait(message, seconds):
    assert stated_wait(message, now=datetime(2027, 1, 1, 20, 0)) == seconds
