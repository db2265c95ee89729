"""How much effort an item's wording calls for, in English and Portuguese."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

LEVELS = ("low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Effort:
    level: str
    critical: bool
    reason: str
    source: Literal["keywords", "model"] = "keywords"


def _words(listing: str) -> re.Pattern[str]:
    """In a listing `*` stands for any ending and `_` for a space. Accents are left out."""
    spellings = "|".join(listing.split()).replace("*", r"\w*").replace("_", r"[\s-]+")
    return re.compile(rf"\b(?:{spellings})\b")


_SHARPEST = _words(
    """
    payments? payouts? billing refund* migrat* (?:en|de)crypt* cryptograph* irreversibl*
    drop(?:s|ped|ping)?_(?:the_)?(?:tables?|databases?|columns?)
    pagamentos? cobrancas? faturamentos? reembols* estorn* migra(?:c*|r|m|ndo|d[oa]s?)? migre
    (?:des)?criptograf* irreversive*
    """
)
_RISKY = _words(
    """
    money invoic* pric(?:e|es|ing) subscriptions? credit_cards? wallets? ledgers?
    auth[nz]? oauth* authenticat* authori[sz]* logins? log_in sign_in identit(?:y|ies)
    permissions? rbac sso jwts? passwords? secrets? credentials? (?:api|private)_keys?
    (?:access|refresh|session|api)_tokens? security vulnerab*
    schemas? delet* purg* wip(?:e|es|ed|ing) destroy* (?:re)?deploy* production rollbacks?
    dinheiro faturas? precos? cart(?:ao|oes)_de_credito autentic* autoriz* identidades?
    permiss(?:ao|oes) senhas? segredos? credencia* seguranca esquemas?
    exclu(?:ir|a|i|sao|soes|id[oa]s?|indo) apag(?:ar|a|ue|ad[oa]s?|ando) implant* producao
    """
)
_COSMETIC = _words(
    """
    typos? (?:mis)?spelling (?:re)?wording reword* whitespace indentation formatting reformat*
    docs? documentation docstrings? readmes? changelogs? comments? renam* cosmetic*
    digitacao ortograf* formatacao indentacao documentacao comentarios? renome*
    """
)
# "Implement the parser and update the docs" is not a change to the docs.
_SUBSTANTIAL = _words(
    "implement* refactor* build* features? endpoints? refator* constru* funcionalidades?"
)
_HIGH_RISK = _words(
    r"""
    (?<!not\s)(?<!not\sa\s)high_(?:risk|stakes) risk(?:_level)?:?_high (?:safety|mission)_critical
    (?<!nao\se\sde\s)alto_risco risco:?_alto
    """
)
_PATH = re.compile(r"[/\\]|\.\w")


def _prose(text: str) -> str:
    """Without case, accents and paths: `docs/auth.md` says nothing of documentation or identity."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("*", ""))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(word for word in plain.split() if not _PATH.search(word))


def effort_by_keywords(item_text: str, charter: str) -> Effort:
    prose = _prose(item_text)
    for level, words in (("max", _SHARPEST), ("high", _RISKY)):
        if found := words.search(prose):
            return Effort(level, True, f'risk word "{found[0]}"')
    if (found := _COSMETIC.search(prose)) and not _SUBSTANTIAL.search(prose):
        return Effort("low", False, f'cosmetic word "{found[0]}"')
    if _HIGH_RISK.search(_prose(charter)):
        return Effort("high", False, "the charter declares high risk")
    return Effort("medium", False, "no keyword")
