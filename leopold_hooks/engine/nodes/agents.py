"""Runs an agent item in headless sessions: a fresh one for each attempt."""

from dataclasses import replace

from leopold_hooks.engine.nodes.exchange import Exchange, Reviewer
from leopold_hooks.engine.running.run import READ_ONLY, Ending, Job, Run
from leopold_hooks.engine.runtime.sessions import Session, SessionError
from leopold_hooks.git.trees import capture, changes_between, tree_with
from leopold_hooks.harness.session import Request
from leopold_hooks.store.run_folder import read_excerpt


def _set_up_worktree(run: Run, job: Job) -> Ending | None:
    """What the set-up command leaves in the worktree is not the item's work."""
    command, top = run.settings.worktree_setup, job.repository.top
    log = run.board.folder.log_path(job.key, "setup")
    start = capture(job.repository).files
    run.progress.show(job.task, "worktree_setup")
    if run.shell(command, job.cwd, log) != 0:
        output = read_excerpt(log, 2000)
        return Ending(ok=False, summary=f"worktree_setup failed: {output}", output=output)
    job.before = tree_with(
        top, job.before, changes_between(top, start, capture(job.repository).files)
    )
    run.board.save(replace(run.board.records[job.key], before=job.before))
    return None


def _attempt(run: Run, job: Job, exchange: Exchange) -> Ending:
    step: str | Ending = exchange.open()
    access, settings = READ_ONLY.get(job.item.kind, "write"), run.settings
    model = settings.model if access == "write" else settings.review_model or settings.model
    request = Request("", job.cwd, access, model=model, effort=exchange.effort.level)
    session = Session(run, job.task, request)
    try:
        while isinstance(step, str):
            run.progress.show(job.task, f"{run.client().name} is working")
            step = exchange.hear(session.say(step))
    except SessionError as error:
        return exchange.end(str(error))
    return step


def _reviewer(run: Run) -> Reviewer | None:
    if not run.settings.review:
        return None
    from leopold_hooks.engine.nodes.review import review  # jsonschema is slow to load

    return review


def run_agent(run: Run, job: Job) -> Ending:
    if job.is_apart and run.settings.worktree_setup and (failure := _set_up_worktree(run, job)):
        return failure
    exchange = Exchange(run, job, reviewer=_reviewer(run))
    while exchange.retries(ending := _attempt(run, job, exchange)):
        pass
    return ending
