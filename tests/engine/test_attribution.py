"""Whose change is it: the item's, another item's, the person's or the driver's?"""

import pytest

from tests.support.agents import report
from tests.support.in_session import claim, stop
from tests.support.runs import staged, ticks
from tests.support.scripted import Night, turn


def until(condition):
    return f"until {condition}; do sleep 0.02; done"


def test_the_drivers_own_log_is_no_items_work(box):
    box.plan("- [ ] @tool touch made; echo more >> run.log\n")
    box.write("run.log", "")
    box.commit()
    box.run("sh", "-c", "leopold run >> run.log")
    assert staged(box) == ["made"]


def test_an_edit_to_a_tracked_plan_is_not_set_aside_with_a_failed_item(box):
    (box.home / "person").write_text("echo A note. >> TODO.md")
    box.write("TODO.md", "- [ ] @tool touch half; sh ~/person; false\n- [ ] @tool true\n")
    box.settings("on_failure: independent")
    box.commit()
    box.leopold("run", "--plan", "TODO.md", status=1)
    assert box.read("TODO.md").endswith("[x] @tool true\nA note.\n")
    assert box.git("status", "--short", "--", ":!.leopold") == " M TODO.md"


def test_the_persons_edits_stay_theirs_through_a_stash(box):
    box.write("README.md", "mine\n")
    box.plan("- [ ] @tool git stash\n- [ ] @tool git stash pop\n")
    assert Night(box).run().exit_status == 0
    assert (staged(box), box.read("README.md")) == ([], "mine\n")


@pytest.mark.parametrize(("ending", "expected"), [("true", [".gitignore", "new"]), ("false", [])])
def test_a_file_that_is_no_longer_ignored_is_neither_staged_nor_set_aside(box, ending, expected):
    box.write(".gitignore", ".env\nnew\n")
    box.commit()
    box.write(".env", "secret\n")
    box.plan(f"- [ ] @tool echo dist > .gitignore; touch new; {ending}\n- [ ] @tool true\n")
    Night(box).run(on_failure="independent")
    assert (staged(box), box.read(".env")) == (expected, "secret\n")


def test_what_a_failed_tool_staged_leaves_the_index_with_its_files(box):
    box.plan("- [ ] @tool touch half; git add half; false\n- [ ] @tool true\n")
    assert Night(box).run(on_failure="independent").exit_status == 1
    assert box.git("status", "--short", "--", ":!.leopold") == ""


def test_a_failed_tool_takes_no_file_from_one_that_still_runs(box):
    box.plan(
        f"- [ ] @tool `{until('test -e built')}; false`\n"
        f"- [ ] @tool `touch built; {until('test -e ~/go')}; test -e built`\n"
        "- [ ] @tool touch ~/go\n"
    )
    box.leopold("run", "--parallel", "2", "--on-failure", "independent", status=1)
    assert ticks(box) == "-xx"


@pytest.mark.parametrize(
    ("command", "status", "expected"),
    [
        ("git stash; git stash pop; touch new", "done", ["README.md", "new"]),
        ("touch new; git add new", "blocked", ["README.md"]),
    ],
)
def test_an_agents_git_commands_do_not_decide_what_is_staged(box, command, status, expected):
    box.settings("max_failures: 1")
    box.plan("- [ ] @tool echo more >> README.md\n- [ ] Build\n")
    claim(box)
    box.run("sh", "-c", command)
    stop(box, report(status))
    assert staged(box) == expected


def test_a_gate_that_failed_on_the_persons_edit_can_pass_the_next_time(box):
    box.plan("- [ ] @gate Look\n")
    claim(box)
    box.write("mine", "")
    assert "these changed: mine" in stop(box, report())["systemMessage"]
    claim(box)
    stop(box, report())
    assert (ticks(box), staged(box)) == ("x", [])


def test_a_reply_to_a_red_check_adds_to_the_items_output(box):
    box.settings("check: false")
    box.plan("- [ ] Find it\n- [ ] (after: 1) Use #E1\n")
    claim(box)
    stop(box, report(prose="It is in db.py."))
    assert "Use It is in db.py." in stop(box, report(prose="That check is not mine."))["reason"]


@pytest.mark.parametrize(
    "steps",
    [
        ["echo dist > .gitignore; echo PORT=1 >> .env"],
        ["echo dist > .gitignore", "echo PORT=1 >> .env; git add .env"],
        ["echo dist > .gitignore; cp .env ~/x; rm .env; cp ~/x .env; git add .env cache"],
        ["echo dist >> .gitignore; mv .env env.old; mv cache old", "echo more >> env.old"],
        ["echo dist >> .gitignore; git add -f .env cache"],
    ],
)
def test_a_file_that_was_ignored_is_never_staged(box, steps):
    box.write(".gitignore", ".env\ncache/\n")
    box.commit()
    box.write(".env", "secret\n")
    box.write("cache/token", "secret\n")
    plan = ""
    for step in steps:  # a run for each, since a pause must not make it forget
        plan = (box.read(".leopold/PLAN.md") if plan else "") + f"- [ ] @tool {step}\n"
        box.plan(plan)
        Night(box).run()
    assert (staged(box), "-" in ticks(box)) == ([".gitignore"], False)


def test_a_file_that_an_item_has_git_ignore_is_not_deleted(box):
    box.write("notes", "mine\n")
    box.plan("- [ ] @tool echo notes > .gitignore\n")
    Night(box).run()
    assert "mine" not in box.leopold("diff", "1").stdout


def test_a_large_untracked_file_stays_out_of_the_repository(box):
    box.write("model.bin", b"1" * 11_000_000)
    box.plan("- [ ] @tool echo >> model.bin; touch made\n- [ ] Build\n")
    Night(box).run(parallel=2)
    assert staged(box) == ["made"]
    sizes = box.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split()
    assert max(map(int, sizes)) < 1000


@pytest.mark.parametrize("damage", ["echo x >> a.ini", "rm a.ini", "echo x > a.ini"])
def test_setting_aside_keeps_a_files_mode_and_what_a_filter_hides(box, damage):
    box.git("config", "filter.f.clean", "sed /pw/d")
    box.write(".gitattributes", "*.ini filter=f\n")
    secret = box.write("a.ini", "user=u\npw=hunter2\n")
    secret.chmod(0o600)
    box.commit()
    box.plan(f"- [ ] @tool {damage}; false\n- [ ] @tool true\n")
    Night(box).run(on_failure="continue")
    assert (secret.read_text(), secret.stat().st_mode & 0o777) == ("user=u\npw=hunter2\n", 0o600)
    run_files = [box.root / ".leopold/events.jsonl", *box.root.glob(".leopold/runs/plan/**/*.*")]
    assert [path for path in run_files if path.stat().st_mode & 0o077] == []


def test_the_persons_edit_between_two_tries_is_not_the_items(box):
    box.write("f", "a\n\n\n\nb\n")
    box.commit()
    box.plan("- [ ] @tool echo item >> f; test -e ~/go\n")
    Night(box).run()
    box.write("f", box.read("f").replace("a", "mine"))
    (box.home / "go").touch()
    Night(box).run()
    assert box.git("show", ":f") == "a\n\n\n\nb\nitem\nitem"


def test_a_file_that_the_person_rewrote_between_two_tries_is_not_set_aside(box):
    box.plan("- [ ] @tool echo item >> f; touch half; false\n- [ ] @tool true\n")
    night = Night(box)
    night.run()
    box.write("f", "mine\n")
    night.run(on_failure="continue")
    assert (box.read("f"), (box.root / "half").exists()) == ("mine\nitem\n", False)
    assert "stay as they are: f" in night.said


def test_the_command_for_a_kept_patch_works_where_git_refuses_trailing_spaces(box):
    box.git("config", "apply.whitespace", "error")
    box.plan("- [ ] @tool echo 'half ' > made; false\n- [ ] @tool true\n")
    (night := Night(box)).run(on_failure="continue")
    box.run("sh", "-c", night.said.partition("set aside. `")[2].partition("`")[0])
    assert box.read("made") == "half \n"


@pytest.mark.parametrize("parallel", [1, 2])
def test_what_an_item_installs_is_not_staged_although_nothing_ignores_it(box, parallel):
    box.write("vendor/node_modules/.package-lock.json", "")
    box.commit()
    box.plan("- [ ] Build\n")
    work = ["tests/node_modules/fixture.js", "vendor/node_modules/new.js"]
    caches = ["env/pyvenv.cfg", "env/lib/__pycache__/a.pyc", "src/__pycache__/b.pyc"]
    caches += ["node_modules/.package-lock.json", "node_modules/left-pad/index.js"]
    night = Night(box, {1: [turn(files=dict.fromkeys(work + caches, ""))]})
    night.run(parallel=parallel)
    assert staged(box) == work
    assert parallel > 1 or "unstaged: env/, node_modules/, src/__pycache__/" in night.said
