"""The talk with an agent about one item, and how its ending is settled."""

from itertools import product

import pytest

from tests.support.agents import report, verdict
from tests.support.model import Text
from tests.support.runs import staged, started, states, ticks
from tests.support.scripted import Night, turn


def test_a_check_that_was_red_before_is_reported_and_not_blamed(box):
    box.settings("check: false")
    box.plan("- [ ] Tidy\n")
    night = Night(box, {1: [report(), Text("That is not from my item.")]})
    night.run(review=False)
    assert "already fails" in night.said
    assert "failed before this item" in night.prompts(1)[1]
    assert ticks(box) == "x"


def test_a_missing_block_or_signal_gets_one_reminder(box):
    box.plan(
        "- [ ] Measure\n      @emit fast=yes\n      @emit fast=no\n      @on fast=no -> 2\n"
        "- [ ] (after: 1) Tune it, given #E1.summary\n"
    )
    first = [Text("Done."), report(), Text("It takes 9 s.\nMore."), report(signals="fast=no")]
    night = Night(box, {1: first})
    night.run(max_failures=2, review=False)
    assert "no status block" in night.prompts(1)[1]
    assert "even after a reminder" in night.prompts(1)[2]
    assert "Tune it, given It takes 9 s.\n" in night.prompts(2)[0]


def test_a_blocked_item_takes_its_route_without_a_retry_or_its_edits(box):
    box.plan("- [ ] Try it\n      @on blocked -> 2\n- [ ] (after: 1) Explain why not\n")
    night = Night(box, {1: [turn(report("blocked", "no network"), files={"half.txt": "half"})]})
    night.run(review=False)
    assert (started(box), ticks(box)) == ([1, 2], "-x")
    assert not (box.root / "half.txt").exists()
    assert "no network" in night.prompts(2)[0]


@pytest.mark.parametrize("parallel", [1, 2])
def test_an_agents_question_follows_the_posture(box, parallel):
    box.settings(f"review: off\nparallel: {parallel}")
    box.plan("- [ ] Pick a cache\n- [ ] (after: 1) Pick a queue\n")
    ask = report("needs-decision", decision_needed="Redis or files?")
    decision = report(prose="```leopold-decision\nDECISION: files\nREVERSAL: swap\n```")
    first = [turn(ask, shell="echo a > cache"), turn(shell="echo b >> cache")]
    night = Night(box, {1: first, 2: [ask, decision]})
    assert night.run(autonomy="ask").exit_status == 3
    assert "Redis or files?" in night.said and staged(box) == ["cache"]

    box.leopold("answer", "1", "--note", "Use Redis")
    night.run()
    assert "Use Redis" in night.prompts(1)[1]
    assert (ticks(box), box.git("show", ":cache")) == ("xx", "a\nb")
    assert "Reversal:    swap" in box.read(".leopold/DECISIONS.md")


def test_what_an_agent_sweeps_into_the_index_is_taken_out_again(box):
    box.write("README.md", "An app.\nMy own line.\n")
    box.plan("- [ ] Tidy\n")
    Night(box, {1: [turn(shell="touch made; git add -A")]}).run(review=False)
    assert staged(box) == ["made"]
    assert box.events("dirty_at_start")[0]["files"] == ["README.md"]


def test_an_agent_in_a_worktree_is_given_no_path_into_the_main_tree(box):
    box.plan("")
    box.write("specs/tasks.md", "- [ ] One\n\n## Dev notes\n\nUse tabs.\n")
    box.write("specs/design.md", "")
    night = Night(box, plan="specs/tasks.md")
    night.run(parallel=2, review=False)
    [prompt] = night.prompts(1)
    assert "design.md" in prompt and "Dev notes (line 3)" in prompt
    assert str(box.root / "specs") not in prompt


FAULTS = {
    "blocked": ([turn(report("blocked"), files={"a": "1"})], []),
    "red": ([turn(files={"a": "1", "broken": ""})], []),
    "refused": ([turn(files={"a": "1"})], [verdict("no"), verdict("still no")]),
}


@pytest.mark.parametrize(
    ("fault", "parallel", "on_failure"), list(product(FAULTS, (1, 2), ("stop", "continue")))
)
def test_however_an_item_fails_its_work_is_never_staged(box, fault, parallel, on_failure):
    box.settings("check: test ! -e broken\nmax_failures: 1\nmax_review_rounds: 1")
    box.plan("- [ ] One\n- [ ] (after: 1) Two\n")
    work, reviews = FAULTS[fault]
    night = Night(box, {1: work, 2: [turn(files={"b": "2"})]}, reviews)
    assert night.run(parallel=parallel, on_failure=on_failure).exit_status == 1
    goes_on = on_failure == "continue"
    assert states(box) == ["failed", "done" if goes_on else "open"]
    assert staged(box) == (["b"] if goes_on else [])
    assert (box.root / "a").exists() == (parallel == 1 and not goes_on)
    assert "+1" in box.leopold("diff", "1").stdout
