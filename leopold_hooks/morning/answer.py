"""`leopold answer`: the person's word on an item that waits for it."""

from dataclasses import replace

from leopold_hooks.engine.board import Board, title
from leopold_hooks.engine.jobs import Ending
from leopold_hooks.engine.run import Run
from leopold_hooks.errors import InputError
from leopold_hooks.graph.outcomes import declared_values, owed_keys
from leopold_hooks.parsing.plan.model import Item
from leopold_hooks.store.decision_log import log_decision
from leopold_hooks.store.state import update_state


def _check_signals(board: Board, item: Item, signals: dict[str, str], *, is_final: bool) -> None:
    declared = declared_values(item)
    if unknown := sorted(signals.keys() - declared.keys()):
        known = ", ".join(declared) or "none"
        raise InputError(f"Item {item.index} declares no @emit {unknown[0]}. It declares: {known}.")
    if refused := board.bus.refusals(signals, item.index):
        key, reason = next(iter(refused.items()))
        raise InputError(f"The bus refuses {key}: {reason}.")
    for key in owed_keys(item, board.routed_keys, signals):
        if is_final or key in signals:
            choices = " or ".join(f"--emit {key}={value}" for value in declared[key])
            raise InputError(f"The plan branches on {key}. Give {choices}.")


def _write_down(board: Board, item: Item, fork: str, decision: str) -> None:
    fields = {
        "Persona": "you",
        "Fork": fork,
        "Decision": decision,
        "Reversal": f"`{board.resume_command('--redo', item.index)}`",
    }
    log_decision(board.project, f"Item {item.index}: {title(item)}", fields)


def answer(run: Run, index: int, signals: dict[str, str], note: str) -> None:
    board = run.board
    if not board.is_live:
        run.settler.recover()
    item = board.item(index)
    record = board.record(item)
    is_final = (
        record.doubted
        or bool(record.owed)
        or (item.traits.asks_person and board.routing.can_start(item))
    )
    is_question = record.state == "waiting" and not is_final
    if not (is_final or is_question or (record.state == "done" and signals)):
        raise InputError(f"Item {index} does not wait for an answer. See `leopold status`.")
    _check_signals(board, item, signals, is_final=is_final)
    said = "; ".join(filter(None, [note, *(f"{key}={value}" for key, value in signals.items())]))
    if is_question and not said:
        raise InputError(f"Item {index} asks: {record.question} Answer with --note TEXT.")

    run.open_records()
    if is_final:
        changes = run.jobs.saved.load(record)
        ending = Ending(True, said or "approved", said or "approved", signals)
        run.settler.conclude(item, record, ending, changes)
    elif is_question:
        board.save(record.answered(said))
    else:
        # Its routes are latched. The signal is for the items that need it.
        board.bus.write(signals, index)
        board.save(replace(record, signals=record.signals | signals))
    _write_down(board, item, record.question or item.text, said or "approved")
    board.log("answered", item=index, signals=board.shown(signals), note=note, actor="user")
    update_state(board.project, awaiting_item=None, awaiting_text=None)
