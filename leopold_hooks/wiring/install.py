"""`leopold init` adds what a project lacks, and `uninstall` takes out that and nothing else."""

from collections.abc import Iterator
from pathlib import Path

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.hooks.install import hooks_status, install_push_hook, remove_hooks
from leopold_hooks.harness.clients import NONE_INSTALLED
from leopold_hooks.harness.registry import CLIENTS
from leopold_hooks.lock import live_driver, turn_off
from leopold_hooks.store.settings import is_always_locked
from leopold_hooks.store.starter import missing_starters, starter_text
from leopold_hooks.store.state import State
from leopold_hooks.wiring import agent_hooks, plan_hook
from leopold_hooks.wiring.edits import Edit, read_text, require_writable
from leopold_hooks.wiring.plan_hook import Source
from leopold_hooks.wiring.receipt import Receipt, project_receipt
from leopold_hooks.wiring.site import Site, shown


class Installation:
    """Making one reads and checks everything. Only `apply` writes."""

    def __init__(
        self, site: Site, choice: str | None, *, pre_commit: bool, source: Source | None
    ) -> None:
        self._site = site
        self._pre_commit = pre_commit
        self._receipt = project_receipt(site)
        wanted = [
            CLIENTS[each].loads_files_of or each for each in agent_hooks.chosen_clients(choice)
        ]
        self._receipt.note_chosen(wanted if choice else ())
        # Those that are wired already are kept, so that running `init` again repairs them.
        self._harnesses = [
            name for name in CLIENTS if name in wanted or agent_hooks.wired_files(site, name)
        ]
        edits = [
            *_starter_edits(site),
            *agent_hooks.wiring_edits(site, self._receipt, self._harnesses),
            *(plan_hook.adding_edits(site, self._receipt, source) if pre_commit else ()),
        ]
        self._edits = [edit for edit in edits if edit.changes_file]
        for edit in self._edits:
            require_writable(edit.path)

    def changes(self) -> list[str]:
        """A line for each file. Git's hooks are not among them."""
        return [edit.line for edit in self._edits]

    def apply(self) -> None:
        project = self._site.project
        # The receipt goes first, so that an install that is cut short can be taken out.
        self._receipt.save()
        for edit in self._edits:
            edit.apply()
        if self._pre_commit:
            plan_hook.install(self._site, self._receipt)
            self._receipt.save()
        install_push_hook(project.root, always_locked=is_always_locked(project))

    def advice(self) -> Iterator[str]:
        """What is left for the person to do."""
        site = self._site
        yield from self._advice_on_clients()
        yield from plan_hook.staging_advice(site, self._edits)
        if self._pre_commit and not plan_hook.runs_on_commit(site):
            yield plan_hook.advice(site)
        if not (hooks := hooks_status(site.project.root)).is_on:
            yield f"{hooks.reason}\n{hooks.lines_to_add}".strip()

    def _advice_on_clients(self) -> Iterator[str]:
        site, changed = self._site, {edit.path for edit in self._edits}
        if not self._harnesses:
            yield (
                f"{NONE_INSTALLED}, so no agent hooks were wired. "
                "Run `leopold init` again once one is."
            )
        for harness in self._harnesses:
            if not agent_hooks.file_to_wire(site.top, harness):
                client = CLIENTS[harness]
                name = shown(site.top / client.project_files[0])
                yield (
                    f"{name} is tracked, so your own {client.title} has no hooks; `leopold run` "
                    f"brings its own. To wire it: git rm --cached {name} && leopold init"
                )
        yield from agent_hooks.trust_advice(
            name for name in self._harnesses if changed & {*agent_hooks.wired_files(site, name)}
        )


def _starter_edits(site: Site) -> Iterator[Edit]:
    for name in missing_starters(site.project):
        path = Path(site.project.path(name))
        yield Edit(path, read_text(path) if path.is_file() else None, starter_text(name))


def uninstall(site: Site) -> list[str]:
    """Returns the lines of the report."""
    project, receipt = site.project, project_receipt(site)
    if (pid := live_driver(project)) is not None:
        raise LeopoldError(f"A driver is running here (process {pid}). Run `leopold stop` first.")
    for edit in _removals(site, receipt):
        require_writable(edit.path)
    notes = []
    if State(project).is_locked:
        turn_off(project, "uninstalled")
        notes.append("The lock is off.")
    remove_hooks(project.root)
    edits = _removals(site, receipt)  # afresh, since git's hooks have lines in `info/exclude` too
    if receipt.has_other_projects:
        notes.append("What other projects of this repository use stays in place.")
    else:
        notes += plan_hook.uninstall(site, receipt, edits)
    for edit in edits:
        edit.apply()
    receipt.forget(edit.path for edit in edits)
    return [*(edit.line for edit in edits), *notes, *plan_hook.staging_advice(site, edits)]


def _removals(site: Site, receipt: Receipt) -> list[Edit]:
    edits = [*agent_hooks.unwiring_edits(site, receipt), *plan_hook.removing_edits(site, receipt)]
    return [edit for edit in edits if edit.changes_file]
