"""The plan check in the files that only prek reads, under the real prek."""

import tomllib

import pytest

from leopold_hooks.parsing.marked_block import without_block
from leopold_hooks.parsing.prek_config import has_hook, with_repo
from tests.wiring.test_doctor import assert_faults
from tests.wiring.test_init import commit
from tests.wiring.tools import BROKEN_PLAN, CONFIG, files, outside_leopold

THEIRS = 'id = "theirs", name = "theirs", entry = "true", language = "system"'
TABLE = f'repo = "local"\nhooks = [{{ {THEIRS} }}]\n'
CONFIGS = {
    "tables": ("prek.toml", f"# Ours\n[[repos]]\n{TABLE}"),
    "list": ("prek.toml", f'repos = [{{ repo = "local", hooks = [{{ {THEIRS} }}] }}]'),
    "TOML 1.1": ("prek.toml", f'[[repos]]\nrepo = "local"\nhooks = [{{\n  {THEIRS},\n}}]\n'),
    "manifest": ("pyproject.toml", f"[[tool.prek.repos]]\n{TABLE}\n[tool.other]\nrepos = []\n"),
    "yml": (
        ".pre-commit-config.yml",
        "repos:\n- repo: meta\n  hooks: [{id: identity, name: theirs}]\n",
    ),
}


@pytest.mark.parametrize(("name", "text"), CONFIGS.values(), ids=CONFIGS)
def test_prek_refuses_a_broken_plan_and_uninstall_puts_all_back(box, name, text):
    box.write(name, text)
    box.commit()
    before = files(box.root)

    assert f"git add {name}" in box.leopold("init", "--harness", "claude").stdout
    assert not (box.root / CONFIG).exists()
    box.leopold("uninstall")
    assert outside_leopold(files(box.root)) == before

    box.leopold("init", "--harness", "claude")
    box.plan(BROKEN_PLAN)
    said = commit(box, status=1)
    assert "dangling-edge" in said
    assert "theirs" in said


def test_doctor_sees_that_prek_ignores_the_yaml_file_and_init_moves_the_entry(box):
    box.leopold("init", "--harness", "claude")
    box.write("prek.toml", CONFIGS["tables"][1])
    box.run("prek", "install")
    assert_faults(box, "not checked on commit: prek.toml lacks leopold-graph")

    box.leopold("init")
    assert_faults(box)
    assert not (box.root / CONFIG).exists()

    box.leopold("uninstall")
    assert box.read("prek.toml") == CONFIGS["tables"][1]
    assert "prek" in box.read(".git/hooks/pre-commit")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "fail_fast = true",
        "repos = []\n",
        '\ufeffrepos = [  # ours\r\n  { repo = "meta", hooks = [] },\r\n]\r\n',
        '# id = "ours"\r\n[[repos]]\r\nrepo = "meta"\r\n[[repos.hooks]]\r\nid = "identity"',
    ],
)
def test_the_entry_goes_in_once_and_comes_out_however_the_file_is_written(text):
    def parsed(toml):
        return {"repos": []} | tomllib.loads(toml.removeprefix("\ufeff"))

    repo = {"repo": "local", "hooks": [{"id": "ours", "entry": "sh -c '\"$p\"'", "verbose": True}]}
    added = with_repo(text, repo, "repos")

    assert (has_hook(text, "ours"), has_hook(added, "ours")) == (False, True)
    assert repo in parsed(added)["repos"]
    assert with_repo(added, repo, "repos") == added
    assert parsed(without_block(added)) == parsed(text)


def test_a_broken_file_is_named_and_nothing_changes(box):
    box.write("prek.toml", "[[repos]\n")
    before = files(box.root)
    assert "prek.toml: it is not valid TOML" in box.leopold("init", status=2).stderr
    assert files(box.root) == before
