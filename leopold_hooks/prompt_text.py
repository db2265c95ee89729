"""Builds Markdown for agents: fills `templates/prompts/`, and quotes what must stay text."""

import re
from string import Template

from leopold_hooks.shipped import shipped_text
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import brief_text


def template(name: str, /, **values: object) -> str:
    """One pass, so a `$` in a value stays text."""
    return Template(shipped_text(f"templates/prompts/{name}.md")).substitute(values).strip()


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def section(heading: str, body: str) -> str:
    return f"## {heading}\n\n{body.strip()}" if body.strip() else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def bullets(lines: list[str] | tuple[str, ...]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def describe_brief(project: Project) -> str:
    return paragraphs(
        section("Mission", brief_text(project, "MISSION.md")),
        section("Charter", brief_text(project, "CHARTER.md")),
    )
