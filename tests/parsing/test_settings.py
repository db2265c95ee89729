import pytest

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.settings import CONVERTERS, Settings, parse_settings
from leopold_hooks.store.project import Project
from leopold_hooks.store.settings import misspelt_settings, prose_warnings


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
        ("check: none", ()),
        ("on_stop: off  # for now", ""),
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


@pytest.mark.parametrize(
    ("section", "command"),
    [
        ("## 3. Verification commands (optional)\n- make test", "make test"),
        ("## Verification commands\n### Unit\n- [ ] make test\n## Next\n- no", "make test"),
        ("## Verification commands\n- Run `make test` before each tick", "make test"),
        ("## Verification commands\n- **unit tests:** `make test`", "make test"),
        ("## Verification commands\n- test -z `gofmt -l .`", "test -z `gofmt -l .`"),
    ],
)
def test_the_section_of_checks_is_read_however_it_is_typed(section, command):
    assert parse(section) == {"check": (command,)}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("autonmy: ask", "Did you mean `autonomy`?"),
        ("- autonomy = ask", "`autonomy: VALUE`"),
        ("> autonomy: ask", "`autonomy: VALUE`"),
        ("| review | off |", "`review: VALUE`"),
        ("- [x] review: off", "`review: VALUE`"),
        ("## Verification commands\n```sh\nmake test\n```", "No check is read here."),
    ],
)
def test_a_line_that_only_looks_like_a_setting_gets_a_warning(tmp_path, text, warning):
    (tmp_path / ".leopold").mkdir()
    (tmp_path / ".leopold/GUARDRAILS.md").write_text(f"{text}\n\nReview all of it.\nparallel: 2\n")
    (said,) = misspelt_settings(Project(str(tmp_path)))
    assert said.startswith(".leopold/GUARDRAILS.md:1: ") and warning in said


def test_every_setting_has_a_default():
    assert set(CONVERTERS) == set(Settings.__annotations__)


def test_a_sentence_that_starts_like_a_setting_is_prose_with_a_warning(tmp_path):
    lines = [
        "External: ask me before calling any API",
        "- **Hooks:** never skip them",
        "- lock: always use the lockfile",
        "Optional:",
        "* Sandbox: required",
        "1. Shape: keep functions small.",
        "Allow: anything under src",
        "- Allow: `gh` only for reading",
        "- Writable: src, tests",
        "Budget tokens: spend few",
    ]
    text = "\n".join([*lines, "- allow: gh pr create --title 'a fix'", "External: Hold"])
    assert parse(text) == {"allow": ("gh pr create --title 'a fix'",), "external": "hold"}
    (tmp_path / ".leopold").mkdir()
    (tmp_path / ".leopold/GUARDRAILS.md").write_text(text)
    project = Project(str(tmp_path))
    assert (len(prose_warnings(project)), misspelt_settings(project)) == (len(lines), [])


def test_a_check_may_have_a_settings_name_for_its_caption():
    text = "## Verification commands\n- Hooks: `pre-commit run -a`\n- hooks: off\n"
    assert parse(text) == {"check": ("pre-commit run -a",), "hooks": False}


@pytest.mark.parametrize("line", ["external: hodl", "External: hodl", "budget_tokens: 5 million"])
def test_a_mistyped_value_is_no_prose(line):
    with pytest.raises(InputError, match="must be"):
        parse(line)
