import itertools
import random

import pytest

from leopold_hooks.graph.outcomes import declared_values, owed_keys, routed_keys
from leopold_hooks.graph.route import Routing
from leopold_hooks.graph.simulate import Assumed, simulate
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.read import parse_plan
from tests.graph.support import MIGRATION, warnings_of

DEAD, UNGUARDED = "dead-join", "unguarded-target"
FORK = """\
- [ ] @tool make
      @on exit=0 -> 2
      @on exit!=0 -> 3
- [ ] (after: 1) Ship
- [ ] (after: 1) Mend
"""
CHOICE = """\
- [ ] Choose
      @emit db=sqlite
      @emit db=postgres
      @on db=sqlite -> 2
      @on db=postgres -> 3
- [ ] (after: 1) Use SQLite
- [ ] (after: 1) Use Postgres
"""


def found(text):
    return [(each.code, each.index) for each in warnings_of(text) if each.code in (DEAD, UNGUARDED)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MIGRATION, []),
        (FORK, []),
        (FORK + "- [ ] (after: 2, 3) Join", [(DEAD, 4)]),
        (CHOICE + "- [ ] (after: 2, 3) Join", [(DEAD, 4)]),
        (FORK + "- [ ] (after: 2, 3) Join\n- [ ] (after: 4) Behind it", [(DEAD, 4)]),
        (FORK + "- [ ] (after: 2) A\n- [ ] (after: 3) B\n- [ ] (after: 4, 5) Join", [(DEAD, 6)]),
        (FORK + "- [ ] (after: 1) No route leads here", [(DEAD, 4)]),
        (FORK + "  @emit mended\n- [ ] (after: 2) Tell\n  @needs mended", [(DEAD, 4)]),
        (FORK + "- [x] (after: 2, 3) Ticked by hand", []),
        (MIGRATION + "- [ ] (after: 4, 5) Shipped and rolled back", [(DEAD, 8)]),
        (
            FORK.replace("Ship", "Ship @on ok -> 4").replace("Mend", "Mend @on ok -> 4")
            + "- [ ] (after: 2, 3) Join",
            [],
        ),
        ("- [ ] Migrate @on fail -> 2\n- [ ] Roll back", [(UNGUARDED, 2)]),
        ("- [ ] Migrate @on fail -> 2\n- [ ] (after: 1) Roll back", [(UNGUARDED, 2)]),
        ("- [x] Migrate @on fail -> 2\n- [ ] (after: 1) Roll back", [(UNGUARDED, 2)]),
        ("- [ ] Migrate @on fail -> 2\n- [x] (after: 1) Roll back", []),
        ("- [ ] Roll back\n- [ ] Migrate @on fail -> 1", [(UNGUARDED, 1)]),
        ("- [ ] Build @on ok -> 2\n- [ ] (after: 1) Ship", []),
        ("- [ ] Build @on ok -> 2\n- [ ] Ship", []),
        ("- [ ] Test @emit red @on red -> 2\n- [ ] (after: 1) Mend", [(UNGUARDED, 2)]),
        ("- [ ] @tool `make` @emit built @on built -> 2\n- [ ] (after: 1) Ship", []),
        (
            FORK.replace("(after: 1) ", "") + "- [ ] (after: 2, 3) Join",
            [(UNGUARDED, 2), (UNGUARDED, 3)],
        ),
    ],
)
def test_branch_warnings(text, expected):
    assert found(text) == expected


def test_a_fault_behind_three_hundred_forks_is_found():
    lines = ["- [ ] Start"]
    for fork in range(2, 900, 3):
        after = "1" if fork == 2 else f"{fork - 2}, {fork - 1}"
        lines += [
            f"- [ ] (after: {after}) @gate Fork @on ok -> {fork + 1} @on fail -> {fork + 2}",
            *[f"- [ ] (after: {fork}) Branch @on ok -> {fork + 3}"] * 2,
        ]
    lines += [
        "- [ ] (after: 900, 901) Last fork @on fail -> 904",
        "- [ ] (after: 902) Ship",
        "- [ ] (after: 902) Roll back",
        "- [ ] (after: 3, 4) Join the first fork",
    ]
    assert found("\n".join(lines)) == [(DEAD, 905), (UNGUARDED, 904)]


def random_plan(rng):
    count = rng.randint(2, 5)
    lines = []
    for index in range(1, count + 1):
        after = rng.sample(range(1, index), min(index - 1, rng.choice([0, 1, 1, 1, 2, 2])))
        is_tool = rng.random() < 0.3
        lines.append(
            "- [ ] "
            + (f"(after: {', '.join(map(str, after))}) " if after else "")
            + ("@tool make" if is_tool else "Work")
        )
        conditions = ["ok", "fail", "ok", "fail"]
        conditions += ["exit=0", "exit!=0", "exit=2"] if is_tool else ["blocked"]
        key = rng.choice("xy")
        if rng.random() < 0.3:
            lines += [f"  @emit {key}={value}" for value in "ab"[: rng.randint(1, 2)]]
            conditions += [f"{key}=a", f"{key}=b", f"{key}!=a"] * 2
        elif rng.random() < 0.15:
            conditions += [f"{key}=a", f"{key}!=a", "exit=0"]
        if rng.random() < 0.1:
            lines.append(f"  @needs {rng.choice('xy')}")
        for _ in range(rng.choice([0, 0, 1, 2, 2])):
            lowest = 1 if rng.random() < 0.1 else index + 1
            if lowest <= count:
                lines.append(f"  @on {rng.choice(conditions)} -> {rng.randint(lowest, count)}")
    return "\n".join(lines)


def ways_to_end(item, routed):
    if item.kind == "tool":
        return [Assumed(signals={"exit": status}) for status in "012"]
    reports = [{}, *({key: value} for key in declared_values(item) for value in "abc")]
    return [
        Assumed(outcome, signals)
        for outcome, signals in itertools.product(("ok", "fail", "blocked"), reports)
        if outcome != "ok" or not owed_keys(item, routed, signals)
    ]


def all_runs(plan, assumed=None):
    """The steps of every run that the real router can make."""
    assumed = assumed or {}
    steps = simulate(Routing(plan, on_failure="independent"), assumed)
    undecided = next((step.item for step in steps if step.item.index not in assumed), None)
    if undecided is None:
        yield steps
        return
    for ending in ways_to_end(undecided, routed_keys(plan)):
        yield from all_runs(plan, assumed | {undecided.index: ending})


def truth(plan):
    """The items that some run reaches, and the targets that some clean run reaches unrouted."""
    reached, unrouted = set(), set()
    for steps in all_runs(plan):
        ran = {step.item.index for step in steps}
        reached |= ran
        if not any(step.latch.is_unhandled_failure for step in steps):
            unrouted |= ran - {target for step in steps for target in step.latch.targets}
    return reached, unrouted & {route.target for item in plan.items for route in item.routes}


def test_every_warning_is_confirmed_by_trying_all_outcomes():
    rng = random.Random(7)
    warned, missed = {DEAD: 0, UNGUARDED: 0}, 0
    for text in (random_plan(rng) for _ in range(200)):
        plan = parse_plan(text)
        if validate(plan):
            continue
        reached, unrouted = truth(plan)
        warnings = found(text)
        for code, index in warnings:
            assert (index not in reached) if code == DEAD else (index in unrouted), text
            warned[code] += 1
        missed += len(unrouted - {index for _, index in warnings})
    assert min(warned.values()) > 10
    assert missed < warned[UNGUARDED] / 5
