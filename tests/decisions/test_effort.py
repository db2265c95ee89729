import pytest

from leopold_hooks.decisions.effort import effort_by_keywords, route_effort
from tests.support.provider import Reply, answers, choice, configure, ledger_rows, noul

PLAIN, RISKY = "Add a search box", "Add the login form"


@pytest.mark.parametrize(
    ("text", "level", "critical"),
    [
        ("Write the migrations", "max", True),
        ("Retry failed PAYMENTS.", "max", True),
        ("Run `DROP TABLE old`", "max", True),
        ("Criar a migração de usuários", "max", True),
        ("Migrar os pedidos", "max", True),
        ("Add **authentication**", "high", True),
        ("Fix a typo on the deployment page", "high", True),
        ("Handle deleted accounts", "high", True),
        ("Corrigir as permissões", "high", True),
        ("Trocar as senhas (AUTENTICAÇÃO)", "high", True),
        ("Fix typos in README.md", "low", False),
        ("Fix a typo in src/auth/payments.py", "low", False),
        ("Atualizar a documentação", "low", False),
        ("Run the full gate in docs/checks.md", "medium", False),
        (r"Split `billing.py` and app\auth", "medium", False),
        ("Implement the parser and update the docs", "medium", False),
        ("Show the author, the tokenizer and the docker image", "medium", False),
        ("", "medium", False),
    ],
)
def test_keywords(text, level, critical):
    effort = effort_by_keywords(text, "")
    assert (effort.level, effort.critical, effort.source) == (level, critical, "keywords")


@pytest.mark.parametrize(
    ("charter", "level"),
    [
        ("This is a High-Risk system.", "high"),
        ("- **Risk:** high", "high"),
        ("Projeto de alto risco", "high"),
        ("This is not a high-risk system.", "medium"),
        ("Aim high. Risk is low.", "medium"),
    ],
)
def test_a_charter_may_declare_high_risk(charter, level):
    assert effort_by_keywords(PLAIN, charter).level == level


def test_with_no_catalog_nothing_is_asked_or_logged(box, project, provider):
    configure(box, provider)
    assert route_effort(project, RISKY, "") == effort_by_keywords(RISKY, "")
    assert (provider.requests, box.events(), ledger_rows(box)) == ([], [], [])


@pytest.mark.parametrize(
    ("text", "effort", "irreversible", "cosmetic", "expected"),
    [
        (PLAIN, choice("xhigh", 0.65), 0.5, 0.5, ("xhigh", False)),
        (PLAIN, choice("xhigh", 0.64), 0.5, 0.5, None),
        (PLAIN, choice("low", 0.84), 0.5, 0.5, None),
        (PLAIN, choice("low", 0.85), 0.5, 0.5, ("low", False)),
        (PLAIN, choice("medium"), 0.01, 0.01, None),
        (PLAIN, choice("medium"), 0.83, 0.5, ("medium", True)),
        (RISKY, choice("high"), 0.17, 0.5, None),
        (RISKY, choice("high"), 0.05, 0.5, ("high", False)),
        (PLAIN, choice("medium"), 0.5, 0.9, None),
        (PLAIN, choice("medium"), 0.5, 0.99, ("low", False)),
        (PLAIN, choice("medium"), 0.99, 0.99, ("medium", True)),
        (RISKY, choice("high"), 0.5, 0.99, None),
    ],
)
def test_lowering_scrutiny_takes_more_certainty_than_raising_it(
    box, project, provider, text, effort, irreversible, cosmetic, expected
):
    configure(box, provider, "routing")
    provider.script(
        answers(effort=effort, irreversible=noul(irreversible), cosmetic=noul(cosmetic))
    )
    routed = route_effort(project, text, "")
    if expected:
        assert (routed.level, routed.critical, routed.source) == (*expected, "model")
    else:
        assert routed == effort_by_keywords(text, "")
    assert sum(row["acted"] for row in ledger_rows(box)) == bool(expected)


def test_a_failure_leaves_the_keywords_verdict_whole(box, project, provider):
    configure(box, provider, "routing")
    provider.script(Reply("", 500))
    assert route_effort(project, RISKY, "") == effort_by_keywords(RISKY, "")
    assert len(box.events("decision_failed")) == 3


def test_the_model_gets_evidence_and_is_credited(box, project, provider):
    box.write("src/cart.py", "cart = []\n")
    box.write("src/shop.py", "import cart\n")
    box.plan("- [ ] cart\n")
    box.commit()
    configure(box, provider, "routing")
    provider.script(answers(effort=choice("high")))
    text = "Split `src/cart.py`, src/invented.py, ../.gitconfig and README.md."
    routed = route_effort(project, text, "c" * 3000)
    assert routed.reason == "jev/jev-1.13.0: effort medium->high (was: no keyword)"
    assert provider.requests[0].body["state"] == {
        "item": text,
        "files": ["src/cart.py", "README.md"],
        "references": {"src/cart.py": 1, "README.md": 0},
        "charter_excerpt": "c" * 2000,
    }
