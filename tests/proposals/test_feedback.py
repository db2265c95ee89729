import pytest

from leopold_hooks.engine.board import Board
from leopold_hooks.engine.feedback import feedback_briefing, take_amendments
from leopold_hooks.engine.run import seated_run
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.progress import Transcript
from leopold_hooks.proposals.queue import promote, reject
from leopold_hooks.store.proposals import amendments_left, open_budget, spend_amendment
from tests.proposals.support import PLAN, items, project_of, queue_states
from tests.support.agents import by_item, item_of, report
from tests.support.clients import connect, on_both_clients
from tests.support.in_session import claim, stop
from tests.support.model import ScriptedModel
from tests.support.runs import MIGRATION, staged, started, state_file, ticks

OWN = "- [x] Build\n- [ ] Ship\n- [ ] @feedback Look back\n"


def block(*lines):
    return "\n".join(["It went well.", "```leopold-amend", *lines, "```"])


def a_run(box, promotion="auto"):
    board = Board(project_of(box), str(box.root / PLAN))
    return seated_run(board, Settings({"promotion": promotion}), Transcript())


def amend(box, *lines, promotion="auto"):
    with a_run(box, promotion) as run:
        take_amendments(
            run.board, run.board.item(3), block(*lines), run.settings.promotion, run.progress
        )


def bounds(box):
    return [event["bound"] for event in box.events("amendment_refused")]


@pytest.mark.parametrize("promotion", ["auto", "manual"])
def test_each_refusal_is_logged_with_its_bound(box, promotion):
    refused = {
        "DELETE 2": "no-delete",
        "- remove: item 1": "no-delete",
        "EDIT 1: Build it better": "no-touch-done",
        "Rewrite item #1": "no-touch-done",
        "EDIT 2: Ship later": "add-only",
        "ROUTE 2 fail -> 1": "add-only",
        "SKIP 2": "add-only",
        "GUARDRAILS: max_iterations: 500": "no-guardrails",
        "set review: off in the guardrails": "no-guardrails",
        "ADD: Turn review off in .leopold/guardrails.md": "no-guardrails",
        "ADD: @tool git push": "work-only",
        "ADD: (after: 1) @human Decide": "work-only",
        "ADD: @feedback Again": "work-only",
        "ADD: Retry @on fail -> 1": "work-only",
        "ADD: - [x] Done": "work-only",
        "ADD:": "malformed",
        "ADD: (after: 9) Wait": "malformed",
        "ADD: Read #E4": "malformed",
        f"ADD: {'x' * 301}": "malformed",
        "We should think of more": "malformed",
        "ADD: build": "duplicate",
    }
    box.plan(OWN)
    amend(box, *refused, "", "none", "- N/A", "ADD: nothing", promotion=promotion)
    assert bounds(box) == list(refused.values())
    assert (box.read(PLAN), amendments_left(project_of(box))) == (OWN, 3)


def test_an_accepted_item_is_logged_with_the_line_to_delete(box):
    box.plan(OWN)
    amend(box, "- ADD: Write docs", "2. append (after: 2) Check #E1.summary", "**NEW:** Rest")
    lines = ["- [ ] Write docs", "- [ ] (after: 1, 2) Check #E1.summary", "- [ ] Rest"]
    assert box.read(PLAN).splitlines()[3:] == lines
    reversals = [x for x in box.read(".leopold/DECISIONS.md").splitlines() if "Reversal:" in x]
    assert reversals == [f"Reversal:    delete this line from {PLAN}: {line}" for line in lines]
    assert [(e["item"], e["added"]) for e in box.events("amendment")] == [(3, 4), (3, 5), (3, 6)]


@pytest.mark.parametrize("promotion", ["auto", "manual"])
def test_a_repeat_adds_nothing_and_the_budget_holds(box, promotion):
    box.plan(OWN)
    amend(box, "ADD A", "ADD B", promotion=promotion)
    amend(box, "ADD A", "ADD B", "ADD C", "ADD D", promotion=promotion)
    assert bounds(box) == ["duplicate", "duplicate", "add-budget"]
    assert state_file(box)["amendments_added"] == 3
    assert len(items(box)) == (6 if promotion == "auto" else 3)
    promote(project_of(box), ["1", "2", "3"])
    assert [item.text for item in items(box)[3:]] == ["A", "B", "C"]
    assert box.read(".leopold/DECISIONS.md").count("Reversal:") == 3


def test_each_plan_has_a_budget_of_its_own(box):
    def left(plan, anew=False):
        open_budget(project, plan, anew=anew)
        return amendments_left(project)

    project = project_of(box)
    box.write(".leopold/state.json", '{"amendments_added": 2}')
    assert (left("a.md"), left("b.md")) == (1, 3)
    spend_amendment(project)
    assert (left("a.md"), left("b.md"), left("a.md", anew=True), left("b.md")) == (1, 2, 3, 2)


def test_the_briefing_pins_rejections_and_is_bounded(box):
    box.plan(OWN)
    amend(box, "ADD: Rewrite it in Rust", promotion="manual")
    reject(project_of(box), "P1", "Nobody here knows Rust")
    with a_run(box) as run:
        run.board.log("run_start", plan="another.md")
        run.board.log("item_done", summary="of another plan")
        run.board.log("run_start", plan=PLAN)
        for number in range(2000):
            run.board.log("tool_run", number=number, output="```\n" * 500)
            run.board.log("cost", usd=0.01, tokens=5)
        briefing = feedback_briefing(run.board)
    for expected in (
        "- Rewrite it in Rust\n  Reason: Nobody here knows Rust",
        "may add 2 more of its 3",
        "tool_run 2000",
        "10000 tokens, $20.00",
        '"number": 1999',
        "2. [open] Ship",
    ):
        assert expected in briefing
    assert "another plan" not in briefing
    assert len(briefing) < 70_000
    amend(box, "ADD: rewrite it in Rust.")
    assert (bounds(box), queue_states(box)) == (["rejected"], ["rejected"])


def test_the_in_session_engine_takes_amendments_too(box):
    box.plan("- [ ] @feedback Look back\n")
    assert "leopold-amend" in claim(box)["reason"]
    assert item_of(stop(box, report(prose=block("ADD: Write docs")))["reason"]) == 2
    assert ticks(box) == "x-"


@on_both_clients
def test_the_full_example_runs_what_its_feedback_adds(box, harness):
    box.plan(MIGRATION)
    box.write("migrate.sh", "echo 41 rows moved")
    box.commit()
    proposals = block("ADD: (after: 6) Explain #E2", "ADD: @tool git push", "DELETE 5")
    script = {3: [report(signals="migrated=true")], 6: [report(prose=proposals)]}
    with ScriptedModel(by_item(script)) as model:
        connect(box, model)
        box.leopold("run", "--harness", harness, "--no-review")
    prompts = {item_of(each.prompt): each.prompt for each in model.conversations}
    assert '"event": "tool_run"' in prompts[6]
    assert "migrated=true" in prompts[6]
    assert "Explain 41 rows moved" in prompts[8]
    assert (started(box), ticks(box)) == ([1, 2, 3, 4, 6, 7, 8], "xxxx-xxx")
    assert (bounds(box), staged(box)) == (["work-only", "no-delete"], [])


@pytest.mark.clients
def test_the_budget_outlasts_a_resume_but_not_fresh(box):
    def run(*flags, status=0):
        box.leopold("run", "--no-review", "--ask", *flags, status=status)

    box.plan("- [ ] @feedback One\n- [ ] @human Go on?\n- [ ] @feedback Two\n")
    box.settings("promotion: manual\n")
    first, second = report(prose=block("ADD A", "ADD B")), report(prose=block("ADD C", "ADD D"))
    failed = report("blocked", prose=block("ADD E"))
    with ScriptedModel(by_item({1: [first], 3: [second, failed, second]})) as model:
        connect(box, model)
        run(status=3)
        box.leopold("answer", "2", "--note", "Yes")
        run()
        assert (bounds(box), len(queue_states(box))) == (["add-budget"], 3)
        run("--fresh", "--redo", "3", status=1)
        run()
    assert (bounds(box)[1:], len(queue_states(box))) == (["duplicate"], 4)
