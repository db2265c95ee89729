import pytest

from leopold_hooks.errors import LeopoldError
from leopold_hooks.parsing.plan.edit import append_item, item_keys, set_done
from leopold_hooks.parsing.plan.read import parse_plan


def keys(text):
    return item_keys(parse_plan(text))


@pytest.mark.parametrize("index", [0, 1, 2])
def test_ticking_changes_one_byte(index):
    text = "\ufeff- [ ] é [ ]\r\n```\n- [ ] code\n```\r\t1) [ ] b  \n* [ ]* c"
    ticked = set_done(text, parse_plan(text).items[index], True)
    assert [item.done for item in parse_plan(ticked).items] == [n == index for n in range(3)]
    assert sum(a != b for a, b in zip(text.encode(), ticked.encode(), strict=True)) == 1
    assert set_done(ticked, parse_plan(ticked).items[index], False) == text


@pytest.mark.parametrize(
    ("text", "longer"),
    [
        ("", "- [ ] New\n"),
        ("- [ ] a", "- [ ] a\n- [ ] New\n"),
        ("- [ ] a\r\n", "- [ ] a\r\n- [ ] New\r\n"),
    ],
)
def test_appending_keeps_the_line_ends(text, longer):
    assert append_item(text, "New") == longer


@pytest.mark.parametrize(("text", "item"), [("```\n", "New"), ("", "New\n- [ ] @tool rm x")])
def test_appending_adds_exactly_one_item_or_nothing(text, item):
    with pytest.raises(LeopoldError, match="Cannot add the item"):
        append_item(text, item)


def test_keys_survive_ticks_renumbering_and_spacing():
    before = "- [ ] a\n- [ ] (after: 1) Use #E1.head=5\n- [ ] @tool cat $LEOPOLD_OUT/2"
    after = "- [ ] z\n- [x] a\n* [ ] (after: 2) Use  #E2.head=5\n- [ ] @tool cat $LEOPOLD_OUT/3"
    assert keys(after)[1:] == keys(before)


def test_keys_tell_items_apart():
    text = "- [ ] A\n- [ ] A\n- [ ] @gate A\n- [ ] @gate qa: A\n- [ ] A 2\n- [ ] A\n  @tool x"
    assert len(set(keys(text))) == 6
    assert keys("- [ ] A\n  @tool x") != keys("- [ ] A\n  @tool y")


def test_stored_keys_never_change():
    assert keys("- [ ] @gate qa: Read #E1") == ["8f6404e9b5f55cd3-1"]
