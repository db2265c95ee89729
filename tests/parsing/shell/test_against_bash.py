"""Generated lines, on which the walker must agree with real bash about every call of git."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from leopold_hooks.parsing.shell.command import Scope
from leopold_hooks.parsing.shell.walker import Walker

RECORDER = """#!/bin/sh
printf '%s\\037' "$PWD" "$@" "$(printf '\\036')" >> "$CALLS"
"""
PRELUDE = "v='one two'; e=; a=(x 'y z'); set -- p 'q r'\n"

plain = st.text("abc-=+:/.,%@é", min_size=1, max_size=4)
awkward = st.text("ab \t\n;&|<>(){}#$`\\\"'*~!", max_size=5)


def single_quoted(text):
    return "'" + text.replace("'", "'\\''") + "'"


def double_quoted(text):
    return '"' + "".join("\\" * (letter in '$`\\"') + letter for letter in text) + '"'


def ansi_quoted(text):
    return "$'" + "".join(f"\\x{ord(letter):02x}" for letter in text) + "'"


EXPANSIONS = [
    *("${v}", '"$v"', "${e}", '"$e"', '"${a[@]}"', "${a[1]}", '"${a[*]}"', '"$@"', "${2}", "$*"),
    *("${e:-d f}", '"${e:-d f}"', "${v:+set}", "${e-unused}", '"${v%two}"', "${v#* }"),
    *('"${v^^}"', '"${v/one/1}"', '"${v//o/0}"', '"${v:4}"', '"${v:1:2}"'),
    *("$(echo s t)", '"$(printf "%s-" s t)"', "`echo u`", "{m,n}", "{1..2}", "\\\n", "\\;", "\\ "),
    "\"$(cat <<'E'\nit's ) here\nE\n)\"",
]
pieces = st.one_of(
    plain,
    awkward.map(single_quoted),
    awkward.map(double_quoted),
    awkward.map(ansi_quoted),
    st.sampled_from(EXPANSIONS),
)
words = st.lists(pieces, min_size=1, max_size=3).map("".join)
calls = st.builds(
    lambda before, name, arguments, after: " ".join([before, name, *arguments, after]),
    st.sampled_from(["", "X=1", "env Y=2", "command", "nice -n 1", "2>/dev/null", "nohup"]),
    st.sampled_from(["git", '"git"', "g'i't", "\\git", "${e}git", "$(echo git)"]),
    st.lists(words, max_size=3),
    st.sampled_from(["", ">/dev/null", "2>&1", "</dev/null", "<<< 'git no'"]),
)
# Each of these runs every command in it, as the walker assumes.
FORMS = [
    *("A; B", "A\nB", "A && B", "A &&\n B", "( A ); B", "{ A; }; B", "A # git no\nB"),
    *("if A; then B; fi", "{ A; false; } || { B; }", "for i in 1 2; do A; done; B"),
    *("case k in j|k) A;; esac; B", "f_N() { A; }; f_N p 'q r'; B", "while A; do B; break; done"),
    *(': "$( A )"; B', "x=$( A\n); B", "{ A; } | cat; B", "(cd /; A); B", "echo git no; A; B"),
    *("cat <<'H_N' >/dev/null; A\n$(git no)\nH_N\nB", "[[ -z $( A ) || 1 ]] && B"),
]


def combine(form, first, second):
    # Names differ at each level, so that a function never calls itself.
    name = str(len(first) + len(second))
    parts = {"A": first, "B": second}
    return "".join(parts.get(letter, letter) for letter in form.replace("_N", f"_{name}"))


def nest(form, line):
    return form.format(single_quoted(PRELUDE + line))


lines = st.recursive(
    calls,
    lambda inner: st.one_of(
        st.builds(combine, st.sampled_from(FORMS), inner, inner),
        st.builds(nest, st.sampled_from(["bash -c {}", "eval {}", "bash <(printf %s {})"]), inner),
    ),
    max_leaves=5,
)


def test_agrees_with_bash_on_which_commands_run_with_which_words(tmp_path, environment):
    log, recorder = tmp_path / "calls", tmp_path / "bin/git"
    recorder.parent.mkdir()
    recorder.write_text(RECORDER)
    recorder.chmod(0o755)
    cwd = str(recorder.parent.resolve())
    env = environment | {"PATH": f"{cwd}:{environment['PATH']}", "CALLS": str(log)}

    @settings(max_examples=150)
    @given(lines)
    def agrees(line):
        log.write_text("")
        done = subprocess.run(
            ["bash", "-c", PRELUDE + line], cwd=cwd, env=env, input=b"", capture_output=True
        )
        assert not done.stderr
        ran = [call.split("\x1f")[:-1] for call in log.read_text().split("\x1e\x1f")[:-1]]
        walker = Walker(Scope(cwd, env), lambda folder: True)
        walker.walk(PRELUDE + line)
        found = [[call.cwd, *call.words[1:]] for call in walker.commands if call.program == "git"]
        assert not walker.mistakes
        # Bash expands `$(git ...)` ahead of the command around it, and so does the walker.
        assert found == ran

    agrees()
