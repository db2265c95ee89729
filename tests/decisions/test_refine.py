import pytest

from leopold_hooks.decisions.refine import Blocker, refine_blockers
from tests.support.provider import Reply, answers, configure, ledger_rows, noul

CRASH = Blocker("cart.py", "Crashes on an empty cart")
SAME_CRASH = Blocker("cart.py", "IndexError with no items")
TASTE = Blocker("shop.py", "I would name it differently")
PANEL = [CRASH, TASTE, SAME_CRASH]


def judge(sureness):
    def respond(body):
        if "finding" in body["state"]:
            is_defect = body["state"]["finding"]["issue"] != TASTE.issue
            return answers(is_defect=noul(sureness if is_defect else 1 - sureness))
        is_same = body["state"]["a"]["file"] == body["state"]["b"]["file"]
        return answers(same_defect=noul(sureness if is_same else 1 - sureness))

    return respond


def test_with_no_catalog_only_exact_repeats_go(project):
    repeat = Blocker("CART.py", "crashes on an  empty cart")
    assert refine_blockers(project, [*PANEL, repeat]) == PANEL


@pytest.mark.parametrize(("sureness", "kept"), [(0.99, [CRASH]), (0.9, PANEL), (0.5, PANEL)])
def test_a_blocker_goes_only_on_a_confident_answer(box, project, provider, sureness, kept):
    configure(box, provider, "review")
    provider.script(judge(sureness))
    assert refine_blockers(project, PANEL) == kept
    assert sum(row["acted"] for row in ledger_rows(box)) == len(PANEL) - len(kept)


def test_a_failure_part_way_returns_the_panel_whole(box, project, provider):
    configure(box, provider, "review")
    provider.script(judge(0.99), judge(0.99), Reply("", 500))
    assert refine_blockers(project, PANEL) == PANEL
    assert len(provider.requests) == 3
    assert [row["acted"] for row in ledger_rows(box)] == [False, False]


def test_a_clean_panel_asks_nothing(box, project, provider):
    configure(box, provider, "review")
    assert (refine_blockers(project, []), provider.requests) == ([], [])


def test_a_long_panel_costs_a_bounded_number_of_requests(box, project, provider):
    configure(box, provider, "review")
    provider.script(judge(0.99))
    panel = [Blocker(f"{number}.py", "Broken") for number in range(40)]
    assert (refine_blockers(project, panel), len(provider.requests)) == (panel, 55)
