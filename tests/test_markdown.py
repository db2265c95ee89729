import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from leopold_hooks.markdown import block, code, inline
from leopold_hooks.parsing.text import one_line

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`*_~\\[]()<>!#|-+=.&$:@ \n1a",
    *("``", "```", "~~~", "<b>", "<!--", "&#64;", "@team", "https://a.example", "www.a.example"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join).filter(str.strip)


def shown(markdown):
    """The pieces of a text that must be one plain paragraph."""
    opening, content, _ = PARSER.parse(markdown)
    assert opening.type == "paragraph_open"
    return [(piece.type, piece.content) for piece in content.children]


@settings(max_examples=400)
@given(texts)
def test_any_words_stay_words(text):
    pieces = shown(inline(text))
    assert {kind for kind, _ in pieces} <= {"text", "code_inline"}
    assert not any(re.search(r"@|://|www\.|#\d", said) for kind, said in pieces if kind == "text")
    assert re.sub("[` ]", "", "".join(said for _, said in pieces)) == re.sub(r"[`\s]", "", text)


@given(texts)
def test_code_holds_any_text(text):
    assert shown(code(text)) == [("code_inline", one_line(text))]
    (fence,) = PARSER.parse("\n".join(block(text)))
    assert fence.content == text.strip("\n") + "\n"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Add `a_b()` to my_module.py", "Add `a_b()` to my_module.py"),
        ("Fixes #12, (says @team).", "Fixes `#12`, (says `@team`)."),
    ],
)
def test_ordinary_words_stay_easy_to_read(text, written):
    assert inline(text) == written
