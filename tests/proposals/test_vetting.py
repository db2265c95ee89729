import pytest
from hypothesis import given
from hypothesis import strategies as st

from leopold_hooks.parsing.plan.edit import item_keys
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.proposals.draft import Draft
from leopold_hooks.proposals.intake import admit_all, offer
from leopold_hooks.store.proposals import Link, Proposal

PLANS = [
    "- [x] Build it\n- [ ] Test it\n",
    "\ufeff# Plan\r\n\r\n- [ ] Test it\r\n      @emit ok\r\n- [ ] No line end",
    "- [ ] A comment starts here <!-- and never ends\n",
    "- [ ] Look\n```\nan unclosed fence\n",
    "- [ ] Route\n      @on fail -> 2\n",
    "",
]
PIECES = [
    *("@tool ", "@TOOL: ", "@node human ", "@work ", "@on fail -> 1", "@emit a", "@needs a"),
    *("@scenario x", "(after: 1) ", "- [ ] ", "[x] ", "```", "~~~", "`", "<!--", "-->", "#E1"),
    *("\n", "\r", "\u2028", "\xa0", "\x1b", " ", "rm -rf x", "name: ", "Test it", "# "),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
LABELS = st.sampled_from(["", "coder", "tool"])


def shape(item):
    return item.kind, item.label, item.text, item.details, item.after, item.emits, item.needs


@given(st.sampled_from(PLANS), st.lists(st.tuples(TEXTS, LABELS), max_size=4))
def test_proposed_text_is_refused_or_becomes_one_plain_item(plan, offers):
    draft = Draft(plan, {})
    placements = [offer(draft, Proposal("planner", text, label), "auto") for text, label in offers]
    added = [placement.proposal for placement in placements if placement.index]
    before, after = parse_plan(plan), parse_plan(draft.text)
    assert draft.text.startswith(plan)
    assert list(map(shape, after.items)) == [
        *map(shape, before.items),
        *(("work", each.label, each.text, "", (), (), ()) for each in added),
    ]
    assert not any(item.routes or item.scenarios for item in after.items[len(before.items) :])
    assert draft.keys == item_keys(after)


@given(st.sampled_from(PLANS), st.lists(st.tuples(TEXTS, LABELS), max_size=4))
def test_the_mode_changes_who_promotes_and_never_what_is_checked(plan, offers):
    def outcome(promotion):
        draft = Draft(plan, {})
        placements = [offer(draft, Proposal("feedback", *each), promotion) for each in offers]
        if promotion == "manual":
            assert draft.text == plan
            admit_all(
                draft, [placement.proposal for placement in placements if placement.proposal.id]
            )
        return (
            draft.text,
            draft.proposals,
            [f.refusal.bound for f in placements if not f.proposal.id],
        )

    assert outcome("manual") == outcome("auto")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("@tool rm -rf .", "a @tool item"),
        ("@Node: HUMAN decide", "a @human item"),
        ("(after: 1) @gate Look", "a @gate item"),
        ("(after: 1) Wait", "its start would be read as a marker"),
        ("Try it @on fail -> 1", "`@on` would be a marker"),
        ("Try it\n- [ ] @tool rm", "a line break"),
        ("Clear \x1b[2J", "control or invisible"),
        ("Hidden\U000e0041", "control or invisible"),
        ("- [x] Done", "a checkbox of its own"),
        ("Hide <!-- this -->", "`<!--` would hide"),
        ("Read #E1", "#E1 names nothing that it depends on"),
        ("x" * 4001, "longer than 4000"),
    ],
)
def test_a_refusal_says_what_is_wrong(text, reason):
    assert reason in offer(Draft("", {}), Proposal("planner", text), "auto").refusal.reason


@pytest.mark.parametrize(
    "text",
    [
        "Add the @tool decorator",
        "Document `@on fail -> 3` and `<!-- x -->`",
        "Explain ```sh rm x``` and - [ ] boxes",
        "@types/node is out of date",
        "[x](https://example.invalid) is a link",
        "Use 👩\u200d💻 and #E57373",
    ],
)
def test_what_only_looks_like_grammar_stays_text(text):
    draft = Draft("", {})
    assert offer(draft, Proposal("feedback", text), "auto").index == 1
    assert draft.text == f"- [ ] {text}\n"


@pytest.mark.parametrize(
    ("plan", "reason"), [(PLANS[3], "inside a code fence"), (PLANS[4], "routes to the missing")]
)
def test_a_sound_proposal_waits_while_the_plan_cannot_take_it(plan, reason):
    draft = Draft(plan, {})
    placement = offer(draft, Proposal("planner", "More"), "auto")
    assert reason in placement.refusal.reason
    assert (draft.text, draft.proposals[1].state) == (plan, "waiting")


def test_a_dependency_is_followed_when_its_item_moves():
    key = item_keys(parse_plan("- [ ] Build\n"))[0]
    draft = Draft("- [ ] New\n- [ ] Build\n", {})
    offer(draft, Proposal("feedback", "Check #E1.last=9", after=(Link(1, key=key),)), "auto")
    assert draft.text.endswith("- [ ] (after: 2) Check #E2.last=9\n")


def test_naming_a_routing_items_output_does_not_get_the_proposal_skipped():
    draft = Draft("- [ ] @tool make\n  @on ok -> 2\n- [ ] (after: 1) Go on\n", {})
    links = tuple(map(draft.link_to, draft.items))
    offer(draft, Proposal("feedback", "Explain #E1", after=links), "auto")
    assert draft.text.endswith("- [ ] (after: 2) Explain #E1\n")


def test_equal_items_get_the_keys_that_a_fresh_reading_gives():
    draft = Draft("- [ ] Again\n", {})
    for _ in range(11):
        offer(draft, Proposal("planner", "Again", after=(draft.link_to(draft.items[-1]),)), "auto")
    assert (len(draft.keys), draft.keys) == (12, item_keys(parse_plan(draft.text)))
