import random

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.tasklists import tasklists_plugin

from leopold_hooks.parsing.plan.markers import read_markers
from leopold_hooks.parsing.plan.outline import read_outline
from leopold_hooks.parsing.plan.read import parse_plan
from tests.graph.support import MIGRATION, graph_of


def first(text):
    return parse_plan(text).items[0]


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("* [ ] a\n+ [X] b\n1. [x] c\n2) [ ] d\n-   [ ] e\n\t\t- [ ] f", list("abcdef")),
        ("- [ ]* a\n- [ ]\\* b\n- [ ] *c*\n- [ ]", ["a", "b", "*c*", ""]),
        ("- [x](url)\n- [~] a\n- [] b\n> - [ ] c\n[ ] d", []),
        ("- [ ] a\n- [ ](after: 1) b", ["a", "b"]),
        ("```\n- [ ] a\n```\n~~~md\n- [ ] b\n```\n~~~\n- [ ] c", ["c"]),
        ("````\n```\n- [ ] a\n```\n````\n- [ ] b", ["b"]),
        ("- [ ] a\n  ```\n  - [ ] hidden\n- [ ] b", ["a", "b"]),
        ("```not a fence```\n- [ ] a", ["a"]),
        ("<!--\n- [ ] a\n\n```\n-->\n- [ ] b <!-- c -->\n<!-- - [ ] d -->", ["b"]),
        ("- [ ] Read `<!--`\n- [ ] Read <!--\n- [ ] -->", ["Read `<!--`", "Read <!--", "-->"]),
        ("- [ ] a\x0c- [ ] b\u2028- [ ] c", ["a\x0c- [ ] b\u2028- [ ] c"]),
    ],
)
def test_what_is_an_item(text, texts):
    assert [item.text for item in parse_plan(text).items] == texts


@pytest.mark.parametrize(
    "saved",
    [
        MIGRATION.replace("\n", "\r\n"),
        MIGRATION.replace("\n", "\r"),
        MIGRATION.replace("\n", "  \n"),
        MIGRATION.replace("\n", "\n\n"),
        "\ufeff" + MIGRATION.removeprefix("# Plan\n\n"),
        MIGRATION.replace("      ", "\t").replace("- [", "-\t["),
        MIGRATION.replace("      ", ""),
        MIGRATION.replace("      ", "  - "),
        MIGRATION.replace(" ", "\xa0"),
        MIGRATION.replace("- [", "* ["),
        MIGRATION.replace("- [", "1. ["),
        MIGRATION.replace("\n      @", " @").replace(
            "migrate @on exit=0  -> 3 ", "migrate\n  @on exit=0 => 3 "
        ),
        MIGRATION.rstrip(),
        MIGRATION.replace("@on", "@ON").replace("after", "AFTER").replace("@tool", "@Tool:"),
        "---\ntitle: Plan\ntags:\n  - db\n---\n" + MIGRATION,
    ],
    ids=range(15),
)
def test_a_plan_as_people_save_it_gives_the_same_graph(saved):
    assert graph_of(saved) == graph_of(MIGRATION)


@pytest.mark.parametrize(
    "text",
    [
        "Add the @tool decorator",
        "@workflow for @on-call at a@tool.io",
        "@tool-kit review",
        "Explain `@on fail -> 3` and ``a ` @needs b``",
    ],
)
def test_what_only_looks_like_a_marker_is_text(text):
    item = first(f"- [ ] {text}\n  ```\n  @gate\n  @emit a\n  ```\n  <!-- @needs b -->")
    assert (item.kind, item.text) == ("work", text)
    assert item.routes == item.emits == item.needs == ()


@pytest.mark.parametrize(
    ("text", "label", "command"),
    [
        ("@tool make  test", "", "make  test"),
        ("@tool build: make test", "build", "make test"),
        ("@tool Run `make test` and `more`", "", "make test"),
        ("@tool `` echo `date` ``", "", "echo `date`"),
        ("@tool (cd api && make)", "", "(cd api && make)"),
        ("@tool make @on fail -> 3", "", "make @on fail -> 3"),
        ("@tool grep '<!-- x -->' a.html <!-- why -->", "", "grep '<!-- x -->' a.html"),
        ("@tool pytest \\\n      -q tests", "", "pytest -q tests"),
        ("@tool `pytest\n      -q`", "", "pytest -q"),
        ("npm i @needs x\n  @tool", "", "npm i @needs x"),
        ("Run the tests\n  @tool make test", "", "make test"),
    ],
)
def test_a_tools_command(text, label, command):
    item = first(f"- [ ] {text}")
    assert (item.kind, item.label, item.command) == ("tool", label, command)
    assert item.routes == item.needs == ()


@pytest.mark.parametrize(
    ("written", "route"),
    [
        ("FAIL -> 2", ("", "", "fail", 2)),
        ("warm=>#2", ("warm", "=", "true", 2)),
        ('db == "a -> b" → 2', ("db", "=", "a -> b", 2)),
        ("exit != 0 --> 2", ("exit", "!=", "0", 2)),
        ("ok -> 2 <!-- ship -->", ("", "", "ok", 2)),
        ("ok -> 2, 3", ("ok -> 2, 3", "=", "true", 0)),
    ],
)
def test_a_route(written, route):
    (read,) = first(f"- [ ] a\n  @on {written}").routes
    assert (read.key, read.op, read.value, read.target, read.line) == (*route, 2)


def test_signals_and_scenarios():
    item = first(
        "- [ ] a @emit up @needs x, y z=1\n  @emit a=1, b='two words'\n"
        "  @scenario no flag\n    → a table\n  More text"
    )
    assert item.emits == (("up", "true"), ("a", "1"), ("b", "two words"))
    assert item.needs == ("x", "y", "z")
    assert (item.scenarios, item.details) == (("no flag → a table",), "More text")


def test_after_keeps_each_earlier_item_once():
    plan = parse_plan("- [ ] a\n- [ ] b\n- [ ] (after: 2 0, 2, 3, 9) c\n  (deps: 1)")
    assert plan.items[2].after == (2, 1)


def test_details_heading_and_parent_belong_to_the_item():
    parent, child, other = parse_plan(
        "## API\n- [ ] Add\n  the route\n  - fast\n    - very\n  @gate\n  - [ ] Test\n\n"
        "  Back in the parent\n\nProse\n\nUI\n---\n- [ ] Draw"
    ).items
    assert parent.details == "the route\n- fast\n  - very\nBack in the parent"
    assert (parent.heading, child.parent, child.after, child.details) == ("API", 1, (), "")
    assert (other.heading, other.parent) == ("UI", 0)


def random_blocks(rng, depth=0):
    lines = []
    for _ in range(rng.randint(1, 4)):
        bullet = rng.choice(["- ", "* ", "+ ", "1. ", "1) ", "-   "])
        entry = [bullet + rng.choice(["[ ] a", "[x] b", "[X] c", "d", "[x](url)", "[~] e", "[] f"])]
        if depth < 3 and rng.random() < 0.5:
            entry += [" " * len(bullet) + line for line in random_blocks(rng, depth + 1)]
        others = [
            ["```md", "- [ ] code", "", "~~~", "```"],
            ["~~~~", "```", "* [x] code", "~~~", "~~~~"],
            ["<!--", "- [ ] comment", "```", "-->"],
            ["<!-- - [ ] comment -->"],
            ["", "Prose with `<!--` and - [ ] in it"],
            ["# Heading"],
            [""],
        ]
        lines += entry if rng.random() < 0.6 else rng.choice(others)
    return lines


def test_items_agree_with_markdown_it():
    rng, markdown = random.Random(1), MarkdownIt().use(tasklists_plugin)
    for _ in range(400):
        text = "\n".join(random_blocks(rng))
        tasks = [
            token.map[0] + 1
            for token in markdown.parse(text)
            if "task-list-item" in token.attrs.get("class", "")
        ]
        assert [item.line for item in parse_plan(text).items] == tasks, text


def test_the_short_cut_reads_what_the_full_reader_does():
    words = ["(after: 1)", "(after: 1, 1)", "(after: 9)", "@tool", "@gate", "lint:", "QA:", "Do"]
    words += ["it", "`x`", "\\", "", "a\tb", "Do:it", "<!-- c -->", "@on ok -> 1"]
    markers = ["@on ok -> 3", "@on a!=b  -> 2", "@emit a=b", "@needs a", "@needs b", "@emit a", "x"]
    markers += ["@on db-up=v1.2 => 2", "@on OK → 1", "@on up -> 1", "@on a=b- -> 1", "@on a= -> 1"]
    markers += ["@emit db.up=no-go", "@emit a=", "@needs db-up", "@on a==b -> 1"]
    rng = random.Random(2)

    def fields(item):
        values = {name: getattr(item, name) for name in dir(item) if name[0] != "_"}
        routes = [(each.when, each.key, each.op, each.value, each.target) for each in item.routes]
        return values | {"routes": routes, "earlier_ones": None}

    for _ in range(2000):
        head = "- [ ] " + " ".join(rng.choices(words, k=rng.randint(1, 4)))
        lines = [
            "- [ ] a",
            head,
            *("  " + each for each in rng.choices(markers, k=rng.randint(0, 2))),
        ]
        slow = read_outline(lines).items[1]
        read_markers(slow, set())
        assert fields(parse_plan("\n".join(lines)).items[1]) == fields(slow), lines
