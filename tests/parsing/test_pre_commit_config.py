import difflib

import pytest
import yaml

from leopold_hooks.parsing.pre_commit_config import with_repo, without_hook

OURS = {"repo": "local", "hooks": [{"id": "ours", "entry": "sh -c 'a: \"b\" # c'", "args": ["x"]}]}
USUAL = """\
# Our hooks
repos:
  - repo: https://example.invalid/hooks  # pinned
    rev: v1.0
    hooks:
      - id: tidy
"""
SHAPES = {
    "usual": USUAL,
    "no final newline": USUAL.rstrip(),
    "CRLF and a BOM": "\ufeff" + USUAL.replace("\n", "\r\n"),
    "CR": USUAL.replace("\n", "\r"),
    "keys after it": USUAL + "\n# For the service\nci:\n  autofix_prs: false\n",
    "document marks": f"---\n{USUAL}...\n",
    "pre-commit's own style": "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n",
    "flush": "repos:\n- repo: meta\n  hooks:\n  - id: identity\nfail_fast: true\n",
    "dash on its own line": "repos:\n  -\n    repo: meta\n    hooks:\n      - id: identity\n",
    "comment after the dash": "repos:\n  - # meta\n    repo: meta\n    hooks: [{id: identity}]\n",
    "block scalar last": USUAL
    + "        exclude: |\n          (?x)^(\n          - a\n          )$\n\nci: {}\n",
    "kept newlines last": USUAL + "        name: |+\n          a\n\n",
    "empty value last": USUAL + "        alias:\nci: {}\n",
    "alias last": "x: &py [python]\n" + USUAL + "        types: *py\nci: {}\n",
    "anchored list": USUAL.replace("repos:", "repos: &all"),
    "hook commented out": USUAL + "      # - id: later\n",
    "flow items": "repos:\n  - {repo: meta, hooks: [{id: identity}]}\n",
    "flow list": "repos: [\n  {repo: meta, hooks: [{id: identity}]},  # one\n]\n",
    "JSON": '{"repos": [{"repo": "meta", "hooks": [{"id": "identity"}]}]}',
    "empty JSON": '{"repos": []}',
    "empty mapping": "{}\n",
    "empty list": "repos: []  # none yet\nci: {}\n",
    "empty list below": "repos:  # none yet\n  []\n",
    "null": "repos:  # none yet\nci: {}\n",
    "tilde": "repos: ~",
    "no repos": "fail_fast: true",
    "indented": "  repos:\n    - repo: meta\n      hooks:\n        - id: identity\n",
    "only comments": "# To do ✨\n",
    "only a mark": "---\n",
    "nothing": "",
}


def meaning(text):
    config = yaml.safe_load(text) or {}
    return config | {"repos": config.get("repos") or []}


def comments(text):
    return [line.partition("# ")[2] for line in text.splitlines() if "# " in line]


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_every_shape_takes_the_hook_and_gives_it_back(text):
    added = with_repo(text, OURS)
    removed = without_hook(added, "ours")

    assert meaning(added) == meaning(text) | {"repos": [*meaning(text)["repos"], OURS]}
    assert meaning(removed) == meaning(text)
    assert comments(removed) == comments(text)


@pytest.mark.parametrize("name", ["usual", "CRLF and a BOM", "keys after it", "block scalar last"])
def test_lines_are_only_added(name):
    text = SHAPES[name]
    added = with_repo(text, OURS)

    changes = difflib.ndiff(text.splitlines(keepends=True), added.splitlines(keepends=True))
    assert {change[0] for change in changes} == {" ", "+"}
    assert added.count("\r\n") in (0, added.count("\n"))
    assert without_hook(added, "ours") == text


@pytest.mark.parametrize(
    ("name", "addition"),
    [
        ("pre-commit's own style", "-   repo: local\n    hooks:\n    -   id: ours\n"),
        ("hook commented out", "  - repo: local\n    hooks:\n      - id: ours\n"),
    ],
)
def test_the_files_indentation_is_followed(name, addition):
    text = SHAPES[name]
    assert with_repo(text, {"repo": "local", "hooks": [{"id": "ours"}]}) == text + addition


def test_a_hook_that_shares_our_repository_stays():
    theirs = "      - id: theirs  # added later\n"
    removed = without_hook(with_repo(USUAL, OURS) + theirs, "ours")

    assert removed == f"{USUAL}  - repo: local\n    hooks:\n{theirs}"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("repos:\n\t- repo: local\n", "not valid YAML on line 2"),
        (f"{USUAL}---\n{USUAL}", "not valid YAML"),
        ("\x01", "not valid YAML"),
        ("- repo: local\n  hooks: []\n", "mapping with a `repos` key"),
        ("repos: local\n", "must be a list"),
        ("repos:\n  - repo: local\n", "list of `hooks`"),
        (USUAL + USUAL, "plain list"),
        ("x: &all [{repo: meta, hooks: []}]\nrepos: *all\n", "plain list"),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(text, problem):
    with pytest.raises(ValueError, match=problem):
        with_repo(text, OURS)
