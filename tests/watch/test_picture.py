from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.plan.model import KINDS
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.picture.layout import NODE_HEIGHT, NODE_WIDTH, lay_out
from leopold_hooks.picture.sketch import sketch_of
from leopold_hooks.picture.svg import MAX_ITEMS, plan_svg
from tests.support.runs import MIGRATION
from tests.watch.support import MARKUP, chain

TAGS = {"svg", "style", "clipPath", "g", "title", "path", "rect", "text", "tspan"}


def drawn(text):
    return ElementTree.fromstring(plan_svg(parse_plan(text)))


def nodes(svg):
    return svg.findall(".//*[@class='node']")


def links(svg):
    found = svg.findall(".//*[@data-from]")
    return {(int(link.get("data-from")), int(link.get("data-to"))) for link in found}


def jumps(svg):
    return ["".join(row.itertext()).strip() for row in svg.findall(".//*[@class='jumps']")]


def test_each_kind_has_its_own_shape():
    shapes = {n.get("data-kind"): n.find("{*}path").get("d") for n in nodes(drawn(MIGRATION))}
    assert sorted(shapes) == sorted(KINDS)
    assert len(set(shapes.values())) == len(KINDS)


def test_edges_are_drawn_and_routes_are_labelled():
    svg = drawn(MIGRATION)
    assert links(svg) == {(1, 2), (2, 3), (2, 5), (3, 4), (3, 5), (4, 6), (6, 7)}
    labels = [label.text for label in svg.findall(".//*[@class='link route']/{*}text")]
    assert sorted(labels) == ["exit!=0", "exit=0", "migrated=false"]


def test_ticked_items_are_shown_as_done():
    assert [node.get("data-state") for node in nodes(drawn("- [x] a\n- [ ] b\n"))] == ["done", ""]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (MARKUP, MARKUP),
        ("]]> &amp; <!-- open", "]]> &amp;"),
        ("bell\x07 escape\x1b[2J", "bell\ufffd escape\ufffd[2J"),
        ("no character \uffff, and reversed \u202e", "no character \ufffd, and reversed \ufffd"),
        ("数据库 🚀 é", "数据库 🚀 é"),
    ],
)
def test_text_stays_text(text, shown):
    source = plan_svg(
        parse_plan(f"- [ ] {text}\n  @on key={''.join(text.split())} -> 2\n- [ ] b\n")
    )
    svg = ElementTree.fromstring(source)
    assert source.isascii()
    assert {element.tag.partition("}")[2] for element in svg.iter()} <= TAGS
    assert nodes(svg)[0].find("{*}title").text.startswith(f"1. {shown}")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Add `locale`", ["Add locale"]),
        ("x" * 100, ["x" * 29, "x" * 28 + "…"]),
        ("数" * 20, ["数" * 14, "数" * 6]),
        ("", []),
    ],
)
def test_text_is_wrapped_to_fit_its_box(text, lines):
    (node,) = nodes(drawn(f"- [ ] {text}\n"))
    assert [line.text for line in node.findall(".//{*}text")[2:]] == lines


def test_a_link_that_cannot_be_a_line_is_named_under_its_item():
    routes = "  @on fail -> 1\n  @on blocked -> 9\n  @on ok -> 2\n"
    assert jumps(drawn(f"- [ ] a\n- [ ] (after: 1) b\n{routes}")) == ["fail → 1 ok → 2 +1"]
    far = chain(40).replace("true\n", "true\n  @on fail -> 40\n")
    assert jumps(drawn(far)) == ["fail → 40"]


def test_a_plain_checklist_is_one_column_in_order():
    places = lay_out(sketch_of(parse_plan("- [ ] a\n" * 8))).places
    assert len({x for x, _ in places.values()}) == 1
    assert sorted(places, key=places.get) == [*range(1, 9)]


def test_routes_to_one_item_share_one_narrow_lane():
    steps = "".join(f"- [ ] (after: {index}) a\n  @on fail -> 12\n" for index in range(1, 11))
    layout = lay_out(sketch_of(parse_plan(f"- [ ] a\n{steps}- [ ] (after: 11) undo\n")))
    assert len(layout.lines) == 20
    assert layout.width < 3 * NODE_WIDTH


@st.composite
def plans(draw):
    """Loops and routes to nowhere too."""
    count, lines = draw(st.integers(0, 14)), []
    for index in range(1, count + 1):
        after = draw(st.sets(st.integers(1, index), max_size=3)) - {index}
        lines.append(f"- [ ] (after: {', '.join(map(str, after))}) a" if after else "- [ ] a")
        targets = draw(st.sets(st.integers(0, count + 1), max_size=2))
        lines += [f"  @on fail -> {target}" for target in targets]
    return parse_plan("\n".join(lines))


@given(plans())
def test_nothing_overlaps_and_every_line_joins_its_items(plan):
    sketch = sketch_of(plan)
    layout = lay_out(sketch)
    assert layout == lay_out(sketch)
    assert len(layout.places) == len(plan.items)
    for (x, y), (other_x, other_y) in combinations(layout.places.values(), 2):
        assert abs(x - other_x) > NODE_WIDTH or abs(y - other_y) > NODE_HEIGHT
    for link, (start, *bends, end) in layout.lines.items():
        assert (start, end) == (layout.places[link.source], layout.places[link.target])
        assert start[1] < end[1]
        for x, y in bends:
            assert 0 < x < layout.width
            assert all(abs(x - a) > NODE_WIDTH / 2 for a, b in layout.places.values() if b == y)
    assert len(nodes(ElementTree.fromstring(plan_svg(plan)))) == len(plan.items)


def test_ten_thousand_chained_items_with_routes():
    svg = drawn(chain(10_000))
    assert (len(nodes(svg)), len(links(svg)), jumps(svg)) == (10_000, 9_999 + 3_332, [])


def test_a_plan_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 20,000 items"):
        drawn("- [ ] a\n" * (MAX_ITEMS + 1))
