import json
import re
import shlex
import sys

import pexpect
import pytest

from leopold_hooks.guard.harmless import BUILD_TOOLS, is_plain_build
from leopold_hooks.guard.judge import judge_command
from leopold_hooks.store.plan_file import MAX_BYTES
from leopold_hooks.store.project import Project
from tests.graph.support import MIGRATION
from tests.support.box import CHECKOUT, PROGRAMS

PLAN = ".leopold/PLAN.md"
BROKEN = "- [ ] Build\n      @on fail -> 9\n"
DOUBTFUL = "- [ ] Build\n- [~] Ship\n"
PAIR = "- [ ] Build\n- [ ] (after: 1) Ship\n"
SHIFTED = "- [ ] Design\n" + PAIR
MENDED = SHIFTED.replace("after: 1", "after: 2")


def graph(box, *words, **options):
    return box.run("leopold-graph", *words, **options)


def local_hook(box, entry):
    hook = {"id": "plan", "name": "plan", "entry": entry, "language": "system"}
    hook |= {"always_run": True, "pass_filenames": False, "verbose": True}
    box.write(
        ".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    )
    box.commit()
    box.run("pre-commit", "install")


def test_both_programs_find_the_nearest_plan_and_say_the_same(box):
    box.plan(BROKEN + DOUBTFUL)
    box.write("src/app.py", "")
    short, long = graph(box, cwd="src", status=1), box.leopold("graph", cwd="src", status=1)
    assert (short.stdout, short.stderr) == (long.stdout, long.stderr)
    assert re.findall(r"^\.\./(.*?\]): ", short.stderr, re.MULTILINE) == [
        f"{PLAN}:2: error[dangling-edge]",
        f"{PLAN}:4: warning[not-an-item]",
    ]


def test_each_form(box):
    box.plan(MIGRATION)
    quiet = graph(box, "--quiet", "--strict")
    assert quiet.stdout + quiet.stderr == ""
    assert graph(box, "--mermaid").stdout.startswith("```mermaid\ngraph TD\n")
    assert "<svg" in graph(box, "--svg").stdout
    assert json.loads(graph(box, "--json", "--plan", PLAN).stdout)["plan"] == str(box.root / PLAN)
    assert "exclude each other" in graph(box, "--json", "--mermaid", status=2).stderr


def test_only_strict_fails_on_a_warning(box):
    box.plan(DOUBTFUL)
    assert graph(box).stderr == graph(box, "--strict", status=1).stderr != ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PAIR.encode("utf-16"), "not UTF-8"),
        ("- [ ] Ação".encode("cp1252"), "not UTF-8"),
        (b"\n" * (MAX_BYTES + 1), "limit of 16 MiB"),
    ],
    ids=["utf-16", "cp1252", "huge"],
)
def test_an_unreadable_plan_gets_one_line(box, content, cause):
    box.plan(content)
    (line,) = graph(box, status=2).stderr.splitlines()
    assert cause in line


def test_a_missing_plan_does_not_hide_the_faults_of_the_next(box):
    assert "leopold init" in graph(box, status=2).stderr
    box.write("broken.md", BROKEN)
    said = graph(box, "none.md", ".git", "broken.md", status=2).stderr
    assert re.search("No plan at none.md.*is a folder.*dangling-edge", said, re.DOTALL)


@pytest.mark.parametrize(("env", "has_colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(box, env, has_colour):
    box.plan(BROKEN)
    shown = pexpect.run(str(PROGRAMS / "leopold-graph"), cwd=box.root, env=box.env | env)
    assert b"dangling-edge" in shown
    assert (b"\x1b[" in shown) == has_colour


def test_locked_tools_are_judged_by_the_guard(box):
    box.settings("deny: terraform destroy\n")
    box.write("README.md", "Uncommitted, for now.\n")
    commands = ["git push", "git status", "terraform destroy", "git reset --hard", "echo git push"]
    box.plan("".join(f"- [ ] @tool {command}\n" for command in commands))
    warnings = json.loads(graph(box, "--json").stdout)["warnings"]
    assert [(each["code"], each["index"]) for each in warnings] == [
        ("locked-tool", 1),
        ("locked-tool", 3),
    ]


def test_the_printed_fix_still_works_after_the_commit(box):
    box.write("my plans/a.md", PAIR)
    box.commit()
    box.write("my plans/a.md", SHIFTED)
    command = re.search(r"run `(.*)`", graph(box, "my plans/a.md").stderr)[1]
    box.commit()
    for _ in range(2):
        box.run(*shlex.split(command))
        assert box.read("my plans/a.md") == MENDED
    assert "--since" in graph(box, "my plans/a.md", "--since", "nowhere", status=2).stderr


@pytest.mark.parametrize("ignored", ["", ".leopold/", "PLAN.md", ".leopold/*"])
def test_the_hook_finds_a_plan_in_a_subfolder(box, ignored):
    box.write(".gitignore", f"node_modules/\n{ignored}\n")
    box.write(f"node_modules/a/{PLAN}", BROKEN)
    box.write(f"../{PLAN}", BROKEN)
    assert graph(box, "--hook").stderr == ""
    box.write(f"services/api/{PLAN}", BROKEN)
    assert graph(box, "--hook", status=1).stderr.startswith(f"services/api/{PLAN}:2: error")


def test_a_real_commit_is_refused_for_an_ignored_plan_and_shows_warnings(box):
    box.write(".gitignore", ".leopold/\n")
    local_hook(box, "leopold-graph --hook")
    commit = ("git", "commit", "--allow-empty", "-m", "Try")
    box.plan(BROKEN)
    assert "error[dangling-edge]" in box.run(*commit, status=1).stderr
    box.plan(DOUBTFUL)
    assert "warning[not-an-item]" in box.run(*commit).stderr


def test_a_real_commit_in_a_linked_worktree_renumbers(box):
    box.write(f"api/{PLAN}", PAIR)
    local_hook(box, "leopold-graph --hook --fix")
    box.git("worktree", "add", "../linked")
    box.write(f"../linked/api/{PLAN}", SHIFTED)
    box.run("git", "commit", "-am", "Design first", cwd="../linked", status=1)
    assert box.read(f"../linked/api/{PLAN}") == MENDED


def test_the_published_hook_under_pre_commit(box):
    box.plan(BROKEN)
    done = box.run(
        *("pre-commit", "try-repo", CHECKOUT.as_uri(), "leopold-graph"), status=1, timeout=600
    )
    assert "error[dangling-edge]" in done.stdout


def test_the_published_hooks_under_prek(box):
    """prek would download its own installer, so the hooks run from this environment."""
    manifest = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    hooks = re.sub("(?m)^", "    ", manifest.replace("language: python", "language: system"))
    box.write(".pre-commit-config.yaml", f"repos:\n- repo: local\n  hooks:\n{hooks}")
    box.plan(PAIR)
    box.commit()
    box.plan(SHIFTED)
    box.git("add", "-A")
    assert "warning[retargeted]" in box.run("prek", "run", status=1).stdout
    assert box.read(PLAN) == MENDED


def test_the_usual_check_loads_nothing_slow(box):
    box.plan(MIGRATION)
    box.commit()
    program = "import sys, leopold_hooks.entry.graph as graph; graph.main(); print(*sys.modules)"
    loaded, at_start = (
        set(box.run(sys.executable, "-c", code).stdout.splitlines()[-1].split())
        for code in (program, "import sys; print(*sys.modules)")
    )
    slow = {"click", "dataclasses", "difflib", "pathlib", "subprocess", "typing"}
    assert not (loaded - at_start) & slow


def test_the_check_refuses_whatever_the_guard_refuses(box):
    box.settings("external: hold\n")
    refused = ["env -i make", "g'i't push", "make a && git push", "LEOPOLD_RUN= make"]
    passed = ["make deploy", "npm publish", "env A=1 make", "pytest -k digit"]
    box.plan("".join(f"- [ ] @tool {command}\n" for command in refused + passed))
    warnings = json.loads(graph(box, "--json", "--strict", status=1).stdout)["warnings"]
    assert [each["index"] for each in warnings] == [1, 2, 3, 4]


def test_what_skips_the_guards_rules_would_pass_them(box):
    box.plan(PAIR)
    cases = (CHECKOUT / "tests/cases/guard.jsonl").read_text().splitlines()
    lines = [json.loads(case)["command"] for case in cases]
    calls = {f"{tool} {line}" for line in lines for tool in BUILD_TOOLS}
    plain = sorted(filter(is_plain_build, calls))
    assert plain
    for line in plain:
        verdict = judge_command(line, str(box.root), Project(str(box.root)), locked=True)
        assert not verdict.refusal, line
