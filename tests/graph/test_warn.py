import re

import pytest

from leopold_hooks.graph.report import Report, format_findings
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.read import parse_plan
from tests.graph.support import MIGRATION, warnings_of
from tests.support.box import CHECKOUT

A = "- [ ] First\n"
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
SHOWN_PLAN = re.compile(r"^( *)(`{3,})markdown\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("text", "code", "line", "hint"),
    [
        (A + "- [ ] (after: 2) b", "ignored-after", 2, "itself"),
        (A + "- [ ] (after: 3) b\n- [ ] c", "ignored-after", 2, "Move item 3 above"),
        (A + "- [ ] (after: 1, 40) b", "ignored-after", 2, "does not exist"),
        (A + "- [ ] b (after: 1)", "ignored-after", 2, "Move it to the start"),
        (A + "- [ ] b\n\nProse\n\n(after: 1)", "ignored-after", 6, "belongs to no item"),
        *[
            (f"{A}- [ ] {slip} b", "ignored-after", 2, "Write it as `(after: 1, 2)`")
            for slip in (
                *("(after 1)", "(aftr: 1)", "(after: #1)", "(after: 1-2)", "(after:)"),
                *("[after: 1]", "(depends on: 1)", "after: 1", "(after: one)", "(after: 1"),
            )
        ],
        (A + "  @emits a=1", "unknown-marker", 2, "`@emit`"),
        (A + "  @need a", "unknown-marker", 2, "`@needs`"),
        (A + "  @if fail -> 2", "unknown-marker", 2, "`@on`"),
        (A + "  @after 1", "unknown-marker", 2, "`(after: N)`"),
        (A + "  @node gaet", "unknown-marker", 2, "`@node gate`"),
        (A + "  - @gate security Read it", "unknown-marker", 2, "Start an indented line"),
        (A + "# Next\n  @on fail -> 1", "unknown-marker", 3, "belongs to no item"),
        ("- [ ] @verfy It boots", "unknown-marker", 1, "`@verify`"),
        ("- [ ] **@gate** Read it", "unknown-marker", 1, "`@gate` with no `*`"),
        (A + "  - _@emit_ a=1", "unknown-marker", 2, "`@emit` with no `*`"),
        (A + "  - on fail -> 2", "unknown-marker", 2, "`@on`"),
        ("- [ ] Test @emits a=1", "unknown-marker", 1, "`@emit`"),
        *[
            (f"{A}{slip} b", "not-an-item", 2, "is not an item")
            for slip in ("- [~]", "- [-]", "- []", "> - [ ]", "-[ ]", "[ ]", "• [ ]", "  - [ x]")
        ],
        (A + "\x1b[32m- [ ] b\x1b[0m", "not-an-item", 2, "colour codes"),
        ("\x1b[1m## Task 1\x1b[m\n" + A, "not-an-item", 1, "colour codes"),
        (A + "### [ ] b", "not-an-item", 2, "Write a bullet"),
        (A + "- **[ ] b**", "not-an-item", 2, "Write a bullet"),
        (A + "```\n- [ ] b", "not-an-item", 2, "never closed"),
        (A + "<!--\n- [ ] b", "not-an-item", 2, "never closed"),
        (
            "- [ ] a @emit db=up @emit db=down @on db!=dwon -> 2 @on ok -> 2\n- [ ] (after: 1) b",
            "impossible-value",
            1,
            "(up, down)",
        ),
        (A + "  @emit 2fast", "invalid-signal", 2, "starts with a letter"),
        (A + "  @emit a=" + "x" * 257, "invalid-signal", 2, "at most 256"),
        (A + "  @emit a\n- [ ] b\n  @needs a = true", "invalid-signal", 4, "@on a=true -> 2"),
        ("- [ ] @tool make test @on fail -> 3", "locked-tool", 1, "backticks"),
        ("- [ ] @tool", "locked-tool", 1, "no command"),
        ("# Nothing yet", "empty-plan", 1, "no items"),
    ],
)
def test_a_slip_gets_one_warning_with_its_line_and_a_fix(text, code, line, hint):
    (warning,) = warnings_of(text)
    assert (warning.code, warning.line) == (code, line)
    assert hint in format_findings("plan", Report([], [warning]))


@pytest.mark.parametrize(
    "text",
    [
        MIGRATION,
        A + "  @alice knows why\n  @on-call is paged\n  @types/node\n  @workflow",
        A + "- [ ] Stop (after 3 tries), as in `(after: 1)` (see 2)",
        A + "- [x](https://example.com)\n- [1] A source\n- [PS] No box",
        A + "```\n- [~] code\n@emits\n```\n<!-- - [~] (after 1) -->",
        "- [ ] @tool echo 'mail @on monday' (after 1)",
        A + "  **@alice** knows\n  on retry -> 2 more\n## [Draft] Next\n## [1.0] Old\n## [x](url)",
        A + "  @emit db=up\n  @on db=up -> item 2",
    ],
    ids=range(8),
)
def test_ordinary_text_gets_no_warning(text):
    assert [warning.message for warning in warnings_of(text)] == []


@pytest.mark.parametrize(
    ("text", "line", "hint"),
    [
        (
            A + "- [ ] (after: 1) b\n  @on fail -> 1",
            3,
            'item 1 ("First") -> item 2 ("b") -> item 1',
        ),
        (A + "  @on fail -> 9", 2, "item 9, which does not exist"),
        (A + "  @on fail", 2, "names no item"),
        (A + "  @emit ready\n- [ ] b\n  @needs redy", 4, "Did you mean `ready`?"),
        (A + "  @on failed -> 2\n- [ ] b", 2, "Did you mean `@on fail`?"),
        ("- [ ] a @emit x @needs x", 1, "only items that cannot start emit"),
    ],
)
def test_a_diagnostic_names_its_line_and_cause(text, line, hint):
    (diagnostic,) = validate(parse_plan(text))
    assert diagnostic.line == line
    assert hint in format_findings("plan", Report([diagnostic], []))


def test_a_loop_through_a_long_chain_needs_no_deep_stack():
    chain = "".join(f"- [ ] (after: {number}) Step\n" for number in range(1, 3000))
    (cycle,) = validate(parse_plan(f"{A}{chain}  @on fail -> 1"))
    assert (cycle.code, len(cycle.items)) == ("cycle", 3000)
    assert len(cycle.message) < 400


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_plan_in_the_manual_is_clean(page):
    for _, _, text in SHOWN_PLAN.findall(page.read_text()):
        plan = parse_plan(text)
        findings = [*validate(plan), *warnings_of(text)] if plan.items else []
        assert [finding.message for finding in findings] == [], text
