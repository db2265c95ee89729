"""Proposes `act` bars from the ledger. A person decides whether to put one in a catalog."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from leopold_hooks.decisions.catalog import load_catalog
from leopold_hooks.decisions.contract import DecisionError, is_number, tidy
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.catalogs import catalog_names
from leopold_hooks.store.ledger import Entry

FEWEST_SAMPLES = 30

Sample = tuple[float, bool]  # a certainty, and whether the answer was right


@dataclass(frozen=True)
class Proposal:
    question: str
    provider: str
    samples: int
    act: float | None
    reason: str


def _lowest_safe_bar(samples: list[Sample]) -> tuple[float | None, str]:
    if len(samples) < FEWEST_SAMPLES:
        return None, f"Too few outcomes: a fit needs {FEWEST_SAMPLES}. The current bar stands."
    # Strictly above: a bar on a certainty that was also wrong once would let that answer through.
    surest_miss = max((certainty for certainty, was_right in samples if not was_right), default=-1)
    safe = [certainty for certainty, _ in samples if certainty > surest_miss]
    if not safe:
        return None, (
            f"No bar is safe: even an answer of certainty {surest_miss:g} was wrong. "
            "This provider may be unable to answer this question."
        )
    lowest = min(safe)
    # Rounded up, since rounding down could take a miss in.
    bar = next(percent / 100 for percent in range(101) if percent / 100 >= lowest)
    return bar, f"All {len(safe)} answers of certainty {lowest:g} or more were right."


def propose_thresholds(entries: Iterable[Entry]) -> list[Proposal]:
    """One for each provider and question, since one model's bar says nothing of another's."""
    groups: dict[tuple[str, str], list[Sample]] = {}
    for entry in entries:
        decision, correct = entry.decision, (entry.outcome or {}).get("correct")
        group = (str(decision.get("question")), str(decision.get("provider")))
        samples, certainty = groups.setdefault(group, []), decision.get("certainty")
        if isinstance(correct, bool) and is_number(certainty) and 0 <= certainty <= 1:
            samples.append((tidy(certainty), correct))
    return [
        Proposal(*group, len(samples), *_lowest_safe_bar(samples))
        for group, samples in sorted(groups.items())
    ]


def current_bars(folder: str) -> dict[str, float]:
    """Each question's `act`, from the catalogs that are valid."""
    bars: dict[str, float] = {}
    for name in catalog_names(folder):
        try:
            questions = load_catalog(folder, name, None)
        except DecisionError:
            continue
        bars |= {question.id: question.thresholds.act for question in questions.values()}
    return bars


def proposal_lines(proposals: list[Proposal], current: dict[str, float]) -> Iterator[str]:
    for each in proposals:
        facts = [f"{each.samples} with an outcome"]
        if each.question in current:
            facts.append(f"act is {current[each.question]:g}")
        if each.act is not None:
            facts.append(f"proposed {each.act:g}")
        yield one_line(f"{each.question} ({each.provider}): {', '.join(facts)}")
        yield f"  {each.reason}"
    if not proposals:
        yield "The ledger has no decisions yet."


def unjudged_lines(entries: Iterable[Entry]) -> list[str]:
    """The decisions that wait for an outcome, oldest first."""
    lines = []
    for row in (entry.decision for entry in entries if entry.outcome is None):
        answer = f"{row.get('question')}={row.get('answer', '?')}"
        effect = "acted on" if row.get("acted") else "changed nothing"
        columns = (row["id"], f"{answer} ({row.get('band')}, {effect})", row.get("subject", ""))
        lines.append("  ".join(one_line(str(column), 120) for column in columns))
    return lines or ["No decision waits for an outcome."]
