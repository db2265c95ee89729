"""`leopold-graph`, the pre-commit hook: `leopold graph` with a quicker start."""

import os
import sys

from leopold_hooks.errors import INTERRUPTED, LeopoldError
from leopold_hooks.plan_view import FORMS, complain, show_plans

_SWITCHES = {f"--{name}": name for name in (*FORMS, "strict", "fix", "hook")}


def main() -> int:
    words = sys.argv[1:]
    paths = [word for word in words if word not in _SWITCHES]
    if any(path.startswith("-") for path in paths):
        # Options with a value, help and usage errors are rare enough to pay for click.
        leopold = [sys.executable, "-P", "-m", "leopold_hooks.cli.main"]
        os.execv(sys.executable, [*leopold, "graph", *words])
    try:
        status = show_plans(paths, {_SWITCHES[word] for word in words if word in _SWITCHES})
    except (LeopoldError, OSError) as error:
        return complain(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    os._exit(status)  # all output is flushed, and tearing the interpreter down takes time
