"""Kinds of lines that real agents write: git behind other programs, zsh, and plain reads."""

import pytest

from leopold_hooks.guard.judge import judge_command


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("rtk git commit -m x", "commit"),
        ("rtk proxy 'git push origin main'", "push"),
        ("nocorrect git push", "push"),
        ("xcrun -sdk macosx git commit -m x", "commit"),
        ("arch -arch arm64 git push", "push"),
        ("echo main | xargs -J % git push origin %", "push"),
        ("some-new-wrapper --quiet /usr/bin/git -C . commit -m x", "commit"),
        ("nix-shell -p git --run 'git push'", "push"),
        ("some-new-wrapper git status", ""),
        ("man git push", ""),
        ("rtk grep git push", ""),
        ("ag git commit docs", ""),
        ("apt-get install git $MORE", ""),
        ("tracker add 'git push fails'", ""),
        ("git history reword HEAD", "commit"),
        ("git history split HEAD --dry-run", ""),
        ("git refs list", ""),
        ("git add src/*.py(N) && ls **/*.md(.om[1,3])", ""),
        ("ls *.py(.); git commit -m x", "commit"),
        ("echo 'see github.com and .gitignore", ""),
        ("git commit -m 'unclosed", "unclear"),
    ],
)
def test_git_is_found_wherever_it_would_run(locked, rule, line, expected):
    assert rule(line) == expected


def test_git_refs_loses_work_as_update_ref_does(box, project, rule):
    box.git("switch", "-qc", "topic")
    box.write("a.txt", "Work.\n")
    box.commit()
    box.git("switch", "-q", "main")
    assert rule("git refs delete refs/heads/topic") == "discard"
    assert rule("git refs update refs/heads/topic main") == "discard"
    assert rule("git refs create refs/heads/copy topic") == ""


@pytest.mark.parametrize(
    ("reads", "may_write"),
    [
        ("gh pr view 1 --json title | jq .", "gh pr checkout 1"),
        ("gh run list", "gh run download 1"),
        ("gh api repos/a/b --jq .name", "gh api repos/a/b -f name=c"),
        ("curl -fsS -o /dev/null https://example.com", "curl -fsSO https://example.com/a"),
        ("curl -s localhost:3000", "curl -s localhost:3000 -d a=1"),
        ("node --version", "./build.sh --version"),
        ("go env GOPATH", "go env -w GOFLAGS=-v"),
        ("go build ./...", "go build -o app ."),
        ("git fetch origin main", "git fetch origin main:topic"),
        ("gofmt -l .", "gofmt -l -w ."),
        ("git ls-remote origin", "git ls-remote --upload-pack=./x origin"),
        ("awk 'NR>=2 || $1 == 3' a", "awk '{print > \"b\"}' a"),
    ],
)
def test_a_line_that_cannot_change_the_tree_gets_no_snapshot(project, reads, may_write):
    assert not judge_command(reads, project.root, project).needs_snapshot
    assert judge_command(may_write, project.root, project).needs_snapshot
