"""The rule `external`. Its lines are judged, and never run."""

import json
import os
import random
import sys

import pytest

from leopold_hooks.guard.external.checks import CHECKS
from leopold_hooks.guard.external.names import says_harm
from leopold_hooks.guard.external.table import Table
from leopold_hooks.guard.external.territory import Territory
from leopold_hooks.guard.judge import judge_command
from tests.support.box import CHECKOUT
from tests.support.shell_cases import CASES


@pytest.fixture
def holding(box, locked):
    box.settings("external: hold\n")
    return locked


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("external*.jsonl")))
def test_holds_what_reaches_out_and_nothing_else(box, holding, name):
    wrong = []
    for row in map(json.loads, (CASES / f"{name}.jsonl").read_text().splitlines()):
        line = row["command"].replace("/home/user", "~").replace("project/", "app/")
        verdict = judge_command(line, holding.root, holding)
        is_held = row["expect"] == "external" and not row.get("gets_through")
        if verdict.rule != ("external" if is_held else ""):
            wrong.append((line, verdict.rule))
    assert wrong == []


def test_every_row_of_the_table_is_well_formed():
    lines = (CHECKOUT / "leopold_hooks/guard/external/programs.txt").read_text().splitlines()
    explained = {line.split()[1] for line in lines if line.startswith("#   ")}
    names = {name for line in lines if line[:1] not in " #[" for name in line.split()}
    table = Table()
    for row in (row for name in names for row in table.rows(name)):
        assert row.rule and row.effect
        assert row.fields.keys() <= explained
        assert {*row.words("check")} <= CHECKS.keys()
    assert all(map(table.rows, names))


def test_no_order_of_arguments_breaks_a_row(holding):
    lines = (CHECKOUT / "leopold_hooks/guard/external/programs.txt").read_text().splitlines()
    programs = [line.split()[0] for line in lines if line[:1] not in " #["]
    words = (
        "'' - -- -h -c -X -m -f --x= $U cp api run query d1 execute : a:b @ // rm workspace -jar"
    )
    chance = random.Random(0)
    for program in [*programs, "python", "java", "tar", "ssh-keygen", "chmod"]:
        for count in range(6):
            line = " ".join([program, *chance.choices(words.split(), k=count)])
            assert judge_command(line, holding.root, holding).rule in ("", "external"), line


@pytest.mark.parametrize(
    ("rehearsal", "in_earnest"),
    [
        ("ssh -h", "ssh web df -h"),
        ("shutdown --help", "shutdown -h"),
        ("npm run deploy -- --dry-run", "npm run deploy --dry-run"),
        ("npm publish --dry-run", "npm publish --dry-run=false"),
        ("kubectl exec --help", "kubectl exec web -- migrate --dry-run"),
    ],
)
def test_help_and_dry_runs_pass_only_where_the_program_heeds_them(
    holding, rule, rehearsal, in_earnest
):
    assert (rule(rehearsal), rule(in_earnest)) == ("", "external")


def test_it_needs_both_the_setting_and_the_lock(box, project, rule):
    box.settings("external: hold\n")
    assert rule("npm publish") == ""
    box.write(".leopold/state.json", '{"active": true}')
    assert rule("npm publish") == "external"
    box.settings("")
    assert rule("npm publish") == ""


def test_the_refusal_cites_its_score_and_rule_and_no_way_to_lift_it(box, holding, hook):
    line = f"cd src && gh pr create --body '{'A long story. ' * 200}'"
    refusal = hook(command=line)
    catalog = json.loads((CHECKOUT / "templates/decisions/permission.json").read_text())
    question = catalog["questions"]["destructive"]["instructions"]["question"]
    assert f'scored 3 of 3 on "{question}" by the built-in rule `code-host`' in refusal
    assert "held for the person" in refusal
    assert not any(word in refusal for word in ("confidence", "allow", "GUARDRAILS"))
    [event] = box.events("guard_block")
    assert (event["rule"], event["command"], event["cwd"]) == ("external", line, holding.root)


def test_explain_shows_the_score_also_while_the_lock_is_off(box, project):
    box.settings("external: hold\n")
    assert "scored 3 of 3" in box.leopold("explain", "terraform destroy").stdout


def test_any_other_refusal_comes_first_so_that_a_held_line_is_safe_to_paste(holding, rule):
    assert rule("npm publish && git push --force") == "force"


@pytest.mark.parametrize(
    ("allowed", "line", "expected"),
    [
        ("gh pr create", "gh -R a/b pr create --fill", ""),
        ("gh pr create", "gh pr merge 3", "external"),
        ("gh pr create", "gh pr create && gh pr merge", "external"),
        ("npm publish", "timeout 60 sh -c 'npm publish --tag next'", ""),
        ("npm publish", "npm publish > ~/log", "external"),
        ("twine upload", "python -m twine upload dist/*", ""),
        ("./deploy.sh", "bash deploy.sh staging", ""),
        ("npx wrangler deploy", "npx wrangler deploy", ""),
        ("npx wrangler deploy", "npx wrangler delete", "external"),
        ("git push", "git push", "push"),
        ("git commit", "git commit -m x", "commit"),
        ("npm publish\ndeny: npm publish", "npm publish", "custom"),
    ],
)
def test_allow_lifts_the_hold_and_nothing_else(box, locked, rule, allowed, line, expected):
    box.settings(f"external: hold\nallow: {allowed}\n")
    assert rule(line) == expected


def test_the_persons_own_words_are_not_held(holding):
    def rule_for(line):
        return judge_command(line, holding.root, holding, is_persons=True).rule

    assert (rule_for("npm publish"), rule_for("npm publish && git push")) == ("", "push")


def test_an_edit_tool_stays_inside(box, holding, hook):
    box.settings("external: hold\nwritable: `../my site`  the docs\n")
    box.git("worktree", "add", "-q", "../other-tree")
    (box.root / "link").symlink_to(box.home / ".bashrc")
    for path in ("~/.bashrc", "../sibling/a.py", "link", "~/.claude/CLAUDE.md", "../my site2/a"):
        assert "built-in rule `elsewhere`" in hook("Write", file_path=path), path
    patch = "*** Begin Patch\n*** Delete File: ../notes.txt\n*** End Patch"
    assert "(external)" in hook("apply_patch", command=patch)
    notes = "~/.claude/projects/-app/memory/MEMORY.md"
    for path in ("a.py", "../other-tree/a.py", "../my site/a", "/var/tmp/a", "~/.cache/a", notes):
        assert hook("Write", file_path=path) == "", path


def test_a_worktree_that_the_line_adds_is_inside(holding, rule):
    assert rule("git worktree add ../fix && cd ../fix && touch a && git add a") == ""


@pytest.mark.parametrize(
    ("root", "inside", "outside"),
    [
        ("/srv/app", "/tmp/build/a /tmp/job/other", "/srv/other /srv/app2"),
        ("/tmp/job/app", "/tmp/build/a /tmp/out.log", "/tmp/job/other /tmp/job"),
        ("/tmp/app", "/tmp/out.log /tmp/tmp.XXXXXXXXXX/a /var/tmp/b/c", "/tmp/other/a"),
    ],
)
def test_a_projects_neighbours_in_a_temp_folder_are_outside(root, inside, outside):
    os.environ["HOME"] = "/home/nobody"
    territory = Territory(root, [])
    paths = f"{inside} {outside}".split()
    assert [path for path in paths if territory.has(os.path.realpath(path))] == inside.split()


def test_nothing_new_is_made_beside_a_project_in_a_temp_folder(box, holding, rule):
    os.environ |= {"HOME": str(box.home / "person"), "TMPDIR": str(box.home.parent)}
    (box.home / "notes.txt").touch()
    lines = ["date > ../notes.txt", "rm -rf ../other", "touch ../other/a", "truncate -s0 ../*"]
    lines += ["mkdir ../other", "mkdir ../v1.2", "cp a ../b"]
    assert {*map(rule, [*lines, "git diff > ../backup.patch", "git clone . ../c"])} == {"external"}
    box.git("worktree", "add", "-q", "../other-tree")
    assert rule("git diff > ../backup.patch && git clone . ../c") == ""
    assert {*map(rule, lines)} == {"external"}


def test_follows_searches_options_and_inline_code_to_what_they_change(holding, rule):
    lines = [
        "find PLACE -name '*.bak' | xargs rm -f",
        'find PLACE -type f | while read -r f; do sed -i s/a/b/ "$f"; done',
        "grep -rl old PLACE | xargs sed -i s/old/new/",
        "pandoc a.md -o PLACE/a.pdf",
        "tsc --outDir=PLACE",
        "eslint --config /etc/eslint.json --fix PLACE",
        "isort PLACE",
        "docker cp web:/app/dist PLACE",
        "aws s3 sync s3://assets PLACE --quiet",
        "ruby -e '`rmdir PLACE`'",
        "fd -e bak . PLACE -X rm",
        "tar -czf old.tgz --remove-files PLACE",
        "python3 -c \"import subprocess; subprocess.run(['rm', '-r', 'PLACE'])\"",
        "python3 - <<E\nPath('PLACE/a').write_text('')\nE",
        "node -e \"require('child_process').execSync('touch PLACE/a')\"",
        "perl -e 'unlink \"PLACE/a\"'",
    ]
    for line in lines:
        assert rule(line.replace("PLACE", "/srv/site")) == "external", line
        assert rule(line.replace("PLACE", "./site")) == "", line
    assert rule("docker run --rm tex pandoc a.md -o /out/a.pdf; unzip -o /srv/a.zip") == ""
    request = "python3 -c \"import httpx; httpx.put('http://HOST/a')\""
    assert [rule(request.replace("HOST", host)) for host in ("a.example", "[::1]")] == [
        "external",
        "",
    ]


def test_an_unknown_program_that_is_told_to_deploy_is_held(box, holding, rule):
    assert rule("acme deploy --prod") == "external"
    assert rule("acme deploy --dry-run; mkdir deploy; man deploy; npx jest publish") == ""
    (box.root / "deploy").mkdir()
    assert [rule("yamllint deploy"), rule("./tasks.sh deploy")] == ["", "external"]


def test_an_mcp_tool_is_judged_by_the_first_verb_of_its_name():
    harms = """
        github__merge_pull_request slack__slack_post_message mail__sendEmail db__drop-table
        fs__delete_file npm__publish gitlab__merge_merge_request cms__create_and_publish_page
    """
    others = """
        github__get_pull_request gitlab__create_merge_request gitlab__list_merge_requests
        mail__get_sender db__list_deleted_rows browser__drag_and_drop notion__API-post-search
        send__echo
    """
    names = f"{harms} {others}".split()
    assert [name for name in names if says_harm(f"mcp__{name}")] == harms.split()


def test_the_permission_hook_repeats_the_refusal_and_holds_mcp_calls(box, holding):
    box.settings("external: hold\nallow: mcp__chat__send_*\n")

    def answer(tool, **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "cwd": holding.root}
        env = {"LEOPOLD_RUN": holding.root}
        printed = box.run("leopold-permission", stdin=json.dumps(call), env=env).stdout
        return json.loads(printed)["hookSpecificOutput"]["decision"].get("message", "")

    assert "3 of 3" in answer("Bash", command="npm publish")
    assert "built-in rule `mcp`" in answer("mcp__github__merge_pull_request")
    assert answer("mcp__github__get_issue") == answer("mcp__chat__send_message") == ""
    held = [event["command"] for event in box.events("guard_block")]
    assert held == ["npm publish", "mcp__github__merge_pull_request"]


def test_the_rules_are_loaded_only_for_a_program_of_the_table(box, holding):
    script = """
import sys
from leopold_hooks.entry.guard import reply_to
reply_to(sys.stdin.buffer.read())
print(*(name.rpartition(".")[2] for name in sys.modules if ".external." in name))
"""

    def loaded(line):
        call = json.dumps({"tool_name": "Bash", "tool_input": {"command": line}})
        return {*box.run(sys.executable, "-c", script, stdin=call).stdout.split()}

    assert loaded("gh pr view 1") == set()
    assert "rows" not in loaded("pytest -q")
    assert "rows" in loaded("gh pr merge 1")
