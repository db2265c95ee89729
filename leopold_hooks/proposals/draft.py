"""A plan and the queue, in memory: what is known about both, and the changes made to them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from leopold_hooks.errors import LeopoldError
from leopold_hooks.graph.structure import PROMOTED
from leopold_hooks.graph.tasks import group_tasks
from leopold_hooks.parsing.plan.edit import append_item, item_keys
from leopold_hooks.parsing.plan.model import Item, Plan
from leopold_hooks.parsing.plan.placeholders import renumber_placeholders, without_reference_numbers
from leopold_hooks.parsing.plan.read import parse_plan
from leopold_hooks.parsing.work_line import BOX, read_work_line, work_line
from leopold_hooks.store.proposals import Link, Proposal


def gist(text: str) -> str:
    """What two texts share if they differ only in case, spacing, a full stop or `#E` numbers."""
    return " ".join(without_reference_numbers(text).casefold().split()).rstrip(".!")


def _needs_heading(text: str, with_item: str) -> bool:
    """Whether a new item could join a section, be optional, or change how the rest is read."""
    before, after = (group_tasks(parse_plan(each)) for each in (text, with_item))
    is_there = after.plan.items[-1].heading == PROMOTED
    return not (is_there or (before.is_box_by_box and after.is_box_by_box))


def _ready_for_an_item(text: str) -> tuple[str, str]:
    """The text up to where an item would be appended, and its line end; "" if none can be."""
    try:
        longer, _, end = append_item(text, "x").rpartition(f"{BOX}x")
    except LeopoldError:
        return text, ""
    if _needs_heading(text, f"{longer}{BOX}x"):
        gap = "" if longer.endswith(2 * end) else end
        longer += f"{gap}## {PROMOTED}{end}{end}"
    return longer, end


class Draft:
    """The plan is parsed once, however many items are appended."""

    def __init__(self, text: str, proposals: dict[int, Proposal]) -> None:
        parsed = parse_plan(text)
        self.items = parsed.items
        self.keys = item_keys(parsed)
        self.proposals: dict[int, Proposal] = {}
        self.routers = {route.target: item for item in self.items for route in item.routes}
        self._indices = {key: index for index, key in enumerate(self.keys, 1)}
        self._last_id = max(proposals, default=0)
        self._text = text
        self._start, self._line_end = _ready_for_an_item(text)
        self._lines: list[str] = []
        self._items_by_gist: dict[str, list[Item]] = defaultdict(list)
        self._ids_by_gist: dict[str, set[int]] = defaultdict(set)
        for item in self.items:
            self._items_by_gist[gist(item.text)].append(item)
        for proposal in proposals.values():
            self.save(proposal)

    @property
    def text(self) -> str:
        lines = (f"{BOX}{line}{self._line_end}" for line in self._lines)
        return self._start + "".join(lines) if self._lines else self._text

    @property
    def can_append(self) -> bool:
        return bool(self._line_end)

    def items_like(self, text: str) -> list[Item]:
        return self._items_by_gist[gist(text)]

    def proposals_like(self, text: str) -> list[Proposal]:
        """Those that have or once had this text."""
        return [self.proposals[number] for number in sorted(self._ids_by_gist[gist(text)])]

    def link_to(self, item: Item) -> Link:
        return Link(item.index, key=self.keys[item.index - 1], text=item.text)

    def index_of(self, link: Link) -> int | None:
        """Where the dependency stands in the plan now."""
        other = self.proposals.get(link.proposal)
        return self._indices.get(other.key if other else link.key)

    def _numbers(self, proposal: Proposal) -> dict[int, int]:
        """Each link's index. A dependency that is not in the plan gets one past its end."""
        return {
            link.number: self.index_of(link) or len(self.items) + 1 + link.proposal
            for link in proposal.after
        }

    def _ancestors(self, indices: Iterable[int]) -> set[int]:
        found, pending = set[int](), list(indices)
        while pending:
            new = set(self.items[pending.pop() - 1].after) - found
            found |= new
            pending += new
        return found

    def after_of(self, proposal: Proposal) -> set[int]:
        """Omits a routing item that another implies, since its direct dependants are skipped."""
        indices = set(self._numbers(proposal).values())
        present = [index for index in indices if index <= len(self.items)]
        routing = {index for index in present if self.items[index - 1].routes}
        return indices - (routing and routing & self._ancestors(present))

    def line_of(self, proposal: Proposal) -> str:
        """As the plan would have it now."""
        text = renumber_placeholders(proposal.text, self._numbers(proposal))
        return work_line(text, proposal.label, self.after_of(proposal))

    def save(self, proposal: Proposal) -> Proposal:
        if not proposal.id:
            self._last_id += 1
            proposal = replace(proposal, id=self._last_id)
        self.proposals[proposal.id] = proposal
        for text in filter(None, (proposal.text, proposal.original)):
            self._ids_by_gist[gist(text)].add(proposal.id)
        return proposal

    def _free_key(self, item: Item) -> str:
        """The key that the item gets at the end of the plan, behind all that are equal to it."""
        alone = Plan([])
        alone.items = [item]
        stem = item_keys(alone)[0].removesuffix("1")
        return next(key for n in count(1) if (key := f"{stem}{n}") not in self._indices)

    def append(self, proposal: Proposal) -> int:
        """Put a proposal that has passed `vet` at the end of the plan. Returns its index."""
        line = self.line_of(proposal)
        item = read_work_line(line)
        item.index = len(self.items) + 1
        item.after = tuple(self.after_of(proposal))
        key = self._free_key(item)
        self.items_like(item.text).append(item)
        self.items.append(item)
        self.keys.append(key)
        self._indices[key] = item.index
        self._lines.append(line)
        self.save(replace(proposal, state="promoted", key=key))
        return item.index
