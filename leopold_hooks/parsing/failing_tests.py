"""Tells from a task's words whether it is meant to end with a test that fails."""

import re
from collections.abc import Sequence

_TEST = r"(?:(?:py)?tests?|specs?)"
_WRITE = r"(?:write|add|create|commit|reproduce)"
# A line's bullet, box, number, id and tags: `- [ ] T012 [P] [US1] `.
_LINE_START = r"^(?:\[[^\]\n]{0,20}\]|(?:t|step )\d|[^\w\n]|\d)*+"
# "It should fail with a clear error" is what the product does, but not with a missing name.
_FOR_NOW = (
    r"(?! (?:when|if|on|for|fast|gracefully)\b(?! now| the right| (?:the )?(?:unfixed|current))"
    r"| with (?![^;\n]{0,30}(?:importerror|notfound|nameerror|not defined|undefined)))"
)
_WORDINGS = (
    # Write a failing test
    rf"(?:\b{_WRITE}(?: (?!to |that |which |fix)[^\s;]*[^\s.;]){{0,6}} |{_LINE_START})"
    rf"(?:failing\b[^.;\n]{{0,40}}|red\b\W++(?:\w+ )?)\b{_TEST}\b(?![^\n]{{0,40}}: fix\b)",
    # Write a test that fails
    rf"\b{_WRITE}\b[^;\n]{{0,160}}\b{_TEST}\b.{{0,160}}(?:\(red\b|\(expected to fail"
    rf"|\b(?:that|which|it) (?:currently|initially|still) fails?\b|\bfails? for now"
    rf"|(?:\b(?:that|which) (?:\w+ )?fails?|\((?:must|should|will) fail)\b{_FOR_NOW})",
    # These tests must fail
    rf"(?<!no )\b(?:{_TEST}|they|it|these) (?:\w+ ){{0,3}}?(?:must|should|will|to) "
    rf"(?!not |never )(?:\w+ )?fail\b{_FOR_NOW}",
    r"\bfails? (?:first|before (?:\w+ )?implement)",
    # Verify that it fails
    r"\b(?:verify|confirm|ensure|check|watch|see|make sure)\b(?: that)? "
    rf"(?:it|they|them|(?:the |these |new |all )*(?:\w+ )?{_TEST}) fails?\b"
    r"(?! (?:when|if|on(?! the missing)|with \d+)\b)",
    rf"\bexpected(?: outcome| result)?:? (?:{_TEST} )?fails?\b|\bexpected: failure"
    rf"|\b{_TEST}\W+expect (?:some |test )*failures\b",
    rf"\bred (?:phase|step|state|first)\b|\btdd\W{{1,4}}(?:red|first)\b|\[red\]"
    rf"|{_LINE_START}(?-i:RED)\b",
    r"(?<!run )(?<!run the )\btests? first\b",
)
_ASKS_FOR_RED = re.compile("|".join(_WORDINGS), re.IGNORECASE | re.MULTILINE)
# Only an order counts in a step's own text, which may well speak of the work that comes later.
_GOES_ON_TO_GREEN = re.compile(
    rf"(?:{_LINE_START}|\bthen |\band |[,→] )(?:implement\b|fix (?:it|the)\b|(?-i:GREEN)\b)"
    r"|\. (?-i:GREEN)\b",
    re.IGNORECASE | re.MULTILINE,
)
_MAKES_IT_PASS = re.compile(
    r"\A.*?(?:(?<!not )(?<!n't )(?<!before )(?<!not yet )\bimplement(?!s\b)"
    r"|\b(?:make|get|verify|confirm|ensure|run)\b[^.;\n]{0,40}\b(?:pass(?:es|ing)?|green)\b"
    rf"|\bgreen (?:phase|step)\b|\b{_TEST}\b(?s:.*?)\bexpected: (?:all )?pass)",
    re.IGNORECASE,
)
# Breaking the code for a moment, to see that a test notices, leaves nothing red.
_NO_REQUEST = re.compile(
    r"^ *+```(?s:.*?)(?:^ *+```|\Z)|^.*\b(?:mutation check|temporarily|revert the)\b.*",
    re.IGNORECASE | re.MULTILINE,
)


def _plain(text: str) -> str:
    """Without code and emphasis, and with `test_loads` as two words."""
    return re.sub(r"[*`]|\b_+|_+\b", "", _NO_REQUEST.sub("", text)).replace("_", " ")


def _is_about_tests(step: str) -> bool:
    names_tests = re.search(rf"\b{_TEST}\b", step, re.IGNORECASE)
    return bool(names_tests) and not _GOES_ON_TO_GREEN.match(step)


def may_end_red(steps: Sequence[str], setting: str = "") -> bool:
    """Whether a step asks for a failing test, and nothing behind it for the code that passes it.

    `setting` is the heading and the notes above the task. They count for a task about tests.
    """
    steps = [_plain(step) for step in steps]
    asking = [(n, found) for n, step in enumerate(steps) for found in _ASKS_FOR_RED.finditer(step)]
    if asking:
        n, found = asking[-1]
        goes_on = _GOES_ON_TO_GREEN.search(steps[n], found.end())
        return not (goes_on or any(map(_MAKES_IT_PASS.match, steps[n + 1 :])))
    return bool(steps and _is_about_tests(steps[0]) and _ASKS_FOR_RED.search(_plain(setting)))


def puts_tests_first(heading: str, next_heading: str) -> bool:
    """Whether the tests under a heading are for code that only the next one asks for."""
    is_tests = re.match(r"(?i)\W*+tests\b", heading)
    return bool(is_tests and re.match(r"(?i)\W*+implementation\b", next_heading))
