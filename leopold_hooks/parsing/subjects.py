"""Words a commit's subject in the style of a repository's log."""

import re
from collections import Counter
from collections.abc import Sequence

from leopold_hooks.parsing.text import one_line

WIDTH = 72
_TYPE = re.compile(
    r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)]*\))?!?: "
)
#: The first of these that a subject matches gives its type in Conventional Commits.
_TYPES_BY_WORDS = {
    "fix": r"^(fix|mend|correct|repair|resolve)",
    "test": r"^(test|(add|writ|wrote|creat)\w* (\w+ ){0,3}tests?\b)",
    "docs": r"^document|\b(readme|docs|documentation|changelog)\b",
    "refactor": r"^(refactor|renam|mov|extract|simplif|split)",
    "chore": r"^(run|bump|upgrad|configur|set up|remov)",
}
# Ids, flags and headings of the plan's own, such as `T012 [P] [US1]` and `Task 3:`.
_PLAN_MARKS = re.compile(
    r"^(?:(?:T\d+[a-z]?:?|\d+(?:\.\d*)+|(?i:task|step|iteration)(?: [\d.]+)?(?::| [—–-])"
    r"|\[\w+\]|\(P\)) +)+"
)
_CLAUSE_ENDS = (r"(?<=[.!?]) ", r"; | [—–-] |: | \(", r", ", r" (?=and |so |with |that |which )")
_DANGLING = re.compile(r"(?: (?:a|an|the|and|or|of|to|in|on|at|by|for|from|with|that))+$")


def _fit(text: str, width: int) -> str:
    """The longest beginning that fits and ends where a sentence, a clause or a word does."""
    for pattern in (*_CLAUSE_ENDS, " "):
        if len(text) <= width:
            break
        ends = [m.start() for m in re.finditer(pattern, text) if width // 3 <= m.start() <= width]
        if ends:
            text = _DANGLING.sub("", text[: ends[-1]])
    return text[:width].rstrip(" .,;:")


def _is_usual(habits: Sequence[bool]) -> bool:
    return Counter(habits)[True] * 2 > len(habits)


def first_sentence(summary: str) -> str:
    """Empty if it is too short to say what was done."""
    sentence = re.split(_CLAUSE_ENDS[0], summary, maxsplit=1)[0]
    return sentence if len(sentence.split()) > 2 else ""


def subject_for(candidates: Sequence[str], log: Sequence[str]) -> str:
    """A subject from the first candidate that fits whole, or else from the first one, shortened.

    `log` holds the repository's latest subjects.
    """
    cleaned = (_PLAN_MARKS.sub("", one_line(text).replace("**", "")) for text in candidates)
    texts = [text.rstrip(".…") for text in cleaned if text] or ["Do an item of the plan"]
    wants_type = _is_usual([bool(_TYPE.match(subject)) for subject in log])
    room = WIDTH - len("refactor: ") if wants_type else WIDTH
    text = next((t for t in texts if len(t) <= (WIDTH if _TYPE.match(t) else room)), texts[0])
    prefix = found[0] if (found := _TYPE.match(text)) else ""
    text = text.removeprefix(prefix)
    if log and not any(map(_TYPE.match, log)):
        prefix = ""
    elif wants_type and not prefix:
        types = (name for name, words in _TYPES_BY_WORDS.items() if re.search(words, text, re.I))
        prefix = f"{next(types, 'feat')}: "
    # A first word such as `README` or `parseArgs` keeps its letters.
    if log and re.match(r"[A-Za-z][a-z]* ", text) and not re.match(r"\S+: ", text):
        is_lower = _is_usual([_TYPE.sub("", subject)[:1].islower() for subject in log])
        text = (text[0].lower() if is_lower else text[0].upper()) + text[1:]
    return prefix + _fit(text, WIDTH - len(prefix))
