"""How many items feedback has added. `state.json` keeps the count, so a resume inherits it."""

from leopold_hooks.store.files import exclusive
from leopold_hooks.store.lock import update_state
from leopold_hooks.store.project import Project
from leopold_hooks.store.state import State

BUDGET = 3


def _spent(state: State) -> int:
    """A count that cannot be read allows nothing."""
    spent = state.fields.get("amendments_added") or 0
    return spent if isinstance(spent, int) and spent >= 0 else BUDGET


def amendments_left(project: Project) -> int:
    return max(BUDGET - _spent(State(project)), 0)


def spend_amendment(project: Project) -> None:
    with exclusive(project):
        update_state(project, amendments_added=_spent(State(project)) + 1)


def open_budget(project: Project, plan: str, *, anew: bool) -> None:
    """Make the count this plan's. Another plan's count waits until that plan is resumed."""
    with exclusive(project):
        state = State(project)
        spent = dict(state.fields.get("amendments_of_other_plans", {}))
        spent[state.fields.get("amendments_plan", plan)] = _spent(state)
        own = spent.pop(plan, 0)
        update_state(
            project,
            amendments_added=0 if anew else own,
            amendments_plan=plan,
            amendments_of_other_plans={name: n for name, n in spent.items() if n} or None,
        )
