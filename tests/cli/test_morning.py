"""`logs`, `show`, `diff` and `report`, after one scripted night."""

import re
import shutil
import subprocess

import pexpect
import pytest
from markdown_it import MarkdownIt

from leopold_hooks.git.snapshot.missed import note_missed
from leopold_hooks.git.snapshot.store import Store
from leopold_hooks.harness.session import Action, Reply
from leopold_hooks.store.journal import log_event
from leopold_hooks.store.project import Project
from tests.support.agents import report, verdict
from tests.support.box import CHECKOUT
from tests.support.runs import running_driver, status, wait_for
from tests.support.scripted import Night, turn

TOKEN = "ghp_" + "a1" * 18
ONLY_IN_THE_ENVIRONMENT = "plum-and-quince"
MARKUP = "<img src=x> [a](https://a.example) @everyone closes #1 \x1b]0;title\x07\x1b[2J"
HOSTILE = f"{MARKUP} {TOKEN} {ONLY_IN_THE_ENVIRONMENT}"


def hold(box, index, command, tool="Bash", cwd=""):
    """A turn in which the guard holds a call."""

    def act(request):
        key = request.env["LEOPOLD_ITEM"].partition(":")[2]
        facts = {"rule": "external", "tool": tool, "command": command, "reason": "It publishes."}
        place = {"cwd": str(request.cwd / cwd), "index": index, "key": key}
        log_event(Project(str(box.root)), "guard_block", **facts, **place)
        return report()

    return act


@pytest.fixture
def night(box):
    box.plan("- [ ] Greet\n- [ ] Choose\n- [ ] Publish\n- [ ] Break\n")
    box.settings("- check: test ! -e broken || { echo 'E   no such greeting'; false; }\n")
    wrote = turn(report(summary="Added a greeting"), files={"a.txt": "hello\n"})
    scripts = {
        1: [
            lambda request: [
                *(Action("said", "I will greet."), Action("ran", "make")),
                *(Action("printed", "\x1b[32mbuilt\x1b[0m"), wrote(request)),
            ],
            Reply(report(summary="Added a greeting").text, cost_usd=0.25, tokens=1200),
        ],
        2: [
            report("needs-decision", decision_needed="Tabs or spaces?"),
            turn(report(summary="Spaces it is"), files={"a.txt": "hello\nagain\n", "b.txt": "b\n"}),
        ],
        3: [hold(box, 3, "npm publish --tag 'a  b'", cwd="web site")],
        4: [turn(report(summary="All tests pass"), files={"broken": ""})],
    }
    Night(box, scripts, reviews=[verdict("Add a test")]).run(max_failures=1)


def test_show_tells_an_items_whole_story(box, night):
    first, second, third, fourth = (box.leopold("show", n).stdout for n in "1234")
    for words in ("Item 1, done: Greet", "Added a greeting", "a.txt (new) | 1 +", "✓ test ! -e"):
        assert words in first
    assert "Blocks: app.py: Add a test" in first
    assert "$0.25, 1,200 tokens" in first
    assert re.search(r"worker: .*claude --resume session-1\n", first)
    assert "Fork: Tabs or spaces?" in second
    assert "external: npm publish" in third
    assert "✗ test ! -e broken" in fourth
    assert "There is no item 9" in box.leopold("show", "9", status=2).stderr


def test_logs_give_what_was_said_run_and_printed(box, night):
    assert re.search(
        r"\d\d worker +I will greet\.\n.* worker +\$ make\n +│ built\n",
        box.leopold("logs", "1").stdout,
    )
    assert re.findall(r"▸ (\d)", box.leopold("logs", "--follow").stdout) == list("1234")


def test_the_diff_of_the_whole_run_applies_also_after_a_commit(box, night):
    box.write("mine.txt", "mine\n")
    whole = box.leopold("diff").stdout
    assert re.findall(r"^diff --git a/(\S+)", whole, re.M) == ["a.txt", "b.txt", "broken"]
    assert "3 files changed, 3 insertions" in box.leopold("diff", "--stat").stdout
    assert "2 files changed" in box.leopold("diff", "2", "--stat").stdout
    box.leopold("commit")
    assert box.leopold("diff").stdout == whole
    box.git("apply", "--reverse", stdin=whole)
    assert not (box.root / "a.txt").exists()


def test_the_report_puts_what_needs_the_person_first(box, night):
    text = box.leopold("report").stdout
    assert re.findall(r"^#+ (.*)", text, re.M)[1:] == [
        *("Needs you", "Failed", "Held for you", "Decided for you", "Items"),
    ]
    assert "Items: 3 done, 1 failed." in text
    assert "  cd 'web site' && npm publish --tag 'a  b'\n" in text
    assert str(box.root) not in text


def test_logs_follow_a_command_until_it_ends(box):
    box.plan("- [ ] @tool `echo one; until test -e go; do sleep 0.05; done; printf two; false`\n")
    with running_driver(box):
        wait_for(lambda: box.events("item_start"))
        follow = ["leopold", "logs", "1", "-f"]
        with subprocess.Popen(follow, cwd=box.root, stdout=subprocess.PIPE, text=True) as logs:
            assert [logs.stdout.readline() for _ in range(2)][1] == "│ one\n"
            box.write("go", "")
            assert logs.stdout.read() == "│ two\n"


def test_logs_give_a_long_output_whole_and_without_the_secrets_of_the_run(box):
    box.plan("- [ ] @tool `seq 20000; echo $DEPLOY_TOKEN; seq 20000; false`\n")
    box.leopold("run", env={"DEPLOY_TOKEN": ONLY_IN_THE_ENVIRONMENT}, status=1)
    lines = box.leopold("logs").stdout.splitlines()
    assert (len(lines), lines[20001]) == (40002, "│ ***")


def test_status_lists_what_is_held_with_its_item_and_a_folder_that_lasts(box):
    box.plan("- [ ] One\n- [ ] Two\n- [-] Not now\n")
    scripts = {1: [hold(box, 1, "/etc/hosts", "Write")], 2: [hold(box, 2, "pwd", cwd="-w b")]}
    box.write("-w b/index.html", "")
    note_missed(Store(str(box.root)), "make clean", "the disk is full", 2)
    night = Night(box, scripts)
    night.run(parallel=2)

    written, ran = status(box)["held"]
    assert (written["item"], written["tool"], written["paste"]) == (1, "Write", "")
    assert (ran["item"], ran["folder"], ran["command"]) == (2, str(box.root / "-w b"), "pwd")
    assert box.run("bash", "-c", ran["paste"]).stdout == f"{ran['folder']}\n"
    assert "the disk is full" in status(box)["missed_snapshots"][0]
    last_lines = box.leopold("status").stdout
    for words in (ran["paste"], "Write: /etc/hosts", "Not now", "the disk is full"):
        assert words in last_lines

    night.run(redo=[2])
    assert [held["item"] for held in status(box)["held"]] == [1]


def test_agents_text_stays_text_and_secrets_are_masked(box):
    box.plan("- [ ] One\n- [ ] Two\n- [ ] @tool `cat said.txt; false`\n")
    box.env["DEPLOY_TOKEN"] = ONLY_IN_THE_ENVIRONMENT
    said = [Action(kind, f"{HOSTILE}\n```\n# Heading") for kind in ("said", "ran", "printed")]
    scripts = {
        1: [
            [*said, report("needs-decision", decision_needed=HOSTILE)],
            turn(report(summary=HOSTILE), files={"said.txt": HOSTILE, "@all <b>\x1b[2J": ""}),
            hold(box, 1, f"curl -d '{HOSTILE}\n```\n# Heading'"),
        ],
        2: [report("blocked", summary=HOSTILE)],
    }
    Night(box, scripts, reviews=[verdict(HOSTILE)]).run(max_failures=1, on_failure="continue")

    for line in ("status", "report", "logs", "show 1", "show 2", "show 3", "diff", "diff --stat"):
        shown = pexpect.run(f"leopold {line}", cwd=box.root, env=box.env, encoding="utf-8")
        assert "@everyone" in shown or "@all" in shown, line
        assert not re.search(rf"\x07|\x1b(?!\[[\d;]*m)|{TOKEN}|quince", shown), line
    html = MarkdownIt("commonmark").render(box.leopold("report").stdout)
    outside_code = re.sub(r"(?s)<code.*?</code>", "", html)
    assert not re.search(r"<img|<a |<b>|@|://|#1|Heading", outside_code)


def test_a_diff_on_a_terminal_masks_secrets_and_not_code(box):
    box.plan("- [ ] One\n")
    Night(box, {1: [turn(files={"a.py": 'max(words, key=len)\npassword = "hunter2"\n'})]}).run()
    shown = pexpect.run("leopold diff", cwd=box.root, env=box.env, encoding="utf-8")
    assert ("key=len" in shown, "hunter2" in shown) == (True, False)


def test_a_stash_is_listed_while_it_lasts_and_so_is_what_stays_unstaged(box):
    box.plan("- [ ] One\n")
    line = "git init -q inner; echo more >> README.md; git stash push -qm aside README.md"
    Night(box, {1: [turn(shell=line)]}).run()
    text = box.leopold("report").stdout
    assert all(words in text for words in ("aside", "git stash show -p 'stash@{0}'", "inner"))
    box.git("stash", "drop")
    assert "Stashes left" not in box.leopold("status").stdout


def test_a_run_of_the_first_release_is_shown(box):
    shutil.copytree(CHECKOUT / "tests/stored/v1/paused", box.root / ".leopold")
    assert "│ made" in box.leopold("logs", "1").stdout
    assert "half.txt" in box.leopold("show", "5").stdout
    assert "leopold answer 6 --note TEXT" in box.leopold("report").stdout


def test_before_any_run_each_says_so(box):
    box.plan("- [ ] One\n")
    assert "has not run" in box.leopold("report").stdout
    assert "Nothing is logged" in box.leopold("logs", "-f").stderr
    assert "No changes" in box.leopold("diff").stderr
    box.plan("Only prose.\n")
    assert box.leopold("status").stdout.startswith("Next: The plan has no task.")


def test_a_secret_of_the_nights_variables_is_masked_in_a_morning_without_them(box, monkeypatch):
    secret = "plain-words-only"
    box.plan("- [ ] One\n  @emit with\n- [ ] @human Choose\n")
    said = report(summary=f"Used {secret}", subject=f"Use {secret}", signals=f"with={secret}")
    night = Night(box, {1: [turn(said, files={"a": "a"})], 2: [said]}, [verdict(f"{secret} shows")])
    monkeypatch.setenv("DEPLOY_TOKEN", secret)
    night.run()
    monkeypatch.delenv("DEPLOY_TOKEN")
    box.leopold("commit")
    views = [("status", "--json"), ("show", "1"), ("report",)]
    for text in (night.said, box.git("log"), *(box.leopold(*view).stdout for view in views)):
        assert "Use" in text and secret not in text
    assert box.events("signals")[0]["signals"] == {"with": "***"}
    assert secret in box.read(".leopold/bus.json")
