"""`leopold uninstall`: takes out what `init` put in, and nothing else."""

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.backstop import remove_hooks
from leopold_hooks.store.driver_seat import live_driver
from leopold_hooks.store.state import State
from leopold_hooks.wiring import agent_hooks, plan_hook
from leopold_hooks.wiring.edits import Edit, require_writable
from leopold_hooks.wiring.lock import turn_off
from leopold_hooks.wiring.receipt import Receipt
from leopold_hooks.wiring.site import Site, shown


def _edits(site: Site, receipt: Receipt) -> list[Edit]:
    edits = [*agent_hooks.unwiring_edits(site, receipt), plan_hook.removing_edit(site, receipt)]
    return [edit for edit in edits if edit and edit.after != edit.before]


def _unhook_pre_commit(site: Site, receipt: Receipt, edits: list[Edit]) -> list[str]:
    plan_hook.forget_program(site)
    if plan_hook.has_own_line(site):
        return [f"Take the {plan_hook.HOOK_ID} line out of {shown(plan_hook.hook_file(site))}."]
    if not receipt.installed_pre_commit:
        return []
    if any(edit.path.name == plan_hook.CONFIG and not receipt.is_as_found(edit) for edit in edits):
        return [f"pre-commit stays installed, since you have changed {plan_hook.CONFIG}."]
    plan_hook.uninstall(site)
    return []


def uninstall(site: Site) -> list[str]:
    """Returns the lines of the report."""
    project, receipt = site.project, Receipt(site)
    if (pid := live_driver(project)) is not None:
        raise LeopoldError(f"A driver is running here (process {pid}). Run `leopold stop` first.")
    for edit in _edits(site, receipt):
        require_writable(edit.path)
    notes = []
    if State(project).is_locked:
        turn_off(project, "uninstalled")
        notes.append("The lock is off.")
    remove_hooks(project.root)
    edits = _edits(site, receipt)  # afresh, since git's hooks have lines in `info/exclude` too
    if receipt.has_other_projects:
        notes.append("What other projects of this repository use stays in place.")
    else:
        notes += _unhook_pre_commit(site, receipt, edits)
    for edit in edits:
        edit.apply()
    receipt.forget(edit.path for edit in edits)
    files = [f"  {'delete' if e.after is None else 'update'}  {shown(e.path)}" for e in edits]
    return [*files, *notes, *plan_hook.staging_advice(site, edits)]
