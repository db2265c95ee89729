"""Whether a task is worth a planner's session, from its words in English and Portuguese."""

import re
import unicodedata

from leopold_hooks.parsing.settings import Settings

_MOST_VERBS, _MOST_FILES, _MOST_SEQUENCERS = 5, 3, 2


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
_SEQUENCER = re.compile(
    r"\b(?:then|after(?:wards?)?|finally|lastly"
    r"|depois|em seguida|por fim|por ultimo|apos|entao|finalmente)\b"
)
_FILE = re.compile(
    r"\w\.(?:go|tsx?|[mc]?jsx?|pyi?|rb|rs|java|kt|swift|php|cs|c|h|cc|cpp|hpp|exs?|lua|dart|scala"
    r"|sh|sql|proto|tf|md|rst|txt|ya?ml|json|toml|ini|cfg|xml|csv|html|s?css|vue|svelte|mod|lock)$"
    r"|(?:^|/)(?:docker|make|gem|rake|just|jenkins|proc)file$"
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
