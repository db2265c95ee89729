import pytest

from leopold_hooks.decisions.refine import Blocker
from leopold_hooks.engine.review import read_verdict
from leopold_hooks.parsing.replies import read_report


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("```leopold-status\nSTATUS: done\n```", "done"),
        ("  ~~~ Leopold-Status\r\n  status: Blocked on the key\r\n  ~~~\r\n", "blocked"),
        ("```leopold-status\nSTATUS: needs_decision", "needs-decision"),
        ("All set.\n**STATUS:** done\nSUMMARY: x", "done"),
        (
            "```leopold-status\nSTATUS: done\n```\n```leopold-status\nSTATUS: blocked\n```",
            "blocked",
        ),
        ("```leopold-status\nSTATUS: blocked\n```\nSTATUS: done", "blocked"),
        ("```leopold-status\nSTATUS: done | blocked | needs-decision\n```", None),
        ("```leopold-status\nSTATUS: not done\n```", None),
        ("```leopold-status\nSTATUS:\ndone\n```", None),
        ("I am done.", None),
        ("STATUS: done (partially; two tests still fail)", "partial"),
        ("STATUS: done, except for the docs", "partial"),
        ("STATUS: done (3/5 tests pass)", "partial"),
        ("STATUS: done\n(partially; two tests fail)", "partial"),
        ("STATUS: done (5/5 tests pass)", "done"),
        ("STATUS: **Done** ✅ (all 12 tests pass).", "done"),
    ],
)
def test_the_status(reply, status):
    report = read_report(reply)
    assert (report and report.status) == status


@pytest.mark.parametrize(
    ("line", "signals"),
    [
        ("none", {}),
        ("", {}),
        ("a=1, b", {"a": "1", "b": "true"}),
        ('`a = x`; list="1, 2"', {"a": "x", "list": "1, 2"}),
    ],
)
def test_the_signals(line, signals):
    assert read_report(f"STATUS: done\nSIGNALS: {line}\nNEXT: x=1").signals == signals


def test_a_wrapped_summary_is_kept_whole():
    block = "STATUS: done\nSUMMARY: Added the parser.\n  Note: it\nreads TOML.\nSIGNALS: a=1\nmore"
    report = read_report(f"```leopold-status\n{block}\n```\nBye.")
    assert (report.summary, report.signals) == (
        "Added the parser. Note: it reads TOML.",
        {"a": "1"},
    )


@pytest.mark.parametrize(
    "rest",
    ["API: v2 is gone", "  status: 404 comes back", "Status: 404", "- Next: b", "\nAnd more."],
)
def test_so_is_one_that_looks_like_fields_or_has_paragraphs(rest):
    report = read_report(f"```leopold-status\nSTATUS: done\nSUMMARY: The\n{rest}\nNEXT: x\n```")
    assert report.summary == f"The {rest.strip()}"


def test_the_prose_is_the_reply_without_its_block():
    reply = "```sh\nls\n```\n```leopold-status\nSTATUS: done\n```\nBye."
    assert read_report(reply).prose == "```sh\nls\n```\nBye."


@pytest.mark.parametrize(
    ("reply", "blockers"),
    [
        ('Looks {fine}.\n```json\n{"ok": true}\n```', []),
        ('{"ok": true, "blocking": [{"issue": "x", "severity": "nit"}]}', []),
        ('{"ok": true, "blocking": [{"file": "a", "issue": "x"}]}', [Blocker("a", "x")]),
        ('{"ok": true} No: {"ok": false, "summary": "bad"}', [Blocker("", "bad")]),
        ('{"ok": "yes"}', None),
        ('{"earlier": {"ok": true}, "ok": fal', None),
        ("LGTM", None),
    ],
)
def test_a_verdict_passes_only_if_it_says_so_and_has_no_blocker(reply, blockers):
    verdict = read_verdict(reply)
    assert (verdict and verdict.blockers) == blockers
