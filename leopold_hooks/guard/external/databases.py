"""Whether what a database's client is told only reads. What cannot be seen counts as a write."""

from __future__ import annotations

import re
from itertools import pairwise

from leopold_hooks.guard.external.arguments import Arguments, fits_any
from leopold_hooks.parsing.shell.command import UNKNOWN, Command
from leopold_hooks.parsing.shell.options import Options

_SQL_OPTIONS = ("-c", "--command", "-e", "--execute", "-q", "-Q", "--query")
_SQL_READS = """
    select show describe desc explain with values table use set begin start commit rollback match
    check checksum summarize from
"""
_DOT_CHANGES = (".import", ".read", ".restore")
_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"""
_SQL_WRITES = (
    r"\b(insert|(?<!for )update|delete|merge|drop|alter|(?<!show )create|into|global|setval"
    r"|pg_terminate_backend)\b"
)
_MONGO_WRITES = (
    r"\.(insert|update|delete|remove|drop|create|replace|rename|save|bulk|find(?:One)?And|grant|revoke"
    r"|shutdown)\w*\(|\$(out|merge)\b|\bload\("
    r"""|Command\((?![{\s'"]*+(?:ping|hello|list|get|count|find\b|\w+(?:Stats|Status|Info)))"""
)
_REDIS = "h= p= a= n= u= s= r= i= d= user= pass= pattern= cacert= cert= key= eval="
_REDIS_READS = """
    get mget getrange getbit hget hmget hgetall hkeys hvals keys *scan *exists type *ttl *len *card
    *count *range *rangebyscore *rank *score smembers sismember lindex info ping echo dbsize time
    monitor *subscribe xinfo xread randomkey object role lastsave dump json.get ft.search select
    pubsub sinter sunion sdiff srandmember smismember *rangebylex xpending lpos geopos geodist
"""
_REDIS_TOPICS = "config client cluster memory slowlog acl latency command"
_REDIS_TOPIC_READS = "get list info nodes slots usage stats doctor len latest whoami count docs"


def sql(arguments: Arguments) -> bool | None:
    if arguments.program == "bq":
        if arguments.words[:1] != ["query"]:
            return None
        scripts = [word for word in arguments.given if " " in word]
    else:
        is_psql = arguments.program in ("psql", "pgcli")
        scripts = arguments.values(*(_SQL_OPTIONS[:2] if is_psql else _SQL_OPTIONS))
        scripts += [
            script  # after a bundle such as `-Atc`
            for option, script in zip(arguments.given, arguments.given[1:], strict=False)
            if re.fullmatch(r"-[AtqXxNBsr]+[ce]", option)
        ]
    if arguments.values("-f", "--file", "--filename", "-i"):
        return True
    return not all(map(_only_selects, scripts or [arguments.command.stdin]))


def _only_selects(script: str) -> bool:
    bare = re.sub(_QUOTED, " ", script.lower())
    bare = re.sub(r"(?m)^([.\\].*)$", r"\1;", bare)  # a client's own command ends with its line
    for statement in filter(str.strip, re.split(r";|\n(?=[ \t]*[\\.])", bare)):
        first = "".join(statement.replace("(", " ").split()[:1])
        if first == "\\copy" or first == "copy":
            reads = " to " in statement
        elif first.startswith("."):  # a command of SQLite's shell
            reads = first not in _DOT_CHANGES
        elif first == "pragma":
            reads = "=" not in statement
        elif first.startswith("\\"):
            reads = first not in ("\\i", "\\ir", "\\include", "\\gexec")
        else:
            only_plans = first == "explain" and "analyze" not in statement
            reads = only_plans or (
                first in _SQL_READS.split() and not re.search(_SQL_WRITES, statement)
            )
        if not reads:
            return False
    return True


def aws_sql(arguments: Arguments) -> bool:
    is_query = arguments.words[1:2] in (["start-query-execution"], ["execute-statement"])
    scripts = arguments.values("--query-string", "--statement", "--sql") or [UNKNOWN]
    return is_query and not all(map(_only_selects, scripts))


def written_database(command: Command) -> list[str]:
    """The file of `sqlite3 FILE SQL…` or `duckdb FILE -c SQL`, unless that only reads."""
    operands = [
        word
        for before, word in pairwise(command.words)
        if not word.startswith("-") and before not in ("-cmd", "-init", "-separator", "-nullvalue")
    ]
    scripts = operands[1:] or [command.stdin]
    is_read_only = any(word.lstrip("-") == "readonly" for word in command.words)
    is_read_only |= operands[:1] == [":memory:"]
    return [] if is_read_only or all(map(_only_selects, scripts)) else operands[:1]


def mongo(arguments: Arguments) -> bool:
    scripts = arguments.values("--eval") or [arguments.command.stdin]
    return any(script == UNKNOWN or re.search(_MONGO_WRITES, script) for script in scripts)


def redis(arguments: Arguments) -> bool:
    options = Options(_REDIS, arguments.given, in_order=True)
    if options.has("scan", "stat", "bigkeys", "memkeys", "latency"):
        return False
    orders = (
        [" ".join(options.operands)] if options.operands else arguments.command.stdin.split("\n")
    )
    return options.has("eval") or not all(
        _only_gets(*order.lower().split()[:2]) for order in orders
    )


def _only_gets(verb: str = "ping", second: str = "") -> bool:
    if verb in _REDIS_TOPICS.split():
        return second in _REDIS_TOPIC_READS.split()
    return fits_any(verb, _REDIS_READS) and "rem" not in verb and not verb.startswith("set")
