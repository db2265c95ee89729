"""Reads the arguments of a program whose options are mostly unknown, and where they point."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from leopold_hooks.guard.external.table import Row
from leopold_hooks.parsing.shell.command import UNKNOWN, Command

_TAKE_A_VALUE = """
    --account --config --context --cwd --env --format --namespace --profile --project --region
    --repo --subscription --zone --cache-dir --description
"""
_TAKE_NONE = """
    -q -y --all --debug --force --json --quiet --silent --verbose --yes --no-* --non-* --insecure*
"""
_THIS_MACHINE = (
    "localhost *.localhost 0.0.0.0 ::1 :: host.docker.internal localhost.localstack.cloud"
)
LOCAL_CONTEXTS = """
    local minikube docker-desktop desktop-* rancher-desktop orbstack colima* kind-* k3d-*
"""
_MOST_READINGS = 8


def fits(word: str, pattern: str) -> bool:
    """`a|b` is either, and `*` at an end is anything. Much quicker to start than `fnmatch`."""
    for choice in pattern.split("|"):
        core = choice.strip("*")
        if choice.startswith("*"):
            is_fit = core in word if choice.endswith("*") else word.endswith(core)
        else:
            is_fit = word.startswith(core) if choice.endswith("*") else word == core
        if is_fit:
            return True
    return False


def fits_any(word: str, patterns: str | Iterable[str]) -> bool:
    return fits(word, "|".join(patterns.split() if isinstance(patterns, str) else patterns))


def host_of(address: str) -> str:
    """Of a URL, of `user@host:path` or of a bare name."""
    place = address.partition("://")[2] if "://" in address else address
    for mark in "/?#":
        place = place.partition(mark)[0]
    place = place.rpartition("@")[2].lower()
    if place.startswith("["):
        return place[1:].partition("]")[0]
    return place if place == "::1" else place.partition(":")[0].partition(",")[0]


def is_loopback(address: str) -> bool:
    """An address with no host, such as a socket's path, is on this machine too."""
    host = host_of(address)
    is_numeric = host.startswith("127.") and host.replace(".", "").isdecimal()
    return not host or is_numeric or fits_any(host, _THIS_MACHINE)


class Arguments:
    """`words` are the operands, if every unknown option takes a value."""

    def __init__(self, row: Row, program: str, given: list[str], command: Command) -> None:
        self.program = program
        self.given = given
        self.command = command
        self.own = given[: given.index("--")] if "--" in given else given
        self.options = [word for word in self.own if word.startswith("-") and word != "-"]
        self._row = row
        self._valued = [*_TAKE_A_VALUE.split(), *row.words("values"), *row.words("target")]
        self.words: list[str] = []
        #: The words that follow an unknown option. One ahead of all `words` may be the verb.
        self.doubtful: list[str] = []
        self._leading: list[str] = []
        switches = "|".join([*_TAKE_NONE.split(), *row.words("switches")])
        for before, word in pairwise(["", *self.own]):
            if word.startswith(("-", "+")) and word != "-":
                continue
            is_bare = before[:1] == "-" and "=" not in before and not before[-1].isdigit()
            if not is_bare or before == "-" or fits(before, switches):
                self.words.append(word)
            elif before not in self._valued:
                self.doubtful.append(word)
                if not self.words:
                    self._leading.append(word)

    def readings(self) -> Iterator[list[str]]:
        """Each way in which the operands may be meant."""
        yield self.words
        for word in self._leading[:_MOST_READINGS]:
            yield [word, *self.words]

    def without_values(self, words: list[str]) -> list[str]:
        """In `-n --dry-run`, the second word is a name."""
        return [word for before, word in pairwise(["", *words]) if before not in self._valued]

    @property
    def last_before_options(self) -> str:
        """Or else a verb before that, which is never the name of a group of commands."""
        start = self.own.index(self.words[0]) if self.words else 0
        path = ["", *takewhile(lambda word: not word.startswith("-"), self.own[start:])]
        return next((word for word in path if word in ("create", "delete", "show")), path[-1])

    def has(self, pattern: str) -> bool:
        """Whether an option fits: whole, by its name, or as one letter of a bundle."""
        letters = {choice[1] for choice in pattern.split("|") if len(choice) == 2}
        return any(
            fits(option, pattern)
            or fits(option.partition("=")[0], pattern)
            or (len(option) < 6 and option[1:].isalpha() and not letters.isdisjoint(option))
            for option in self.options
        )

    def values(self, *names: str) -> list[str]:
        """Those of these options, however they are attached."""
        found = []
        for word, following in pairwise([*self.own, ""]):
            name, equals, value = word.partition("=")
            if name in names:
                found.append(value if equals else following)
            elif word[:2] in names and len(word) > 2:
                found.append(word[2:])
        return found

    def matches(self, field: str) -> bool:
        """Whether one of the row's patterns in that field does."""
        return any(map(self._matches, self._row.patterns(field)))

    def _matches(self, pattern: list[str]) -> bool:
        options = [part for part in pattern if part.startswith("-") and part != "-"]
        wanted = [part for part in pattern if part not in options]
        if not all(map(self.has, options)):
            return False
        readings = [self.doubtful[:1] + self.words] if wanted == ["-"] else self.readings()
        return any(
            len(words) + 1 >= len(wanted)
            and all(
                part == "-" if word is None else fits(word, part)
                for word, part in zip([*words, None], wanted, strict=False)
            )
            for words in readings
        )

    @property
    def stays_here(self) -> bool:
        """Whether the server that it talks to is on this machine."""
        names = self._row.words("target")
        is_local_by_default = "default" in self._row.fields
        targets = self.values(*names)
        if is_local_by_default:
            targets += self._connection_strings(has_host=bool(targets))
        variables = [name[1:] for name in names if name.startswith("$")]
        set_to = (self.command.env.get(name, os.environ.get(name)) for name in variables)
        targets = targets or [value for value in set_to if value]
        if not targets:
            return is_local_by_default
        return all(is_loopback(target) or fits_any(target, LOCAL_CONTEXTS) for target in targets)

    def _connection_strings(self, *, has_host: bool) -> list[str]:
        """A URL, `host=…`, or a variable that stands where a database is named."""
        named = [*self.words[:1], *self.values("-d", "--dbname")]
        urls = [word.rpartition("=")[2] if word[:1] == "-" else word for word in self.own]
        found = [url for url in urls if "://" in url and " " not in url and "sqlite" not in url]
        may_be_url = not has_host and "_NAME" not in self.command.source  # as in `$DB_NAME`
        for word in named:
            found += [part[5:] for part in word.split() if part.startswith("host=")]
            is_address = self.program.startswith(("mongo", "cqlsh")) and "." in host_of(word)
            if (word == UNKNOWN and may_be_url) or (is_address and not word.endswith(".js")):
                found.append(word)
        return found
