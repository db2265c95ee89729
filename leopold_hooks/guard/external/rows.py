"""Decides whether a row of `programs.txt` holds a command."""

from __future__ import annotations

from leopold_hooks.guard.external.arguments import Arguments, fits_any
from leopold_hooks.guard.external.table import Row
from leopold_hooks.parsing.shell.command import Command

_REHEARSALS = """
    --help -help --usage --dry-run --dryrun -dry-run -dryrun --dry_run --dryRun --what-if -WhatIf
    --noop --simulate --validate-only --generate-cli-skeleton -DdryRun
"""
#: The verbs that read, in any program.
_READS = """
    cat describe describe-* diff download du exists explain get get-* get_* help inspect lint list
    list-* list_* ls peek ps query read show show-* stat tail top validate validate-* verify view
    wait watch whoami
"""
#: These read too, unless a verb follows that changes them: `logs delete`.
_READS_OR_NAMES = """
    check check-* completion completions doctor events history info log logs ping plan preview
    search search-* stats status version versions count details find lookup print summary usage
"""
#: What follows one of these is a name, even if it is `list`.
_CHANGES = """
    abandon abort activate add apply approve archive attach call cancel clean clear close compact
    copy cp create deactivate del delete demote deploy destroy detach disable drop edit enable
    exec execute expire failover flush forget grant import invoke kick kill merge migrate move mv
    off on patch pause promote prune publish purge push put reboot recover remove rename renew
    repair replace rerun resend reset resize restart restore resume retry revoke rm rollback
    rotate scale send set ssh start stop submit suspend sync terminate transfer trigger truncate
    undelete undeploy uninstall unpublish unset up update upgrade upload use wipe write
"""
_DEEPEST_VERB = 6


def is_rehearsal(given: list[str]) -> bool:
    """Whether it asks for help, for the version or for a dry run."""
    flags = [word.partition("=") for word in given if word.startswith("-")]
    # The last value counts, and `--no-x` is `--x=no`.
    asked = {n.replace("--no-", "--"): "no" if n[:5] == "--no-" else v for n, _, v in flags}
    return (
        given[-1:] in (["-h"], ["--version"])
        or given in (["-version"], ["-V"])
        or any(
            name in _REHEARSALS.split() and value.lower() not in ("false", "none", "0", "no")
            for name, value in asked.items()
        )
    )


def holds(row: Row, program: str, given: list[str], command: Command) -> bool:
    arguments, check = Arguments(row, program, given, command), "".join(row.words("check"))
    valued = [*row.words("values"), *row.words("target")]  # there `-h` is no call for help
    heeded = arguments.without_values(_heeded(arguments, check))
    if is_rehearsal([word for word in heeded if word not in valued]):
        return False
    if arguments.stays_here or arguments.matches("passes"):
        return False
    is_named = arguments.matches("holds")
    if check:
        from leopold_hooks.guard.external.checks import CHECKS

        if (answer := CHECKS[check](arguments)) is not None:
            return answer
    if is_named or "reads" not in row.fields:
        return is_named or not (check or "holds" in row.fields)
    if not (arguments.words or arguments.doubtful):
        return False  # it prints its usage
    if row.words("verb") == ["last"]:
        return not fits_any(arguments.last_before_options, _all_reads(row))
    if arguments.words[:1] in (["delete"], ["destroy"], ["uninstall"]):
        return True  # so the reading verb before it was an option's value
    return not any(_only_reads(row, words) for words in arguments.readings() if words)


def _heeded(arguments: Arguments, check: str) -> list[str]:
    """The words among which `--dry-run` or `-h` keeps the command from acting."""
    if check == "login":  # the rest is a command for the other machine, such as `df -h`
        return arguments.given[:1]
    if check != "script":
        return arguments.own
    if (
        arguments.program == "npm"
        and arguments.words[:1] == ["run"]
        and not arguments.has("--help")
    ):
        return arguments.given[len(arguments.own) :]  # npm keeps the flag, and runs the script
    return arguments.given


def _all_reads(row: Row) -> list[str]:
    return [*row.words("reads"), *_READS.split(), *_READS_OR_NAMES.split()]


def _only_reads(row: Row, words: list[str]) -> bool:
    if words[0] == "help":
        return True
    if position := int("".join(row.words("verb")) or 0):
        return len(words) < position or fits_any(words[position - 1], _all_reads(row))
    own, may_read = row.words("reads"), False
    for word in words[:_DEEPEST_VERB]:
        is_plain = "::" not in word and word.replace(":", "").replace("-", "").isalpha()
        verb = word.rpartition(":")[2] if is_plain else word  # as in `config:get`
        if fits_any(verb, _READS) or (verb != word and fits_any(word, own)):
            return True
        if fits_any(verb, own) or fits_any(verb, _READS_OR_NAMES):
            may_read = True
        elif verb.replace("_", "-").partition("-")[0] in _CHANGES.split():
            return False
    return may_read
