"""Tells from a task's words whether it is meant to end with a test that fails."""

import re
from collections.abc import Sequence

_TEST = r"(?:tests?|specs?|test cases?)"
_WRITES_A_FAILING_TEST = re.compile(
    rf"\b(?:write|add|create|commit)\b(?: [^\s.;]+){{0,4}} (?:failing|red)\b"
    rf"[^.;\n]{{0,40}}\b{_TEST}\b"
    rf"|\b(?:write|add|create)\b[^;\n]{{0,160}}\b{_TEST}\b[^;\n]{{0,160}}"
    r"\b(?:(?:that|which) (?:\w+ )?fails?\b(?! (?:when|if|on|with|for)\b)|\(red\b)"
    rf"|\b(?:{_TEST}|they|it|these) (?:\w+ ){{0,3}}?(?:must|should|will|to) (?:\w+ )?fail\b"
    r"(?! (?:when|if|on|with|for|fast|gracefully)\b)"
    r"|\b(?:verify|confirm|ensure|check|watch|see|make sure)\b(?: that)? "
    rf"(?:it|they|them|(?:the |these |new |all )*{_TEST}) fails?\b(?! (?:when|if|on|for)\b)"
    r"|\bexpected:? fail|\bred (?:phase|step)\b|\btdd\W{1,4}red\b|\btests? first\b",
    re.IGNORECASE,
)
_MAKES_IT_PASS = re.compile(
    r"\bimplement|\b(?:make|get|verify|confirm|ensure)\b[^.;\n]{0,40}\b(?:pass(?:es|ing)?|green)\b"
    r"|\bgreen (?:phase|step)\b",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    return re.sub(r"[*_`]", "", text)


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
