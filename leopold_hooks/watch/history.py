"""What the page needs of the log, gathered one event at a time."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.store.files import Json
from leopold_hooks.store.run_folder import DEFAULT_PLAN
from leopold_hooks.watch.fields import Event, as_text, number, text, texts
from leopold_hooks.watch.meters import Meters

REFUSALS_KEPT = 50
_NOTES_KEPT = 20
_DECISION_FIELDS = ("decision", "persona", "fork", "charter", "why", "reversal")
_SAME_COMMAND = 80  # characters; events clip a command at different lengths


@dataclass
class Notes:
    """What happened to an item since it was last begun anew."""

    effort: str = ""
    reviews: list[Json] = field(default_factory=list)
    decisions: list[Json] = field(default_factory=list)
    has_ended: bool = False


class History:
    def __init__(self) -> None:
        self.meters = Meters()
        self.refusals: deque[Json] = deque(maxlen=REFUSALS_KEPT)  # the newest first
        self.refusal_count = 0
        self._awaiting_echo: deque[str] = deque(maxlen=8)
        self._plan = DEFAULT_PLAN
        # By plan and text, then by number, so that notes follow an item that is renumbered.
        self._notes: dict[tuple[str, str], dict[float | None, Notes]] = defaultdict(dict)

    def add(self, event: Event) -> None:
        self._add_to_run(event)
        self._add_to_item(event)

    def notes_on(self, plan_name: str, plan: Plan, item: Item) -> Notes:
        by_index = self._notes.get((plan_name, as_text(item.text)), {})
        is_unique = sum(other.text == item.text for other in plan.items) == 1
        index = next(reversed(by_index), None) if is_unique else item.index
        return by_index.get(index) or Notes()

    def _add_to_run(self, event: Event) -> None:
        match event.get("event"):
            case "run_start":
                self._plan, self.meters = text(event, "plan") or DEFAULT_PLAN, Meters()
            case "decision_asked":
                self.meters.asked(event)
            case "decision_answered":
                self.meters.answered(event)
            case "decision_failed":
                self.meters.failed(event)
            case "guard_block":
                self._refuse(event, text(event, "rule") or "guard")
            case "decision_denied":
                self._refuse(event, "score")
            case "tool_refused":
                self._refuse_unless_echo(event, "tool")
            case "permission_decided" if event.get("decision") == "deny":
                self._refuse_unless_echo(event, "permission")

    def _add_to_item(self, event: Event) -> None:
        match event.get("event"):
            case "item_start":
                effort = (text(event, "effort"), text(event, "reason"))
                self._open_notes(event).effort = ": ".join(filter(None, effort))
            case "review":
                review = {"ok": event.get("ok") is True, "findings": texts(event, "findings")}
                _keep(self._open_notes(event).reviews, review | {"round": number(event, "round")})
            case "persona_decision":
                decision = {name: text(event, name) for name in _DECISION_FIELDS}
                _keep(self._open_notes(event).decisions, decision)
            case "item_done" | "item_failed" | "item_routed":
                self._open_notes(event).has_ended = True

    def _open_notes(self, event: Event) -> Notes:
        by_index, index = self._notes[self._plan, text(event, "item")], number(event, "index")
        notes = by_index.pop(index, None)  # and put back, so that the latest is the last
        by_index[index] = notes if notes and not notes.has_ended else Notes()
        return by_index[index]

    def _refuse(self, event: Event, rule: str) -> None:
        command = text(event, "command")
        in_git = f"{text(event, 'hook')} {text(event, 'ref')}".strip()
        self._awaiting_echo.append(command[:_SAME_COMMAND])
        self.refusal_count += 1
        self.refusals.appendleft(
            {
                "time": text(event, "ts"),
                "rule": rule,
                "command": command or in_git or text(event, "tool"),
                "reason": text(event, "reason") or text(event, "detail"),
                "score": number(event, "score"),
            }
        )

    def _refuse_unless_echo(self, event: Event, rule: str) -> None:
        """A permission request or a `@tool` that the guard or a score refused is logged twice."""
        command = text(event, "command")[:_SAME_COMMAND]
        if command not in self._awaiting_echo:
            self._refuse(event, rule)
        self._awaiting_echo.remove(command)


def _keep(notes: list[Json], note: Json) -> None:
    notes.append(note)
    del notes[:-_NOTES_KEPT]
