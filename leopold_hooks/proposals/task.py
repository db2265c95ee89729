"""`leopold run --task`: whether a task is worth a planner's session, and a plan of its own."""

import re
import unicodedata

from leopold_hooks.errors import LeopoldError
from leopold_hooks.git.repository import require_repository
from leopold_hooks.harness.clients import find_client
from leopold_hooks.lock import refuse_if_in_session, take_seat
from leopold_hooks.parsing.plan.edit import append_item
from leopold_hooks.parsing.settings import Settings
from leopold_hooks.parsing.steps import Steps
from leopold_hooks.parsing.text import one_line
from leopold_hooks.parsing.work_line import why_not_plain
from leopold_hooks.progress import Progress
from leopold_hooks.prompt_text import fenced
from leopold_hooks.proposals.planner import (
    Ask,
    as_own_plan,
    ask_planner,
    log_planned,
    require_task,
)
from leopold_hooks.proposals.wording import describe_placement
from leopold_hooks.store.project import Project
from leopold_hooks.store.run_folder import ensure_ignored, write_task_plan

_MOST_VERBS, _MOST_FILES, _MOST_SEQUENCERS = 5, 3, 2
_SEQUENCER = re.compile(
    r"\b(?:then|after(?:wards?)?|finally|lastly"
    r"|depois|em seguida|por fim|por ultimo|apos|entao|finalmente)\b"
)
_FILE = re.compile(
    r"\w\.(?:go|tsx?|[mc]?jsx?|pyi?|rb|rs|java|kt|swift|php|cs|c|h|cc|cpp|hpp|exs?|lua|dart|scala"
    r"|sh|sql|proto|tf|md|rst|txt|ya?ml|json|toml|ini|cfg|xml|csv|html|s?css|vue|svelte|mod|lock)$"
    r"|(?:^|/)(?:docker|make|gem|rake|just|jenkins|proc)file$"
)


def _by_form(listing: str) -> dict[str, str]:
    """Each form of `criar/crie` stands for the first, so that a word counts once."""
    return {form: word.partition("/")[0] for word in listing.split() for form in word.split("/")}


_VERBS = _by_form(
    """
    add build change configure convert create debug delete deploy design document extract fix
    generate implement install integrate merge migrate move optimize/optimise refactor remove rename
    replace rewrite run split test update upgrade validate verify write
    adicionar/adicione alterar/altere apagar/apague atualizar/atualize compilar configurar
    consertar/conserte construir/construa converter/converta corrigir/corrija criar/crie
    deletar depurar/depure documentar/documente escrever/escreva excluir/exclua executar
    extrair/extraia gerar/gere implantar/implante implementar/implemente instalar/instale
    integrar/integre migrar/migre mover/mova otimizar/otimize publicar/publique refatorar/refatore
    reescrever/reescreva remover/remova renomear/renomeie rodar/rode substituir/substitua
    testar/teste validar/valide verificar/verifique
    """
)


def complexity(task: str) -> int:
    """0 to 10: the distinct verbs, files and sequencers. A word in a file's name is no verb."""
    letters = unicodedata.normalize("NFKD", task.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    words = [word.rstrip(".-") for word in re.findall(r"[\w./-]+", plain)]
    files = {word.removeprefix("./") for word in words if _FILE.search(word)}
    verbs = {_VERBS[word] for word in words if word in _VERBS}
    prose = " ".join(word for word in words if word.isalpha())
    sequencers = set(_SEQUENCER.findall(prose))
    return (
        min(len(verbs), _MOST_VERBS)
        + min(len(files), _MOST_FILES)
        + min(len(sequencers), _MOST_SEQUENCERS)
    )


def plans_first(task: str, settings: Settings) -> bool:
    if settings.plan_first == "auto":
        return complexity(task) >= settings.plan_first_threshold
    return settings.plan_first == "always"


def describe_approach(task: str, settings: Settings) -> str:
    how = "is planned first" if plans_first(require_task(task), settings) else "runs as one item"
    why = f"plan_first is {settings.plan_first}"
    if settings.plan_first == "auto":
        why = f"its complexity is {complexity(task)}, the threshold {settings.plan_first_threshold}"
    return f"The task {how}: {why}."


def _as_one_item(task: str) -> str:
    """What would not stay text on the item's line goes whole into a code block below it."""
    if why_not_plain(task) is None:
        return append_item("", task)
    opening = one_line(task, 100)
    headline = "Do the task below" if why_not_plain(opening) else opening
    return append_item("", f"{headline}\n{fenced(task)}")


def _as_steps(project: Project, steps: Steps, progress: Progress) -> str:
    """Nobody looks at these before they run, so a plan with a hole in it does not run."""
    text, placements = as_own_plan(project, steps, f"# {steps.summary}\n\n".replace("<!--", ""))
    if left_out := [
        placement for placement in placements if placement.refusal and not placement.refusal.twin
    ]:
        for placement in left_out:
            progress.say(describe_placement(placement), "yellow")
        raise LeopoldError(
            "Nothing was started, since a step is refused. Try again, "
            "or use `leopold plan` to choose among the steps."
        )
    return text


def plan_task(project: Project, settings: Settings, task: str, ask: Ask, progress: Progress) -> str:
    """Write the task's plan, and return its path. What planning costs comes off the budget."""
    task = require_task(task)
    # Whatever would keep the run from starting must show before a planner is paid.
    require_repository(project.root)
    refuse_if_in_session(project)
    ensure_ignored(project)
    with take_seat(project):
        find_client(settings.harness, project.root)
    if not plans_first(task, settings):
        return write_task_plan(project, _as_one_item(task))
    planned = ask_planner(project, task, ask, progress)
    log_planned(project, planned)
    if settings.budget_usd is not None:
        settings.budget_usd = max(settings.budget_usd - planned.usd, 0)
    if settings.budget_tokens is not None:
        settings.budget_tokens = max(settings.budget_tokens - planned.tokens, 0)
    return write_task_plan(project, _as_steps(project, planned.steps, progress))
