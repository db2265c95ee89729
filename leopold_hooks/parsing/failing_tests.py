"""Tells from a task's words whether it is meant to end with a test that fails."""

import re
from collections.abc import Sequence

_TEST = r"(?:(?:py)?tests?|specs?)"
_WRITE = r"(?:write|add|create|commit|reproduce)"
# "It should fail with a clear error" is what the product does, but not with a missing name.
_FOR_NOW = (
    r"(?! (?:when|if|on|for|fast|gracefully)\b(?! now| the right)"
    r"| with (?![^;\n]{0,30}(?:importerror|notfound|nameerror|not defined|undefined)))"
)
_WORDINGS = (
    # Write a failing test
    rf"(?:\b{_WRITE}(?: (?!to |that |which |fix)[^\s;]*[^\s.;]){{0,6}} |^[\W\d]*+(?:t\d[\W\d]*+)?)"
    rf"(?:failing|red)\b[^.;\n]{{0,40}}\b{_TEST}\b",
    # Write a test that fails
    rf"\b{_WRITE}\b[^;\n]{{0,160}}\b{_TEST}\b.{{0,160}}(?:\(red\b|\(expected to fail"
    rf"|\b(?:that|which|it) (?:currently|initially|still) fails?\b|\bfails? for now"
    rf"|(?:\b(?:that|which) (?:\w+ )?fails?|\((?:must|should|will) fail)\b{_FOR_NOW})",
    # These tests must fail
    rf"(?<!no )\b(?:{_TEST}|they|it|these) (?:\w+ ){{0,3}}?(?:must|should|will|to) "
    rf"(?!not |never )(?:\w+ )?fail\b{_FOR_NOW}",
    # Verify that it fails
    r"\b(?:verify|confirm|ensure|check|watch|see|make sure)\b(?: that)? "
    rf"(?:it|they|them|(?:the |these |new |all )*{_TEST}) fails?\b(?! (?:when|if|on)\b)",
    r"\bexpected:? fail|\bred (?:phase|step)\b|\btdd\W{1,4}red\b|\[red\]",
    r"(?<!run )(?<!run the )\btests? first\b",
)
_WRITES_A_FAILING_TEST = re.compile("|".join(_WORDINGS), re.IGNORECASE)
_MAKES_IT_PASS = re.compile(
    r"(?<!not )(?<!n't )(?<!before )\bimplement"
    r"|\b(?:make|get|verify|confirm|ensure)\b[^.;\n]{0,40}\b(?:pass(?:es|ing)?|green)\b"
    r"|\bgreen (?:phase|step)\b",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    """Without emphasis, and with `test_loads` as two words."""
    return re.sub(r"[*`]|\b_+|_+\b", "", text).replace("_", " ")


def may_end_red(steps: Sequence[str], setting: str = "") -> bool:
    """Whether a step asks for a failing test, and no later step for the code that passes it.

    `setting` is the heading and the notes above the task. They count for a task about tests.
    """
    steps = [_plain(step) for step in steps]
    asking = [n for n, step in enumerate(steps) if _WRITES_A_FAILING_TEST.search(step)]
    if asking:
        later = (step.partition("\n")[0] for step in steps[asking[-1] + 1 :])
        return not any(map(_MAKES_IT_PASS.search, later))
    is_about_tests = bool(steps and re.search(rf"\b{_TEST}\b", steps[0], re.IGNORECASE))
    return is_about_tests and bool(_WRITES_A_FAILING_TEST.search(_plain(setting)))
