"""Where a program that `guard/writes.py` does not know is told to write, by common conventions."""

from __future__ import annotations

from itertools import pairwise

from leopold_hooks.guard.read_only import is_known
from leopold_hooks.guard.writes import Write, real_path, takes_paths
from leopold_hooks.parsing.shell.command import NOT_FILES, Command

_TAKE_A_DESTINATION = """
    -o -out -keyout --out --output --outfile --out-file --output-file --outdir --outDir --out-dir
    --output-dir --output-directory --dest --destination
"""
_IN_PLACE = ("--write", "--fix", "--in-place", "--inplace")
_COPYING_VERBS = ("cp", "copy", "sync")
_DATABASE_SHELLS = ("sqlite3", "duckdb")
_TAKE_A_LAST_PATH = (("uv", "venv"), ("gio", "trash"), ("gio", "remove"))
#: Their `-o` takes no path, or what follows their verb names paths on another file system.
_EXCEPTIONS = ("git", "unzip", "ssh", "adb", "mount", "find", "7z", "7za", "7zz")
_CONTAINERS = ("docker", "podman", "nerdctl", "docker-compose", "kubectl", "oc")


def named_writes(command: Command) -> list[Write]:
    program, arguments = command.program, command.words[1:]
    is_in_container = program in _CONTAINERS and {"run", "exec", "create"} & {*arguments}
    if is_in_container or takes_paths(program) or is_known(program):
        return []
    words = [word[2:] for word in arguments if word.startswith(("-o/", "-o../"))]
    if program in _DATABASE_SHELLS:
        from leopold_hooks.guard.external.databases import written_database

        return [Write(real_path(command.cwd, word)) for word in written_database(command)]
    if arguments[:2] == ["-m", "venv"] or (program, *arguments[:1]) in _TAKE_A_LAST_PATH:
        words += arguments[-1:]
    if program not in _EXCEPTIONS:
        options = _TAKE_A_DESTINATION.split() + ["--target"] * ("install" in arguments)
        joined = [word.partition("=")[::2] for word in arguments]
        words += [value for name, value in (*pairwise(arguments), *joined) if name in options]
        operands = [
            word
            for before, word in pairwise(["", *arguments])
            if not word.startswith("-") and (not before.startswith("-") or before in _IN_PLACE)
        ]
        if any(word in _IN_PLACE for word in arguments):
            words += operands
        elif any(word in _COPYING_VERBS for word in operands[:-2]):
            words += operands[-1:]
    # A word that does not lead out of the folder may be no path at all, as in `-o json`.
    paths = [word for word in words if word.startswith(("/", "../"))]
    return [Write(real_path(command.cwd, path)) for path in paths if not path.startswith(NOT_FILES)]
