import pytest

from leopold_hooks.decisions.ask import ask
from leopold_hooks.store.project import Project
from tests.support.provider import Reply, ScriptedProvider


@pytest.fixture
def provider():
    with ScriptedProvider(Reply("The test gave no script.", 500)) as provider:
        yield provider


@pytest.fixture
def project(box):
    (box.root / ".leopold").mkdir()
    return Project(str(box.root))


@pytest.fixture
def ask_triage(project):
    """The triage catalog has one question of each type: kind, severity and needs_repro."""

    def ask_triage(*questions, state="a report", **options):
        folder = project.path("decisions")
        return ask(folder, "triage", questions, state, fallback="by hand", **options)

    return ask_triage
