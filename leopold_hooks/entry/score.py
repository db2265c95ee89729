"""Scores one command for `leopold-permission`, which starts this and may kill it."""

import json
import os
import sys
from importlib import import_module

from leopold_hooks.decisions.record import record
from leopold_hooks.decisions.scoring import QUESTION, ask_for_score, read_score
from leopold_hooks.store.catalogs import PERMISSION
from leopold_hooks.store.project import Project

_LOADED_LATE = ("jsonschema", "leopold_hooks.decisions.transport")


def main() -> None:
    for name in _LOADED_LATE:
        import_module(name)
    print(flush=True)  # the provider's time begins here
    request = json.load(sys.stdin)
    project = Project(request.pop("root"))
    result = ask_for_score(project, **request)
    scoring = read_score(result)
    # The verdict goes first, so that a slow or full disk cannot cost a refusal.
    print(json.dumps(vars(scoring)), flush=True)
    record(project, PERMISSION, result, request["command"], [QUESTION] if scoring.refusal else [])
    os._exit(0)  # the agent would wait while the interpreter unloads two large libraries


if __name__ == "__main__":
    main()
