"""`proposals.json`, with all the work that was ever proposed, and how much feedback may add."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Literal

from leopold_hooks.errors import InputError
from leopold_hooks.parsing.json_text import parse_json
from leopold_hooks.store.files import Json, exclusive, write_json
from leopold_hooks.store.project import FOLDER, Project
from leopold_hooks.store.run_folder import DEFAULT_PLAN, ensure_ignored
from leopold_hooks.store.state import State, update_state

PROPOSALS = "proposals.json"
_SHOWN_AS = f"{FOLDER}/{PROPOSALS}"
_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}
_LINK = {
    "type": "object",
    "required": ["number"],
    "properties": {"number": _WHOLE, "proposal": _WHOLE, "key": _TEXT, "text": _TEXT},
    "additionalProperties": False,
}
_PROPOSAL = {
    "type": "object",
    "required": ["id", "source", "text", "state"],
    "properties": {
        **dict.fromkeys(("source", "origin", "plan", "label", "text", "original"), _TEXT),
        **dict.fromkeys(("key", "reason"), _TEXT),
        "id": _WHOLE,
        "state": {"enum": ["waiting", "promoted", "rejected"]},
        "after": {"type": "array", "items": _LINK},
    },
}
_DOCUMENT = {
    "type": "object",
    "required": ["version", "proposals"],
    "properties": {"version": {"const": 1}, "proposals": {"type": "array", "items": _PROPOSAL}},
}
BUDGET = 3


@dataclass(frozen=True)
class Link:
    """A dependency, named so that no edit to the plan can aim it at something else."""

    #: What the proposal's own text calls it: `#E<number>`.
    number: int
    #: Either another proposal, or the key and the text of an item.
    proposal: int = 0
    key: str = ""
    text: str = ""


@dataclass(frozen=True)
class Proposal:
    #: `planner`, `feedback`, `triage`, or `person` for their own item that they demoted.
    source: str
    text: str
    label: str = ""
    after: tuple[Link, ...] = ()
    #: The task, the feedback item or the issue that it came from.
    origin: str = ""
    plan: str = DEFAULT_PLAN
    id: int = 0  # 0 until it is in the queue
    state: Literal["waiting", "promoted", "rejected"] = "waiting"
    #: The key of its item, once it is promoted.
    key: str = ""
    #: Why the person rejected it.
    reason: str = ""
    #: The text as it was proposed, if the person has edited it.
    original: str = ""
    unknown_fields: Json = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return f"P{self.id}"

    def as_json(self) -> Json:
        row = asdict(self)
        return {"id": self.id, **row.pop("unknown_fields"), **row}


_FIELDS = {known.name for known in fields(Proposal)} - {"unknown_fields"}


def _proposal(row: Json) -> Proposal:
    known = {name: row[name] for name in row.keys() & _FIELDS}
    known["after"] = tuple(Link(**link) for link in row.get("after", ()))
    return Proposal(**known, unknown_fields={k: v for k, v in row.items() if k not in _FIELDS})


def read_proposals(project: Project) -> dict[int, Proposal]:
    """By id. A damaged file is never replaced, since it holds the person's rejections."""
    try:
        document = parse_json(Path(project.path(PROPOSALS)).read_bytes(), _SHOWN_AS)
    except FileNotFoundError:
        return {}
    from jsonschema import Draft202012Validator  # slow to load, and most projects have no queue

    if error := next(Draft202012Validator(_DOCUMENT).iter_errors(document), None):
        raise InputError(f"{_SHOWN_AS} is damaged at {error.json_path}. Mend it, or move it away.")
    return {row["id"]: _proposal(row) for row in document["proposals"]}


def waiting_proposals(project: Project) -> list[Proposal]:
    return [each for each in read_proposals(project).values() if each.state == "waiting"]


def write_proposals(project: Project, proposals: Iterable[Proposal]) -> None:
    """The caller holds `exclusive` from reading until now."""
    ensure_ignored(project)
    rows = [proposal.as_json() for proposal in proposals]
    write_json(project.path(PROPOSALS), {"version": 1, "proposals": rows})


def _spent(state: State) -> int:
    """A count that cannot be read allows nothing."""
    return BUDGET if state.amendments_added is None else state.amendments_added


def amendments_left(project: Project) -> int:
    return max(BUDGET - _spent(State(project)), 0)


def spend_amendment(project: Project) -> None:
    with exclusive(project):
        update_state(project, amendments_added=_spent(State(project)) + 1)


def open_budget(project: Project, plan: str, *, anew: bool) -> None:
    """Make the count this plan's. Another plan's count waits until that plan is resumed."""
    with exclusive(project):
        state = State(project)
        spent = state.amendments_of_other_plans
        spent[state.amendments_plan or plan] = _spent(state)
        own = spent.pop(plan, 0)
        update_state(
            project,
            amendments_added=0 if anew else own,
            amendments_plan=plan,
            amendments_of_other_plans={name: n for name, n in spent.items() if n} or None,
        )
