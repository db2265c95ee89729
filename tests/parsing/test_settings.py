import pytest

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import CONVERTERS, Settings, parse_settings


def parse(text):
    return parse_settings(text, "GUARDRAILS.md")


@pytest.mark.parametrize(
    "text",
    [
        "autonomy: ask",
        "- autonomy: ask  # wait for me",
        "\ufeff* Autonomy : ASK\r\n",
        "# Guardrails\r\rSome prose.\r1. autonomy: halt",
        "+\tautonomy:\xa0human",
        "-autonomy:ask",
        "- **autonomy**: `ask`",
        "- **Autonomy:** ask",
        "- `autonomy: ask` pauses for me",
        "<!--\nautonomy: full\n-->\nautonomy: ask <!-- for now -->",
        "autonomy: ask\nautonomy: full",
        "```\nautonomy: ask\n```",
    ],
)
def test_a_setting_is_read_however_it_is_typed(text):
    assert parse(text) == {"autonomy": "ask"}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("Max iterations: 7", 7),
        ("max-wait: 1.5h", 5400),
        ("tool_timeout: 90", 90),
        ("session_timeout: 20 minutes", 1200),
        ("budget_usd: $2.50", 2.5),
        ("review: Disabled", False),
        ("provider: Codex", "codex"),
        ("model: Opus-4.1", "Opus-4.1"),
        ("on_stop: echo 'a: #1'", "echo 'a: #1'"),
        ("check: `make test` must pass", ("make test",)),
    ],
)
def test_values(line, value):
    assert list(parse(line).values()) == [value]


@pytest.mark.parametrize(
    "line",
    ["autonomy: sometimes", "parallel: 0", "max_wait: soon", "budget_usd: nan", "check:"],
)
def test_an_invalid_value_names_its_line(line):
    with pytest.raises(InputError, match=r"^GUARDRAILS\.md:2: \w+ must be"):
        parse(f"# Guardrails\n{line}\n")


def test_checks_accumulate_from_lines_and_from_their_section():
    text = """\
check: make lint
## Verification Commands
Run these.
- `make test`
- npm run test:unit
- Types: `mypy`
- review: off
## Other
- Commit: locked
"""
    checks = ("make lint", "make test", "npm run test:unit", "mypy")
    assert parse(text) == {"check": checks, "review": False}


def test_every_setting_has_a_default():
    assert set(CONVERTERS) == set(Settings.__annotations__)
