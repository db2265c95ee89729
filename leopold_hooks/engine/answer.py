"""`leopold answer`: the person's word on an item that waits for it."""

from dataclasses import replace

from leopold_hooks.engine.running.resume import open_records, recover
from leopold_hooks.engine.running.run import Ending, Run
from leopold_hooks.engine.running.settle import conclude
from leopold_hooks.engine.standing.board import title
from leopold_hooks.engine.standing.changes import load_changes
from leopold_hooks.errors import InputError
from leopold_hooks.graph.outcomes import declared_values, owed_keys
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.lock import update_state


def _check_signals(run: Run, item: Item, signals: dict[str, str], *, is_final: bool) -> None:
    declared = declared_values(item)
    if unknown := sorted(signals.keys() - declared.keys()):
        known = ", ".join(declared) or "none"
        raise InputError(f"Item {item.index} declares no @emit {unknown[0]}. It declares: {known}.")
    for key, reason in run.board.bus.refusals(signals, item.index).items():
        raise InputError(f"The bus refuses {key}: {reason}.")
    for key in owed_keys(item, run.board.routed_keys, signals):
        if is_final or key in signals:
            choices = " or ".join(f"--emit {key}={value}" for value in declared[key])
            raise InputError(f"The plan branches on {key}. Give {choices}.")


def _write_down(run: Run, item: Item, fork: str, decision: str) -> None:
    fields = {
        "Persona": "you",
        "Fork": fork,
        "Decision": decision,
        "Reversal": f"`leopold run --redo {item.index}`",
    }
    log_decision(run.project, f"Item {item.index}: {title(item)}", fields)


def answer(run: Run, index: int, signals: dict[str, str], note: str) -> None:
    board = run.board
    if not board.is_live:
        recover(run)
    item = board.item(index)
    record = board.record(item)
    is_final = bool(record.owed) or (item.kind == "human" and board.routing.can_start(item))
    is_question = record.state == "waiting" and not is_final
    if not (is_final or is_question or (record.state == "done" and signals)):
        raise InputError(f"Item {index} does not wait for an answer. See `leopold status`.")
    _check_signals(run, item, signals, is_final=is_final)
    said = "; ".join(filter(None, [note, *(f"{key}={value}" for key, value in signals.items())]))
    if is_question and not said:
        raise InputError(f"Item {index} asks: {record.question} Answer with --note TEXT.")

    open_records(run)
    if is_final:
        changes = load_changes(board, run.main.repository.top, record)
        ending = Ending(True, said or "approved", said or "approved", signals)
        conclude(run, item, replace(record, adopted=False, question=""), ending, changes)
    elif is_question:
        answers = [*record.answers, [record.question, said]]
        board.save(replace(record, state="open", question="", answers=answers))
    else:
        # Its routes are latched. The signal is for the items that need it.
        board.bus.write(signals, index)
        board.save(replace(record, signals=record.signals | signals))
    _write_down(run, item, record.question or item.text, said or "approved")
    run.log("answered", item=index, signals=signals, note=note, actor="user")
    update_state(run.project, awaiting_item=None, awaiting_text=None)
