"""Lines of the `outside` class are only ever judged here, never run."""

import pytest

from leopold_hooks.guard.judge import judge_call, judge_command
from leopold_hooks.harness.payloads import ToolCall


def refused(rule, lines):
    return {line: rule(line) for line in lines if rule(line)}


def test_vital_folders_cannot_be_deleted(box, rule):
    (box.root / "up").symlink_to(box.home)
    lines = [
        *("rm -rf /", "sudo rm -fr /*", "rm -rf ~", "rm -r ~/", 'rm -Rf "$HOME"', "rm -rf ~/*"),
        *("rm -rf .", "rm --recursive ..", "rm -rf *", "cd .. && rm -rf app", 'rm -rf "$(pwd)"'),
        *("rm -rf ../a*", "find . -delete", "find ~ -mindepth 1 -delete", "rm -rf up/"),
        *('d=; rm -rf "$d/"', "cd && rm -rf ./*", "cd missing; rm -rf *", "echo ~ | xargs rm -r"),
    ]
    assert refused(rule, lines) == dict.fromkeys(lines, "outside")


def test_other_deletions_pass(box, rule):
    (box.root / "up").symlink_to(box.home)
    lines = [
        *("rm -rf build", "rm -rf ~/.cache/x", "rm -rf ../app2", "rm -rf '~'", "rm -rf up", "rm ."),
        *("cd build && rm -rf *", "rm -rf *.egg-info", "find . -name '*.pyc' -delete"),
        *("echo rm -rf /", 'rm -rf ""', 'rm -rf "$(mktemp -d)"', "cd missing || exit; rm -rf *"),
    ]
    assert refused(rule, lines) == {}


def test_deny_lines_match_parsed_words(box, rule):
    box.settings(
        "- deny: terraform destroy\n- deny: `npm publish`\n- deny: kubectl delete --all\n"
        "- deny: cat *.pem  # keys\n- deny: git tag\n"
    )
    box.git("config", "alias.t", "tag")
    denied = [
        *("terraform destroy", "cd x && /opt/terraform -chdir=y 'destroy' -auto-approve"),
        *("sudo sh -c 'npm --tag next publish'", "kubectl -n x delete pods --all"),
        *("cat key.pem", "git -C . tag v1", "git t v1"),
    ]
    passed = [
        *("terraform plan", "echo terraform destroy", "terraform plan -destroy"),
        *("npm run publish", "kubectl delete pod x", "cat README.md", "git log --grep tag"),
    ]
    assert refused(rule, denied + passed) == dict.fromkeys(denied, "custom")


def test_tokens_lift_one_class_each(box, locked, rule):
    lines = ["git commit -m x", "git push", "git push -f"]
    assert [*map(rule, lines)] == ["commit", "push", "force"]
    box.write(".leopold/ALLOW_GIT", "")
    assert [*map(rule, lines)] == ["", "push", "force"]
    box.write(".leopold/ALLOW_PUSH", "")
    assert [*map(rule, lines)] == ["", "", "force"]


def test_a_lease_may_be_allowed_for_side_branches_while_the_lock_is_off(box, rule):
    box.settings("force: lease\n")
    push = "git push --force-with-lease origin"
    assert rule(f"{push} topic") == rule(f"git switch -c topic && {push}") == ""
    for rest in ("", "main", "topic:main", "HEAD", "--all", "-f topic", "+topic", ":topic", "$B"):
        assert rule(f"{push} {rest}") == "force", rest
    box.write(".leopold/state.json", '{"active": true}')
    box.write(".leopold/ALLOW_PUSH", "")
    assert rule(f"{push} topic") == "force"


def test_a_refused_discard_names_what_would_be_lost(box, project):
    box.write("README.md", "Edited.\n")
    refusal = judge_command("ls && git checkout .", project.root, project).refusal
    assert "(discard): `git checkout .`" in refusal
    assert "README.md" in refusal


def test_work_that_exists_elsewhere_is_not_at_stake(box, rule):
    box.git("switch", "-qc", "topic")
    for text in ("one\n", "two\n"):
        box.write("new.txt", text)
        box.commit()
    box.git("switch", "-q", "main")
    assert rule("git branch -D topic") == "discard"
    box.git("merge", "--squash", "topic")
    assert rule("git reset --hard") == ""
    box.commit("Squashed")
    box.write("new.txt", "three\n")
    box.commit("Later")
    assert rule("git branch -D topic") == ""

    box.write("README.md", "Edited.\n")
    box.git("stash")
    assert rule("git stash drop") == "discard"
    box.git("stash", "apply")
    assert rule("git stash drop") == rule("git checkout .") == ""


def test_deleted_files_and_build_products_are_not_work(box, rule):
    box.write(".git/info/exclude", ".leopold/\nbuild/\n*.log\n.env\n")
    (box.root / "README.md").unlink()
    box.write("build/app", "binary")
    box.write("test.log", "output")
    assert rule("git checkout . && git clean -fdx") == ""
    box.write(".env", "KEY=1\n")
    assert rule("git clean -fdx") == "discard"


def test_an_unrelated_repository_is_not_locked_and_a_worktree_is(box, locked, rule):
    box.git("init", "-q", "../scratch")
    box.git("init", "-q", "--bare", "../scratch.git")
    box.git("worktree", "add", "-q", "../tree")
    assert rule("git commit -m x && git push ../scratch.git", cwd="../scratch") == ""
    assert rule("git push https://example.invalid/x", cwd="../scratch") == "push"
    assert rule("git -C ../app commit -m x", cwd="../scratch") == "commit"
    assert rule("git commit -m x", cwd="../tree") == "commit"


@pytest.mark.parametrize("line", ["git $VERB", "cd $DIR && git reset --hard", "git status 'open"])
def test_what_cannot_be_worked_out_is_refused_only_under_the_lock(project, line):
    assert judge_command(line, project.root, project, locked=True).rule == "unclear"
    assert judge_command(line, project.root, project, locked=False).needs_snapshot


def test_the_lines_ahead_of_a_syntax_error_are_judged(rule):
    assert rule("git push -f\nfi") == "force"


def test_outside_a_project_the_rules_that_always_hold_do(box):
    box.write("README.md", "Edited.\n")
    lines = {"git commit -m x": "", "git push -f": "force", "git reset --hard": "discard"}
    assert {line: judge_command(line, str(box.root), None).rule for line in lines} == lines


def test_a_mistake_in_a_guard_setting_stops_only_commands_that_write(box, rule):
    box.settings("parallel: many\n")
    assert rule("make") == ""
    box.settings("discard: maybe\n")
    assert (rule("make"), rule("cat .leopold/GUARDRAILS.md")) == ("error", "")


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        pytest.param("x" * 4_000_001, "4,000,000 characters", id="size"),
        pytest.param("$(" * 5000, "40 levels", id="substitutions"),
        pytest.param("echo " + "${a:-" * 5000, "40 levels", id="parameters"),
        pytest.param("eval " * 50 + "ls", "40 levels", id="eval"),
        pytest.param("git -c alias.a='!git a' a", "40 levels", id="alias"),
        pytest.param("a;" * 5002, "5,000 commands", id="commands"),
        pytest.param("a=xx;" + "a=$a$a;" * 99, "after expansion", id="doubling"),
    ],
)
def test_past_a_limit_the_refusal_names_it(project, line, limit):
    verdict = judge_command(line, project.root, project)
    assert verdict.rule == "limit"
    assert limit in verdict.refusal


@pytest.mark.parametrize("delimiter", ["EOF", "'EOF'"])
def test_a_megabyte_heredoc_is_read_to_its_end(locked, rule, delimiter):
    heredoc = f"cat > f <<{delimiter}\n" + "git push $a\n" * 90_000 + "EOF\n"
    assert (rule(heredoc), rule(heredoc + "git push")) == ("", "push")


def test_knows_what_only_reads(project):
    reads = [
        *("ls -la | head", "git log -p 2>/dev/null", "git branch -a", "sed -n '1,5p' f"),
        *("cd src && grep -r x .", "find . -name x", "awk '{print $1}' f", "x=1; echo $x"),
    ]
    may_write = [
        *("ls > f", "./ls", "sort -o f f", "sed -i s/a/b/ f", "sed 'w f' g", "git diff --output=f"),
        *(
            "git branch x",
            "git remote -v add a b",
            "git -c core.pager=x log",
            "find . -exec x {} +",
        ),
        *("awk '{print > \"f\"}'", "echo $(make)", "curl x | sh", "sh script.sh", "uniq a b"),
    ]
    verdicts = {line: judge_command(line, project.root, project) for line in reads + may_write}
    assert [line for line in verdicts if verdicts[line].is_read_only] == reads
    assert [line for line in verdicts if verdicts[line].needs_snapshot] == may_write


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("if ($LASTEXITCODE -eq 0) { git push }", "push"),
        ("& 'git' commit -m 'It''s done'", "commit"),
        ("$out = git push `\n  --force 2>&1", "force"),
        ("Set-Content -Path .leopold\\ALLOW_GIT -Value 1", "unlock"),
        ("Remove-Item -Recurse -Force $env:HOME", "outside"),
        ('Write-Host "git push; git commit" # git push', ""),
        ("git log | ForEach-Object { $_.Trim() }", ""),
    ],
)
def test_reads_powershell(locked, script, expected):
    assert judge_call(ToolCall("PowerShell", locked.root, command=script), locked).rule == expected
