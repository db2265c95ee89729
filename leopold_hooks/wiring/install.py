"""`leopold init` adds what a project lacks, and `uninstall` takes out that and nothing else."""

from collections.abc import Iterator
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.install import hooks_status, install_push_hook, remove_hooks
from leopold_hooks.harness.clients import NONE_INSTALLED, installed_clients
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.lock import live_driver, turn_off
from leopold_hooks.store.starter import missing_starters, write_starter
from leopold_hooks.store.state import State
from leopold_hooks.wiring import agent_hooks, plan_hook
from leopold_hooks.wiring.edits import Edit, require_writable
from leopold_hooks.wiring.plan_hook import Source
from leopold_hooks.wiring.receipt import Receipt
from leopold_hooks.wiring.site import Site, shown


def _harnesses(site: Site, choice: str | None) -> list[str]:
    """Those that are wired already are always kept, so that running `init` again repairs them."""
    chosen = installed_clients() if choice is None else CLIENTS if choice == "all" else [choice]
    wanted = {CLIENTS[name].loads_files_of or name for name in chosen}
    return [name for name in CLIENTS if name in wanted or agent_hooks.wired_files(site, name)]


class Installation:
    """Making one reads and checks everything. Only `apply` writes."""

    def __init__(
        self, site: Site, harness: str | None, *, pre_commit: bool, source: Source | None
    ) -> None:
        self._site = site
        self._pre_commit = pre_commit
        self._receipt = Receipt(site)
        self._harnesses = _harnesses(site, harness)
        self._starters = missing_starters(site.project)
        edits = list(agent_hooks.wiring_edits(site, self._receipt, self._harnesses))
        if pre_commit:
            edits.append(plan_hook.adding_edit(site, self._receipt, source))
        self._edits: list[Edit] = [edit for edit in edits if edit.after != edit.before]
        for _, path in self._writes():
            require_writable(path)

    def _writes(self) -> Iterator[tuple[str, Path]]:
        yield from (("create", Path(self._site.project.path(name))) for name in self._starters)
        for edit in self._edits:
            yield "create" if edit.before is None else "update", edit.path

    def changes(self) -> list[str]:
        """A line for each file. Git's hooks are not among them."""
        return [f"  {verb}  {shown(path)}" for verb, path in self._writes()]

    def apply(self) -> None:
        # The receipt goes first, so that an install that is cut short can be taken out.
        self._receipt.save()
        for name in self._starters:
            write_starter(self._site.project, name)
        for edit in self._edits:
            edit.apply()
        if self._pre_commit:
            plan_hook.install(self._site, self._receipt)
            self._receipt.save()
        install_push_hook(self._site.project.root)

    def advice(self) -> Iterator[str]:
        """What is left for the person to do."""
        site, changed = self._site, [edit.path for edit in self._edits]
        if not self._harnesses:
            yield (
                f"{NONE_INSTALLED}, so no agent hooks were wired. "
                "Run `leopold init` again once one is."
            )
        for harness in self._harnesses:
            client = CLIENTS[harness]
            if not agent_hooks.file_to_wire(site.top, harness):
                name = shown(site.top / client.project_files[0])
                yield (
                    f"{name} is tracked, so your own {client.title} has no hooks; `leopold run` "
                    f"brings its own. To wire it: git rm --cached {name} && leopold init"
                )
            if client.asks_for_trust and {*changed} & {*agent_hooks.wired_files(site, harness)}:
                yield (
                    f"{client.title} skips hooks that you have not trusted. "
                    f"Start `{client.program}` here and trust them."
                )
        yield from plan_hook.staging_advice(site, self._edits)
        if self._pre_commit and not plan_hook.runs_on_commit(site):
            yield plan_hook.advice(site)
        if not (hooks := hooks_status(site.project.root)).is_on:
            yield f"{hooks.reason}\n{hooks.lines_to_add}".strip()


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
