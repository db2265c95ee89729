from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leopold_hooks.errors import InputError
from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.model import KINDS
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.picture.layout import NODE_WIDTH, lay_out
from leopold_hooks.picture.sketch import sketch_of
from leopold_hooks.picture.svg import MAX_ITEMS, plan_svg
from tests.support.runs import MIGRATION
from tests.watch.support import MARKUP, chain

TAGS = {"svg", "style", "clipPath", "g", "title", "path", "rect", "text"}


def tasks_of(text):
    return group_tasks(parse_plan(text))


def drawn(text):
    return ElementTree.fromstring(plan_svg(tasks_of(text)))


def laid_out(text):
    return lay_out(sketch_of(tasks_of(text)))


def nodes(svg):
    return svg.findall(".//*[@class='node']")


def links(svg):
    found = svg.findall(".//*[@data-from]")
    return {(int(link.get("data-from")), int(link.get("data-to"))) for link in found}


def jumps(svg):
    return [line.text for line in svg.findall(".//*[@class='jumps']//{*}text")]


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
    source = plan_svg(tasks_of(f"- [ ] {text}\n  @on key={''.join(text.split())} -> 2\n- [ ] b\n"))
    svg = ElementTree.fromstring(source)
    assert source.isascii()
    assert {element.tag.partition("}")[2] for element in svg.iter()} <= TAGS
    assert nodes(svg)[0].find("{*}title").text.startswith(f"1. {shown}")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Add `locale`", ["Add locale"]),
        ("**Step 1: `a`** in `**/*.py`", ["Step 1: a in **/*.py"]),
        ("x" * 300, [*["x" * 38] * 5, "x" * 37 + "…"]),
        ("数" * 20, ["数" * 19, "数"]),
        ("Wrap\n  it up.\n  Then rest.", ["Wrap it up."]),
        ("List\n  - this", ["List"]),
        ("Part\n\n  ways", ["Part"]),
        ("", []),
    ],
)
def test_text_is_wrapped_to_fit_its_box(text, lines):
    (node,) = nodes(drawn(f"- [ ] {text}\n"))
    assert [line.text for line in node.findall(".//{*}text")[2:]] == lines


def test_a_link_that_cannot_be_a_line_is_named_under_its_item():
    routes = "  @on fail -> 1\n  @on blocked -> 9\n  @on ok -> 2\n"
    assert jumps(drawn(f"- [ ] a\n- [ ] (after: 1) b\n{routes}")) == [
        "fail → 1",
        "ok → 2",
        "blocked → 9",
    ]
    far = chain(40).replace("true\n", "true\n  @on fail -> 40\n")
    assert jumps(drawn(far)) == ["fail → 40"]


def test_a_plain_checklist_is_one_column_in_order():
    boxes = laid_out("- [ ] a\n" * 8).items
    assert len({box.x for box in boxes.values()}) == 1
    assert sorted(boxes, key=lambda index: boxes[index].y) == [*range(1, 9)]


def test_a_long_chain_with_routes_or_side_branches_does_not_drift():
    assert len({box.x for box in laid_out(chain(90)).items.values()}) == 1
    comb = "".join(f"- [ ] (after: {index}) a\n" * 2 for index in range(1, 60, 2))
    assert laid_out(f"- [ ] a\n{comb}").width < 2.5 * NODE_WIDTH


def test_lines_that_need_not_cross_do_not():
    boxes = laid_out(
        "- [ ] a\n" + "".join(f"- [ ] (after: {n}) a\n" for n in (1, 1, 1, 4, 3, 2, "5, 6, 7"))
    ).items
    assert [boxes[index].x for index in (2, 3, 4)] == [boxes[index].x for index in (7, 6, 5)]


def test_headings_become_sections_but_a_title_does_not():
    plan = "# Shop\n## Set up\n- [ ] a\n- [ ] b\n## Ship\n- [ ] c\n"
    assert [heading for heading, _ in laid_out(plan).sections] == ["Set up", "Ship"]
    assert laid_out("# Shop\n- [ ] a\n- [ ] b\n").sections == []


def test_tasks_are_drawn_under_their_headings_and_groups():
    svg = drawn(
        "# Shop\n## Cart\n- [ ] 1. Model\n  - [x] 1.1 Table\n    - [x] Index\n  - [ ]* 1.2 Fuzz\n"
        "## Till\n- [ ] 2. Pay\n  - [ ] 2.1 Card\n"
    )
    assert [node.findtext(".//{*}text") for node in nodes(svg)] == [
        "2 · work",
        "4 · work optional",
        "6 · work",
    ]
    headings = [line.text for line in svg.findall(".//*[@class='section']/{*}text")]
    assert (headings, links(svg)) == (["Cart › 1. Model", "Till › 2. Pay"], {(2, 4)})


def test_one_stage_is_not_joined_to_the_next_task_by_task():
    stages = ("".join(f"- [ ] T{stage}0{n} [P] a\n" for n in range(9)) for stage in (1, 2))
    assert links(drawn("".join(f"## Tests\n{stage}" for stage in stages))) == set()


def test_routes_to_one_item_share_one_narrow_lane():
    steps = "".join(f"- [ ] (after: {index}) a\n  @on fail -> 12\n" for index in range(1, 11))
    layout = laid_out(f"- [ ] a\n{steps}- [ ] (after: 11) undo\n")
    assert len(layout.lines) == 20
    assert layout.width < 1.5 * NODE_WIDTH


@st.composite
def plans(draw):
    """Loops and routes to nowhere too."""
    count, lines = draw(st.integers(0, 14)), []
    for index in range(1, count + 1):
        after = draw(st.sets(st.integers(1, index), max_size=3)) - {index}
        text = "word " * draw(st.integers(0, 30))
        lines += draw(st.sampled_from([[], [], [], ["## One"], ["## Two"]]))
        lines.append(f"- [ ] (after: {str(after)[1:-1]}) {text}" if after else f"- [ ] {text}")
        targets = draw(st.sets(st.integers(0, count + 1), max_size=2))
        lines += [f"  @on key={'v' * 5 * target}v -> {target}" for target in targets]
    return tasks_of("\n".join(lines))


def overlap(one, other):
    return (
        abs(one.x - other.x) < (one.width + other.width) / 2
        and abs(one.y - other.y) < (one.height + other.height) / 2
    )


@given(plans())
def test_nothing_overlaps_and_every_line_joins_its_items(plan):
    sketch = sketch_of(plan)
    layout = lay_out(sketch)
    assert layout == lay_out(sketch)
    named = [link for links, _ in layout.jumps.values() for link in links]
    assert sorted([*layout.lines, *named], key=sketch.links.index) == [*sketch.links]
    labels = [*layout.labels.values(), *(box for _, box in layout.jumps.values())]
    boxes = [*layout.items.values(), *labels]
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))
    assert all(box.width / 2 < box.x < layout.width - box.width / 2 for box in boxes)
    assert all(0 < box.top < box.bottom < layout.height for box in boxes)
    for node in sketch.nodes:
        around = [name for name, box in layout.sections if overlap(box, layout.items[node.index])]
        assert around == ([node.section] if node.section else [])
    for link, line in layout.lines.items():
        assert (line[0], line[-1]) == (layout.items[link.source], layout.items[link.target])
        assert all(upper.bottom < lower.top for upper, lower in pairwise(line))
        others = [box for box in boxes if box != layout.labels.get(link)]
        assert not any(overlap(bend, box) for bend in line[1:-1] for box in others)
    assert len(nodes(ElementTree.fromstring(plan_svg(plan)))) == len(plan.items)


def test_ten_thousand_chained_items_with_routes():
    svg = drawn(chain(10_000))
    assert (len(nodes(svg)), len(links(svg)), jumps(svg)) == (10_000, 9_999 + 3_332, [])


def test_a_plan_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 20,000 items"):
        drawn("- [ ] a\n" * (MAX_ITEMS + 1))
