import random

import pytest

from leopold_hooks.graph.outcomes import matching_routes
from leopold_hooks.graph.route import Latch, Routing, Status
from leopold_hooks.graph.simulate import Assumed, simulate
from leopold_hooks.graph.validate import validate
from leopold_hooks.parsing.plan.read import parse_plan
from tests.support.runs import MIGRATION


@pytest.mark.parametrize(
    ("assumed", "order"),
    [
        ({3: Assumed(signals={"migrated": "true"})}, [1, 2, 3, 4, 6, 7]),
        ({3: Assumed(signals={"migrated": "FALSE"})}, [1, 2, 3, 5]),
        ({2: Assumed(signals={"exit": "1"})}, [1, 2, 5]),
    ],
)
def test_the_migration_example(assumed, order):
    plan = parse_plan(MIGRATION)
    routing = Routing(plan)
    steps = simulate(routing, assumed)
    assert [step.item.index for step in steps] == order
    assert routing.having(Status.OPEN) == routing.unhandled == []
    keys = [key for step in steps for key in step.signals]
    assert Routing(plan, routing.latches, keys).next() is None


@pytest.mark.parametrize(
    ("condition", "signals", "ending", "matches"),
    [
        ("fail", {}, {"ok": False, "blocked": True}, True),
        ("blocked", {}, {"ok": False}, False),
        ("ok", {"ok": "true"}, {"ok": False}, False),
        ("warm", {"warm": "TRUE"}, {"ok": True}, True),
        ("warm", {"warm": "yes"}, {"ok": True}, False),
        ("size!=big", {}, {"ok": True}, False),
        ("size!=big", {"size": "small"}, {"ok": False}, True),
    ],
)
def test_conditions(condition, signals, ending, matches):
    item = parse_plan(f"- [ ] A\n  @on {condition} -> 2\n- [ ] B\n").items[0]
    assert bool(matching_routes(item, signals, **ending)) == matches


def random_plan(chance):
    """A valid plan in which each routed key's one emitter is the item that routes on it."""
    size, lines = chance.randint(2, 9), []
    for index in range(1, size + 1):
        after = chance.sample(range(1, index), min(index - 1, chance.randint(0, 2)))
        lines += [f"- [ ] (after: {', '.join(map(str, after))}) Item" if after else "- [ ] Item"]
        lines += [f"  @emit k{index}=a", f"  @emit k{index}=b"]
        lines += [f"  @needs k{chance.randint(1, size)}"] * (chance.random() < 0.2)
        for _ in range(chance.randint(0, 2)):
            when = chance.choice(["ok", "fail", f"k{index}=a", f"k{index}!=a"])
            lines += [f"  @on {when} -> {chance.randint(1, size)}"] * (chance.random() < 0.7)
    plan = parse_plan("\n".join(lines))
    return random_plan(chance) if validate(plan) else plan


def by_the_rules(plan, latches, keys, running, on_failure):
    """The routing rules as the manual words them, with no thought for speed."""
    state = {item.index: "running" if item.index in running else "open" for item in plan.items}
    state |= {index: "done" if latch.ok else "failed" for index, latch in latches.items()}
    named = {target for latch in latches.values() for target in latch.targets}
    steered = {index for index, latch in latches.items() if latch.targets}

    def is_settled(index):
        return state[index] in ("done", "failed", "skipped")

    def is_skipped(item):
        routers = [i.index for i in plan.items if item.index in [r.target for r in i.routes]]
        behind = any(n in steered or state[n] == "skipped" for n in item.after)
        is_lost = any(state[int(key[1:])] == "skipped" for key in item.needs)
        return is_lost or (behind and item.index not in named and all(map(is_settled, routers)))

    def can_start(item):
        goes_on = ("done", "failed") if on_failure == "continue" else ("done",)
        if item.index in named:
            return all(map(is_settled, item.after))
        return all(state[n] in goes_on and n not in steered for n in item.after)

    for _ in plan.items:
        state |= {
            i.index: "skipped" for i in plan.items if state[i.index] == "open" and is_skipped(i)
        }
    ready = [
        (item.index not in named, item.index)
        for item in plan.items
        if state[item.index] == "open" and can_start(item) and keys.issuperset(item.needs)
    ]
    is_halted = on_failure == "stop" and any(state[n] == "failed" for n in state.keys() - steered)
    return state, min(ready)[1] if ready and not is_halted else None


def random_ending(chance, item):
    ok, signals = chance.random() < 0.8, {f"k{item.index}": chance.choice("ab")}
    targets = tuple(route.target for route in matching_routes(item, signals, ok=ok))
    return Latch(ok, targets), signals


def walk(plan, endings, chance, width, on_failure):
    """Run with up to `width` items at once, which end in a random order."""
    routing, running, keys = Routing(plan, on_failure=on_failure), [], set()
    for _ in range(2 * len(plan.items) + 1):
        item = routing.next()
        found = (routing.status, item and item.index)
        assert found == by_the_rules(plan, routing.latches, keys, running, on_failure)
        assert routing.status == Routing(plan, routing.latches, keys, running, on_failure).status
        if item and len(running) < width:
            routing.start(item.index)
            running.append(item.index)
        elif running:
            index = running.pop(chance.randrange(len(running)))
            routing.settle(index, *endings[index])
            keys |= endings[index][1].keys()
        else:
            return routing
    pytest.fail("The run did not end.")


@pytest.mark.parametrize("on_failure", ["stop", "independent", "continue"])
def test_the_router_follows_the_rules_whatever_the_order_of_endings(on_failure):
    chance, compared = random.Random(on_failure), 0
    for _ in range(300):
        plan = random_plan(chance)
        endings = {item.index: random_ending(chance, item) for item in plan.items}
        serial, *others = (walk(plan, endings, chance, n, on_failure) for n in (1, 2, 9))
        if not serial.unhandled:
            compared += 1
            assert all(other.status == serial.status for other in others)
    assert compared > 100
