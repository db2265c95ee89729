"""Choices that are the person's: waited for under `ask`, made and written down under `full`."""

from collections.abc import Mapping

from leopold_hooks.engine.running.run import Run
from leopold_hooks.engine.runtime.stops import Halt, Stop
from leopold_hooks.engine.standing.board import title
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.parsing.text import one_line
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.lock import update_state


def answer_command(item: Item) -> str:
    keys = dict.fromkeys(key for key, _ in item.emits)
    emits = "".join(f" --emit {key}=VALUE" for key in keys if item.kind == "human")
    return f"leopold answer {item.index}{emits} --note TEXT"


def needs_person(run: Run, item: Item, question: str) -> Halt:
    question = one_line(question, 1000) or title(item)
    run.log("awaiting_human", item=item.index, text=question)
    update_state(run.project, awaiting_item=item.index, awaiting_text=question)
    return Halt(
        Stop.NEEDS_PERSON,
        f"Item {item.index} waits for you: {question} "
        f"Give `{answer_command(item)}` or tick it, then `leopold run`.",
        question,
    )


def record_decision(run: Run, item: Item, fork: str, said: Mapping[str, str], summary: str) -> None:
    """`said` is the agent's decision block. What it lacks is stated, not made up."""
    fields = {
        "Persona": said.get("persona") or f"whoever answers for item {item.index}",
        "Fork": said.get("fork") or fork,
        "Charter": said.get("charter") or "no basis was named",
        "Decision": said.get("decision") or summary or "none was stated",
        "Why": said.get("why") or "no reason was given",
        "Reversal": said.get("reversal")
        or f"undo what `leopold diff {item.index}` shows, then `leopold run --redo {item.index}`",
    }
    log_decision(run.project, f"Item {item.index}: {title(item)}", fields, run.meter.attempts)
    lowered = {label.lower(): text for label, text in fields.items()}
    run.log("persona_decision", item=item.text, index=item.index, **lowered)
    run.progress.say(f"  Decided as {fields['Persona']}: {fields['Decision']}")
