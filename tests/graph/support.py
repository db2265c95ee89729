from leopold_hooks.graph.validate import validate
from leopold_hooks.graph.warn import warn
from leopold_hooks.parsing.plan.read import parse_plan

MIGRATION = """\
# Plan

- [ ] Add the `users.locale` column — done when: `make migrate` applies cleanly
      @scenario a fresh database → `make migrate` → the column exists
- [ ] (after: 1) @tool make migrate
      @on exit=0  -> 3
      @on exit!=0 -> 5
- [ ] (after: 2) @verify Prove that the app boots against the new schema
      @emit migrated=true
      @emit migrated=false
      @on migrated=false -> 5
- [ ] (after: 3) @gate release Review the staged diff
- [ ] (after: 2) Roll the migration back
- [ ] (after: 4) @feedback Propose follow-ups
- [ ] (after: 6) @human Decide whether this ships today
      @needs migrated
"""


def warnings_of(text):
    plan = parse_plan(text)
    has_loop = any(finding.code == "cycle" for finding in validate(plan))
    return warn(plan, lambda command: None, has_loop=has_loop)


def graph_of(text):
    """All that a run depends on, without line numbers."""
    return [
        (
            *(item.done, item.kind, item.label, item.text, item.command, item.after),
            *(item.emits, item.needs, item.scenarios),
            [(route.key, route.op, route.value, route.target) for route in item.routes],
        )
        for item in parse_plan(text).items
    ]
