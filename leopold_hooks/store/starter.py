"""The files that a project starts with, whether `init` makes it or another command on its way."""

import os
from pathlib import Path

from leopold_hooks.atomic import write_atomic
from leopold_hooks.parsing.settings import CONVERTERS, Settings, convert_setting, setting_lines
from leopold_hooks.shipped import shipped_text
from leopold_hooks.store.project import IGNORE_ALL, Project
from leopold_hooks.store.settings import GUARDRAILS, user_keys

_BRIEF = ("PLAN.md", "MISSION.md", "CHARTER.md", GUARDRAILS)
_IGNORE = ".gitignore"


def missing_starters(project: Project) -> list[str]:
    """A project that has a plan gets no brief, which would change how that plan runs."""
    wanted = (_IGNORE,) if os.path.lexists(project.plan) else (*_BRIEF, _IGNORE)
    missing = [name for name in wanted if not os.path.lexists(project.path(name))]
    return [*missing, _IGNORE] if project.is_makeshift else missing


def starter_text(name: str) -> str:
    return _guardrails() if name == GUARDRAILS else shipped_text(f"templates/{name.lstrip('.')}")


def write_starter(project: Project, name: str) -> None:
    write_atomic(project.path(name), starter_text(name).encode())


def _guardrails(*, with_defaults: bool = True) -> str:
    """The template, without the lines that would hide the person's own settings."""
    text, theirs = shipped_text(f"templates/{GUARDRAILS}"), user_keys()

    def hides(key: str, value: str) -> bool:
        is_default = convert_setting(key, value, GUARDRAILS) == getattr(Settings, key)
        return key in theirs or (is_default and not with_defaults)

    left_out = {
        n for n, key, value in setting_lines(text) if key in CONVERTERS and hides(key, value)
    }
    return "".join(line for n, line in enumerate(text.splitlines(True), 1) if n not in left_out)


def make_makeshift(project: Project) -> None:
    """Make a `.leopold/` that git does not see."""
    write_atomic(project.path(_IGNORE), IGNORE_ALL)


def give_new_settings(project: Project) -> None:
    """Give a makeshift project what `init` sets for a new one, unless it has settings."""
    if project.is_makeshift and not os.path.lexists(project.path(GUARDRAILS)):
        write_atomic(project.path(GUARDRAILS), _guardrails(with_defaults=False).encode())


def persons_files(project: Project) -> list[str]:
    """The files in `.leopold/` that the person writes, unlike those that a run does."""
    patterns = (*_BRIEF, _IGNORE, "plans/*", "decisions/*.json")
    found = (path for pattern in patterns for path in Path(project.path()).glob(pattern))
    return [str(path) for path in found if path.is_file()]
