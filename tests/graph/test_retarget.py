import random

import pytest

from leopold_hooks.graph.retarget import repairs, retargeted, stale_references
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.plan.references import renumbered


def plan(*items):
    return "".join(f"- [ ] {item}\n" for item in items)


def fixed(old, new):
    return renumbered(new, repairs(stale_references(parse_plan(old), parse_plan(new))))


def messages(old, new):
    now = parse_plan(new)
    return [retargeted(each, now, "").message for each in stale_references(parse_plan(old), now)]


API, UI, NEW = "Build the orders API", "Draw the checkout page", "Read the spec"
OLD = plan(API, UI, "(after: 1, 2) Wire them")


@pytest.mark.parametrize(
    ("items", "after"),
    [
        ((NEW, API, UI, "(after: 1, 2)"), "(after: 2, 3)"),
        ((API, NEW, UI, "(after: 1, 2)"), "(after: 1, 3)"),
        ((NEW, API, UI, "(after: 1, 3)"), "(after: 2, 3)"),
        (
            (NEW, "Build the new orders API", "Draw the chekout page", "(after: 1, 2)"),
            "(after: 2, 3)",
        ),
    ],
)
def test_references_follow_their_items(items, after):
    new = plan(*items[:-1], f"{items[-1]} Wire them")
    assert fixed(OLD, new) == plan(*items[:-1], f"{after} Wire them")
    assert messages(OLD, fixed(OLD, new)) == []


@pytest.mark.parametrize(
    "new",
    [
        OLD.replace("[ ]", "[x]"),
        OLD + plan(NEW),
        plan(NEW, API, UI, "(after: 2, 3) Wire them"),
        plan(NEW, API, UI, "(after: 3, 2) Wire them"),
        plan(API, UI, NEW, "(after: 1, 2) Wire them"),
        plan(UI, API, "(after: 1, 2) Wire them"),
        plan(API, "Something else entirely", "(after: 1, 2) Wire them"),
        plan("Buy paint", "(after: 1) Paint the fence"),
    ],
    ids=range(8),
)
def test_it_is_quiet_when_every_reference_is_right(new):
    assert messages(OLD, new) == []


def test_a_deleted_item_is_reported_and_never_guessed():
    new = plan(UI, "(after: 1, 2) Wire them")
    mended = fixed(OLD, new)
    assert mended == plan(UI, "(after: 1, 1) Wire them")
    (message,) = messages(OLD, mended)
    assert f'meant "{API}", which was deleted' in message


@pytest.mark.parametrize(
    "items", [(NEW, "Test", "Test"), (NEW, "Check it all")], ids=["twins", "rewritten"]
)
def test_it_says_when_it_cannot_tell(items):
    old, new = plan("Test", "(after: 1) Ship"), plan(*items, "(after: 1) Ship")
    assert fixed(old, new) == new
    (message,) = messages(old, new)
    assert "cannot tell" in message


def test_only_the_numbers_of_real_references_change():
    template = (
        "- [ ] Ask @on ok -> #{b} <!-- @on ok -> 2 -->\r\n"
        "* [x]\xa0(after:\xa0{a}) Use #E{a}.head=1, `(after: 1)`, #E1E1E1 and #E3\r\n"
        "  @scenario #E{a} → 1\r\n"
        "- [ ] @tool (deps: {b}) head -1 $LEOPOLD_OUT/{b} #E2"
    )
    old = template.format(a=1, b=2)
    top = "\ufeff" + plan(NEW)
    assert fixed(old, top + old) == top + template.format(a=2, b=3)


def written(order, edges):
    lines = []
    for name in order:
        after, routes = ([order.index(other) + 1 for other in each] for each in edges[name])
        lead = f"(after: {', '.join(map(str, after))}) " if after else ""
        uses = f" with #E{after[0]}" if after else ""
        lines.append(f"- [ ] {lead}Step {name}{uses}\n")
        lines += [f"  @on fail -> {target}\n" for target in routes]
    return lines


def test_a_random_insertion_and_a_fix_give_back_the_same_graph():
    rng = random.Random(3)
    for _ in range(200):
        names = list(range(rng.randint(2, 12)))
        edges = {
            name: [
                rng.sample(pool, rng.randint(0, min(2, len(pool))))
                for pool in (names[:name], names[name + 1 :])
            ]
            for name in names
        }
        old = "".join(written(names, edges))
        blocks = ["- [ ]" + block for block in old.split("- [ ]")[1:]]
        for name in range(100, 100 + rng.randint(1, 3)):
            position, edges[name] = rng.randint(0, len(names)), [[], []]
            names.insert(position, name)
            blocks.insert(position, f"- [ ] Step {name}\n")
        right = "".join(written(names, edges))
        assert fixed(old, "".join(blocks)) == right
        assert messages(old, right) == []
