"""Plain calls of build tools, which pass without loading the guard's rules.

The plan check asks about every `@tool`, and loading the rules costs more than checking a plan.
A line that is not known here is judged in full, so a gap costs time and nothing else.
"""

#: Each runs the project's own recipes, and none of its arguments as a command.
BUILD_TOOLS = ("cargo", "go", "gradle", "just", "make", "mvn", "mypy", "pytest", "ruff", "tox")
_PLAIN_SIGNS = dict.fromkeys(map(ord, " _./:=-"))


def is_plain_build(line: str) -> bool:
    """Whether no built-in rule refuses it as the person's own command. A `deny:` line may."""
    letters = line.translate(_PLAIN_SIGNS).lower()
    is_plain = letters.isalnum() and "git" not in letters and "leopold" not in letters
    return is_plain and line.partition(" ")[0] in BUILD_TOOLS
