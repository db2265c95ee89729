"""Plain calls of build tools, which pass without loading the guard's rules.

The plan check asks about every `@tool`, and loading the rules costs more than checking a plan.
A line that is not known here is judged in full, so a gap costs time and nothing else.
"""

import re

#: Each runs the project's own recipes, and none of its arguments as a command.
BUILD_TOOLS = ("cargo", "go", "gradle", "just", "make", "mvn", "mypy", "pytest", "ruff", "tox")
_PLAIN_CALL = re.compile(rf"(?:{'|'.join(BUILD_TOOLS)})(?: [\w ./:=-]*+)?")


def is_plain_build(line: str) -> bool:
    """Whether no built-in rule refuses it as the person's own command. A `deny:` line may."""
    words = line.lower()
    return bool(_PLAIN_CALL.fullmatch(line)) and "git" not in words and "leopold" not in words
