import pytest

from leopold_hooks.parsing.settings import Settings
from leopold_hooks.proposals.task import complexity, plans_first

ENGLISH = "update auth.go and add tests/auth_test.go then run go test"
PORTUGUESE = "criar handler em api.go e adicionar testes em api_test.go depois rodar go test"


@pytest.mark.parametrize(
    ("task", "score"),
    [
        ("read main.go", 1),
        (ENGLISH, 7),
        (PORTUGUESE, 7),
        ("", 0),
        ("Add this, add that, ADD more", 1),
        ("Crie e criar", 1),
        ("Look at build.py, src/test/run.go and ./build.py.", 2),
        ("the address of the latest fixture, e.g. on example.com", 0),
        ("Fix the Dockerfile (and `ci.yml`).", 3),
        ("Após isso, e em seguida", 2),
        ("add fix run test write build deploy a.py b.py c.py d.py then after finally", 10),
    ],
)
def test_the_score_counts_distinct_verbs_files_and_sequencers(task, score):
    assert complexity(task) == score


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [False, True, True]),
        ({"plan_first": "off"}, [False] * 3),
        ({"plan_first": "always"}, [True] * 3),
        ({"plan_first_threshold": 1}, [True] * 3),
        ({"plan_first_threshold": 8}, [False] * 3),
    ],
)
def test_the_settings_say_which_tasks_are_planned(settings, expected):
    tasks = ("read main.go", ENGLISH, PORTUGUESE)
    assert [plans_first(task, Settings(settings)) for task in tasks] == expected
