"""The one account of a plan's runs, for the terminal, the report and the page.

It is gathered from the log one event at a time, so a reader that stays open feeds it only what is
new. Where an item stands is the board's to say; the account tells how it got there.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from leopold_hooks.engine.board import Board
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import name_files
from leopold_hooks.store.following import EventTail
from leopold_hooks.store.logged import Logged, known_secrets
from leopold_hooks.store.run_folder import DEFAULT_PLAN

REFUSALS_KEPT = 50
HELD = "external"  # the rule of a command that is held for the person
NO_NOTE = "Mend what made it fail."  # a revision's, if the person gave none
_HOOKS = "pre-commit run"
_NOTES_KEPT = 20
_SAME_COMMAND = 80  # characters; events clip a command at different lengths
_DECISION_FIELDS = ("decision", "persona", "fork", "charter", "why", "reversal")


@dataclass(frozen=True)
class Check:
    command: str
    exit: int
    output: str  # only of one that failed


@dataclass(frozen=True)
class Verdict:
    lens: str
    ok: bool
    summary: str
    remarks: list[str]


@dataclass(frozen=True)
class Review:
    round: int
    ok: bool
    findings: list[str]
    verdicts: list[Verdict]


@dataclass(frozen=True)
class AgentSession:
    role: str
    id: str
    resume: str  # the client's own command


@dataclass(frozen=True)
class Refusal:
    time: str
    rule: str
    command: str  # with its line breaks
    reason: str
    score: float | None
    tool: str
    cwd: str
    #: The key of the item that tried it. Empty if that is not known.
    key: str
    #: The number of the run in which it was tried, or 0 outside every run.
    run: int


@dataclass(frozen=True)
class Wait:
    fault: str  # `rate_limit` or `outage`
    until: float  # in seconds since the epoch


@dataclass(frozen=True)
class Stash:
    commit: str
    message: str
    key: str


@dataclass
class Spend:
    usd: float = 0
    tokens: int = 0

    def add(self, event: Logged) -> None:
        self.usd = round(self.usd + (event.number("usd") or 0), 6)
        self.tokens += event.count("tokens")

    def __str__(self) -> str:
        dollars = f"${self.usd:.{2 if self.usd >= 0.01 else 4}f}, " if self.usd else ""
        return f"{dollars}{self.tokens:,} tokens" if self.tokens or self.usd else ""


@dataclass
class ItemAccount:
    """What happened to an item since it was last begun anew. Spend covers all its tries."""

    run: int = 0  # the latest that worked on it
    effort: str = ""
    checks: dict[str, Check] = field(default_factory=dict)  # each command's latest result
    reviews: list[Review] = field(default_factory=list)
    decisions: list[dict[str, str]] = field(default_factory=list)
    revisions: list[str] = field(default_factory=list)  # each one's note
    refusals: list[Refusal] = field(default_factory=list)  # the latest, oldest first
    held: dict[tuple[str, str], Refusal] = field(default_factory=dict)  # by folder and command
    sessions: dict[str, AgentSession] = field(default_factory=dict)  # by id, the latest last
    #: What it made that is not staged as its work, each in a sentence.
    unstaged: list[str] = field(default_factory=list)
    #: Each patch that keeps work of its own which had left the repository, with the files.
    wiped: dict[str, list[str]] = field(default_factory=dict)
    spend: Spend = field(default_factory=Spend)
    wait: Wait | None = None
    has_ended: bool = False

    def __post_init__(self) -> None:
        self._unrevised = self.checks, self.reviews  # what a failed revision goes back to

    @property
    def notes(self) -> list[str]:
        """Those that the person wrote."""
        return [note for note in self.revisions if note != NO_NOTE]

    def add(self, event: Logged) -> None:
        match event.word("event"):
            case "item_start":
                self.effort = ": ".join(filter(None, (event.line("effort"), event.line("reason"))))
            case "check":
                check = Check(event.line("command"), event.count("exit"), event.block("output"))
                self.checks[check.command] = check
            case "hooks_run":  # each that fails follows as a check
                self.checks = {c: v for c, v in self.checks.items() if not c.startswith(_HOOKS)}
                self.checks |= {_HOOKS: Check(_HOOKS, 0, "")} if event.is_true("ok") else {}
            case "review":
                self.reviews = [*self.reviews, _review(event)][-_NOTES_KEPT:]
            case "persona_decision":
                self.decisions.append({name: event.line(name) for name in _DECISION_FIELDS})
            case "revised":
                self.revisions.append(event.line("note"))
                self._unrevised = dict(self.checks), self.reviews
                self.has_ended = False
            case "revision_failed" if self.revisions:
                self.revisions.pop()
                (self.checks, self.reviews), self.has_ended = self._unrevised, True
            case "cost":
                self.spend.add(event)
            case "worker_turn":
                self._note_session(event)
            case "waiting":
                self.wait = Wait(event.line("fault"), event.time + (event.number("seconds") or 0))
            case "item_done" | "item_failed" | "item_routed":
                self.has_ended, self.wait = True, None

    def _note_session(self, event: Logged) -> None:
        self.wait = None
        if name := event.line("session"):
            self.sessions.pop(name, None)
            self.sessions[name] = AgentSession(event.line("role"), name, event.line("resume"))


def _unstaged(event: Logged) -> str:
    match event.word("event"), event.word("why"):
        case "left_out", "ignored" | "repository":
            return f"Ignored, large, a cache or a repository: {name_files(event.lines('files'))}"
        case "files_kept", _:
            return f"Kept in {event.line('kept')}: {name_files(event.lines('files'))}"
        case "worktree_preserved", _:
            return f"Its worktree stays in {event.line('path')}"
    return ""


def _review(event: Logged) -> Review:
    verdicts = [
        Verdict(row.line("lens"), row.is_true("ok"), row.line("summary"), row.lines("remarks"))
        for row in event.rows("verdicts")
    ]
    return Review(event.count("round"), event.is_true("ok"), event.lines("findings"), verdicts)


@dataclass
class RunAccount:
    """The plan's latest run. `number` counts from 1, and is 0 before the first."""

    number: int = 0
    client: str = ""
    started: float = 0
    ended: float = 0
    #: Why it ended: a value of `Stop`, and the words for the person. Empty if it has not.
    reason: str = ""
    message: str = ""
    refusal_count: int = 0
    #: What was held in it with no item named, by folder and command.
    held: dict[tuple[str, str], Refusal] = field(default_factory=dict)
    already_red: list[str] = field(default_factory=list)


class Account:
    """Of one plan, named as `RunFolder.plan` does. What other plans' runs logged is left out."""

    def __init__(self, plan: str) -> None:
        self.plan = plan
        self.run = RunAccount()
        self.refusals: deque[Refusal] = deque(maxlen=REFUSALS_KEPT)  # the newest first
        self.refusal_count = 0
        self.stashes: list[Stash] = []
        self._known = known_secrets()
        self._items: dict[str, ItemAccount] = {}
        self._last_plan, self._is_in_run = DEFAULT_PLAN, False
        self._awaiting_echo: deque[str] = deque(maxlen=8)
        # The first release logged no keys. Its items are known by text and number.
        self._keys: dict[int, str] = {}
        self._real_keys: set[str] = set()
        self._keyless: dict[str, dict[int, str]] = {}
        self._unclaimed_costs: deque[Logged] = deque(maxlen=64)

    def add(self, row: Mapping[str, object]) -> None:
        event = Logged(row, self._known)
        name = event.word("event")
        if name == "run_start":
            self._last_plan, self._is_in_run = event.word("plan") or DEFAULT_PLAN, True
        # Between runs, the person's answers and refusals under their own lock concern any plan.
        if self._last_plan == self.plan or (not self._is_in_run and name != "stop"):
            self._add_to_run(name, event)
            self._add_refusal(name, event)
            self._add_to_item(name, event)
        if name == "stop":
            self._is_in_run = False

    def on(self, board: Board, item: Item) -> ItemAccount:
        """What is known of an item, unless `--fresh` or `--redo` has put it out of date."""
        is_reworded = item.index in board.reworded  # it runs on under its old key
        record = board.records[board.reworded[item.index]] if is_reworded else board.record(item)
        found = self._items.get(record.key) or self._items.get(self._keyless_name(board, item))
        if found is None or record.key not in board.records:
            return ItemAccount()
        is_reopened = found.has_ended and record.state == "open"
        return ItemAccount(spend=found.spend) if is_reopened else found

    def _item(self, key: str) -> ItemAccount:
        return self._items.get(key) or self._items.setdefault(key, ItemAccount())

    def _keyless_name(self, board: Board, item: Item) -> str:
        by_index = self._keyless.get(item.text, {})
        latest = next(reversed(by_index), item.index)
        if latest != item.index and sum(other.text == item.text for other in board.items) == 1:
            return by_index[latest]  # it has been renumbered
        return by_index.get(item.index, "")

    def _key_in(self, event: Logged) -> str:
        """The key of the item that an event is about, or a name that stands in for it."""
        task = event.word("task").removeprefix("item ")
        index = event.count("index") or (int(task[:9]) if task.isdecimal() else 0)
        if not index:
            return ""
        if key := event.word("key"):
            self._keys[index] = key
            self._real_keys.add(key)
        elif (text := event.word("item")) and self._keys.get(index) not in self._real_keys:
            by_index = self._keyless.setdefault(text, {})
            by_index.pop(index, None)
            self._keys[index] = by_index[index] = f"{index} {text}"
        return self._keys.get(index, "")

    def _add_to_run(self, name: str, event: Logged) -> None:
        run = self.run
        match name:
            case "run_start":
                self.run = RunAccount(run.number + 1, event.line("provider"), event.time)
                self._keys.clear()
                for item in self._items.values():
                    item.wait = None
            case "stop" if self._is_in_run:
                run.ended, run.reason = event.time, event.line("reason")
                run.message = event.line("message")
            case "records_archived" if event.word("plan") == self.plan:
                self._items.clear()
            case "check_already_red":
                run.already_red.append(event.line("command"))
            case "stash_left":
                stash = Stash(event.line("stash"), event.line("message"), self._key_in(event))
                self.stashes.append(stash)
            case "cost" if "index" not in event:
                self._unclaimed_costs.append(event)

    def _add_to_item(self, name: str, event: Logged) -> None:
        if not (key := self._key_in(event)):
            return
        item = self._item(key)
        if name == "item_start":
            if item.has_ended:
                item = self._items[key] = ItemAccount(spend=item.spend)
            item.run = self.run.number
        if name == "worker_turn" and "index" not in event and self._unclaimed_costs:
            item.add(self._unclaimed_costs.popleft())  # a cost named no item, but its turn did
        item.add(event)
        if (note := _unstaged(event)) and note not in item.unstaged:
            item.unstaged.append(note)
        if name == "work_vanished":
            item.wiped[event.word("kept")] = event.lines("files")

    def _add_refusal(self, name: str, event: Logged) -> None:
        match name:
            case "guard_block":
                self._refuse(event, event.line("rule") or "guard")
            case "decision_denied":
                self._refuse(event, "score")
            case "tool_refused":
                self._refuse_unless_echo(event, "tool")
            case "permission_decided" if event.word("decision") == "deny":
                self._refuse_unless_echo(event, "permission")

    def _refuse_unless_echo(self, event: Logged, rule: str) -> None:
        """A permission request or a `@tool` that the guard or a score refused is logged twice."""
        command = event.word("command")[:_SAME_COMMAND]
        if command not in self._awaiting_echo:
            self._refuse(event, rule)
        self._awaiting_echo.remove(command)

    def _refuse(self, event: Logged, rule: str) -> None:
        in_git = f"{event.line('hook')} {event.line('ref')}".strip()
        refusal = Refusal(
            time=event.line("ts"),
            rule=rule,
            command=event.block("command") or in_git or event.line("tool"),
            reason=event.line("reason") or event.line("detail"),
            score=event.number("score"),
            tool=event.line("tool"),
            cwd=event.word("cwd"),
            key=self._key_in(event),
            run=self.run.number if self._is_in_run else 0,
        )
        self._awaiting_echo.append(event.word("command")[:_SAME_COMMAND])
        self.refusals.appendleft(refusal)
        self.refusal_count += 1
        self.run.refusal_count += self._is_in_run
        held = self.run.held
        if refusal.key:
            item = self._item(refusal.key)
            item.refusals = [*item.refusals, refusal][-_NOTES_KEPT:]
            held = item.held
        if rule == HELD:
            held[refusal.cwd, refusal.command] = refusal


def read_account(board: Board) -> Account:
    account = Account(board.folder.plan)
    for row in EventTail(board.project).read():
        account.add(row)
    return account
