import json
import tomllib

import pytest

from leopold_hooks.errors import InputError
from leopold_hooks.harness.config_files import (
    json_with_hooks,
    json_without_hooks,
    toml_with_hooks,
)
from leopold_hooks.harness.hooks import hook_config

NAME = "settings.json"
OURS = hook_config("claude")
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "their-guard"}]}


def test_their_settings_and_layout_survive_the_round_trip():
    theirs = {"env": {"A": "é"}, "hooks": {"PreToolUse": [THEIRS]}, "permissions": {}}
    text = json.dumps(theirs, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    wired = json_with_hooks(text, NAME, OURS)

    assert json.loads(wired)["hooks"]["PreToolUse"] == [THEIRS, *OURS["hooks"]["PreToolUse"]]
    assert json_with_hooks(wired, NAME, OURS) == wired
    assert json_without_hooks(wired, NAME, OURS) == text


def test_a_stale_hook_is_replaced_where_it_stands():
    stale = json.loads(json.dumps(OURS).replace("/leopold-guard", "/gone/leopold-guard"))
    stale["hooks"]["PreToolUse"].append(THEIRS)

    repaired = json.loads(json_with_hooks(json.dumps(stale), NAME, OURS))

    assert repaired["hooks"]["PreToolUse"] == [*OURS["hooks"]["PreToolUse"], THEIRS]


def test_their_own_block_cap_and_a_hook_in_our_group_stay():
    env = {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "20"}
    wired = json.loads(json_with_hooks(json.dumps({"env": env}), NAME, OURS))
    wired["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]

    left = json.loads(json_without_hooks(json.dumps(wired), NAME, OURS))

    assert left == {"env": env, "hooks": {"Stop": [{"hooks": THEIRS["hooks"]}]}}


@pytest.mark.parametrize("text", ["", " \n", "\ufeff{}", '{"hooks": null, "env": null}'])
def test_a_file_with_nothing_in_it_gets_only_ours(text):
    wired = json_with_hooks(text, NAME, OURS)

    assert json.loads(wired) == OURS
    assert json_without_hooks(wired, NAME, OURS) == ""


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{\n  // a comment\n  "a": 1\n}', "settings.json:2"),
        ("[]", "one JSON object"),
        ('{"hooks": ["x"]}', "'hooks' must be an object"),
        ('{"hooks": {"Stop": {"command": "x"}}}', "hooks.Stop must be a list"),
        ('{"hooks": {"Stop": [{"hooks": ["x"]}]}}', "hooks.Stop must be a list"),
        ('{"env": {"A": "1"}, "env": {}}', "given twice"),
    ],
)
def test_what_would_be_lost_or_not_load_is_refused(text, problem):
    with pytest.raises((InputError, ValueError), match=problem):
        json_with_hooks(text, NAME, OURS)


def test_toml_gets_the_same_hooks_below_their_own():
    text = '# Mine\nmodel = "gpt-5.5"\n[[hooks.Stop]]\nhooks = []'
    ours = hook_config("codex")
    wired = toml_with_hooks(text, "config.toml", ours)

    hooks = ours["hooks"] | {"Stop": [{"hooks": []}, *ours["hooks"]["Stop"]]}
    assert tomllib.loads(wired) == {"model": "gpt-5.5", "hooks": hooks}
    assert wired.startswith(text)
    assert toml_with_hooks(wired, "config.toml", ours) == wired
