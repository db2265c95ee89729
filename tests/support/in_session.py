"""Plays the client's part in an in-session run, by calling the Stop hook."""

import json
import re


def token_in(prompt):
    return re.search(r"leopold-[0-9a-f]+", prompt)[0]


def stop(box, message, session="mine", **more):
    """What the hook answers at the end of a turn."""
    text = getattr(message, "text", message)
    payload = {"session_id": session, "cwd": str(box.root), "last_assistant_message": text}
    return json.loads(box.run("leopold-continue", stdin=json.dumps(payload | more)).stdout or "{}")


def claim(box):
    return stop(box, token_in(box.leopold("start", "--run").stdout))
