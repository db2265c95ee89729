"""Scripts for the model that follow the driver's prompts."""

import json
import re

from tests.support.model import Text


def report(status="done", summary="did it", prose="", **fields):
    lines = {"status": status, "summary": summary, **fields}
    block = "".join(f"{name.upper().replace('_', '-')}: {text}\n" for name, text in lines.items())
    return Text(f"{prose}\n```leopold-status\n{block}```")


def verdict(*issues):
    blocking = [{"file": "app.py", "issue": issue, "severity": "blocking"} for issue in issues]
    return Text(json.dumps({"ok": not issues, "blocking": blocking, "summary": "looked"}))


def item_of(prompt):
    return int(re.search(r"^## Item (\d+)$", prompt, re.MULTILINE)[1])


def is_review(conversation):
    return "## Your verdict" in conversation.prompt


def by_item(scripts, reviews=()):
    """Each item's turns in order, over all its sessions. Reviews pass once `reviews` is used up."""
    turns = {index: list(script) for index, script in scripts.items()}
    reviews = list(reviews)

    def respond(conversation):
        if is_review(conversation):
            return reviews.pop(0) if reviews else verdict()
        # In one long session, the latest item is the one in hand.
        index = item_of(next(p for p in reversed(conversation.prompts) if "## Item " in p))
        turn = turns[index].pop(0) if turns.get(index) else report()
        return turn(conversation) if callable(turn) else turn

    return respond
