"""Edits the text of `.pre-commit-config.yaml`, so that its comments and layout stay.

Text that cannot be edited safely raises `ValueError`.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import yaml

from leopold_hooks.parsing.marked_block import line_end

Repo = dict[str, Any]
_BOM = "\ufeff"
_DASH = re.compile(r"^ *-(?: +(?=[^\s#])|(?=\s))", re.MULTILINE)
_NOT_PLAIN = "`repos` is not written out once, as a plain list"


@dataclass
class _Span:
    """Where a value is written. Unlike PyYAML's nodes, an alias has a place of its own."""

    start: int
    end: int
    text: str | None = None  # of a scalar
    is_flow: bool = False
    children: list["_Span"] = field(default_factory=list)

    def pair(self, key: str) -> tuple["_Span", "_Span"] | None:
        pairs = zip(self.children[::2], self.children[1::2], strict=False)
        return next((pair for pair in pairs if pair[0].text == key), None)


def _outline(text: str) -> _Span | None:
    open_spans = [_Span(0, 0)]
    for event in yaml.parse(text, yaml.SafeLoader):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_spans.pop()
            closed.end = end if closed.is_flow else closed.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            is_flow = bool(getattr(event, "flow_style", False))
            span = _Span(start, end, getattr(event, "value", None), is_flow)
            open_spans[-1].children.append(span)
            if isinstance(event, yaml.CollectionStartEvent):
                open_spans.append(span)
    return next(iter(open_spans[0].children), None)


def _load(text: str) -> dict[str, Any]:
    try:
        config = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        where = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"it is not valid YAML{where}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise ValueError(f"it is not valid YAML: {str(error).splitlines()[0]}") from None
    if not isinstance(config, dict | None):
        raise ValueError("it must be a mapping with a `repos` key")
    repos = (config or {}).get("repos") or []
    if not isinstance(repos, list) or not all(
        isinstance(repo, dict)
        and isinstance(repo.get("hooks"), list)
        and all(isinstance(hook, dict) for hook in repo["hooks"])
        for repo in repos
    ):
        raise ValueError("`repos` must be a list of repositories, each with a list of `hooks`")
    return {**(config or {}), "repos": repos}


def find_hooks(text: str, hook_id: str) -> Iterator[tuple[Repo, dict[str, Any]]]:
    """Each use of the hook, after its repository."""
    for repo in _load(text)["repos"]:
        yield from ((repo, hook) for hook in repo["hooks"] if hook.get("id") == hook_id)


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _next_line(text: str, position: int) -> int:
    """A block scalar ends at the start of a line already; other values end inside theirs."""
    if not text[_line_start(text, position) : position].strip():
        return _line_start(text, position)
    return text.find("\n", position) + 1 or len(text)


def _dash(text: str, item: _Span) -> tuple[int, str]:
    """The start of the line on which a block item begins, and its lead, such as `  - `."""
    dashes = list(_DASH.finditer(text, 0, item.start + 1))
    if not dashes:
        raise ValueError(_NOT_PLAIN)
    dash = dashes[-1]
    return dash.start(), dash[0] if dash[0].endswith(" ") else f"{dash[0]} "


def _pair(key: str, value: object) -> str:
    """One line. The extra key keeps PyYAML from putting braces around it."""
    style: dict[str, Any] = {"default_flow_style": None, "sort_keys": False, "width": math.inf}
    return str(yaml.safe_dump({key: value, "": []}, **style).splitlines()[0])


def _block(mapping: dict[str, Any], lead: str) -> str:
    """A list item that starts with `lead`, and whose `hooks` are indented in the same manner."""
    inner = " " * len(lead)
    lines = [f"{_pair(key, value)}\n" for key, value in mapping.items() if key != "hooks"]
    if "hooks" in mapping:
        hooks = (_block(hook, inner + lead) for hook in mapping["hooks"])
        lines.append("hooks:\n" + "".join(hooks))
    return lead + inner.join(lines)


def _insert_lines(text: str, position: int, lines: str) -> str:
    if position and text[position - 1] != "\n":
        lines = f"\n{lines}"
    return text[:position] + lines.replace("\n", line_end(text)) + text[position:]


def _append_in_flow(text: str, collection: _Span, item: str) -> str:
    if not collection.children:
        return text[: collection.end - 1] + item + text[collection.end - 1 :]
    end = collection.children[-1].end
    return f"{text[:end]}, {item}{text[end:]}"


def _append(text: str, repo: Repo) -> str:
    root = _outline(text)
    pair = root.pair("repos") if root else None
    if root and root.is_flow and not pair:
        return _append_in_flow(text, root, f'"repos": {json.dumps([repo])}')
    if not (root and pair):
        position = _next_line(text, root.end) if root and root.children else len(text)
        return _insert_lines(text, position, "repos:\n" + _block(repo, "  - "))
    key, repos = pair
    if repos.is_flow and (repos.children or root.is_flow):
        return _append_in_flow(text, repos, json.dumps(repo))
    if not repos.children:
        text = text[: repos.start].rstrip(" ") + text[repos.end :]
        lead = " " * (key.start - _line_start(text, key.start)) + "  - "
        return _insert_lines(text, _next_line(text, key.end), _block(repo, lead))
    _, lead = _dash(text, repos.children[-1])
    # A comment that is indented under the last repository belongs to it.
    its_comments = re.compile(rf"(?: {{{lead.index('-') + 1},}}#[^\n]*\n?)*")
    after = its_comments.match(text, _next_line(text, repos.end))
    assert after
    return _insert_lines(text, after.end(), _block(repo, lead))


def _cut(text: str, sequence: _Span, index: int) -> str:
    items, item = sequence.children, sequence.children[index]
    if not sequence.is_flow:
        return text[: _dash(text, item)[0]] + text[_next_line(text, item.end) :]
    if index:
        return text[: items[index - 1].end] + text[item.end :]
    return text[: item.start] + text[items[1].start if items[1:] else sequence.end - 1 :]


def _remove(text: str, repo_index: int, hook_index: int | None) -> str:
    root = _outline(text)
    if not (root and (pair := root.pair("repos")) and pair[1].children):
        return text
    key, repos = pair
    if hook_index is not None:
        hooks = repos.children[repo_index].pair("hooks")
        return _cut(text, hooks[1], hook_index) if hooks and hooks[1].children else text
    text = _cut(text, repos, repo_index)
    if len(repos.children) == 1 and not repos.is_flow:
        colon = text.index(":", key.end) + 1
        return f"{text[:colon]} []{text[colon:]}"
    return text


def _edit(original: str, change: Callable[[str], str], expected: dict[str, Any]) -> str:
    """An edit is kept only if it means what it was meant to."""
    text = original.removeprefix(_BOM)
    if "\r" in text and "\n" not in text:
        edited = change(text.replace("\r", "\n")).replace("\n", "\r")
    else:
        edited = change(text)
    try:
        is_right = _load(edited) == expected
    except ValueError:
        is_right = False
    if not is_right:
        raise ValueError(_NOT_PLAIN)
    return _BOM * original.startswith(_BOM) + edited


def with_repo(text: str, repo: Repo) -> str:
    config = _load(text)
    expected = {**config, "repos": [*config["repos"], repo]}
    return _edit(text, partial(_append, repo=repo), expected)


def without_hook(text: str, hook_id: str) -> str:
    """Takes out the hook's last use, and its repository if that has no other hook."""
    config = _load(text)
    repos = list(config["repos"])
    places = [
        (repo_index, hook_index)
        for repo_index, repo in enumerate(repos)
        for hook_index, hook in enumerate(repo["hooks"])
        if hook.get("id") == hook_id
    ]
    if not places:
        return text
    repo_index, hook_index = places[-1]
    others = [hook for n, hook in enumerate(repos[repo_index]["hooks"]) if n != hook_index]
    repos[repo_index : repo_index + 1] = [{**repos[repo_index], "hooks": others}] if others else []
    remove = partial(_remove, repo_index=repo_index, hook_index=hook_index if others else None)
    return _edit(text, remove, {**config, "repos": repos})
