"""How hard an agent should think about an item: by its keywords, unless a model is sure."""

import os
import re
import time
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from leopold_hooks.git.run import GitError, GitTimeoutError, git
from leopold_hooks.store.catalogs import ROUTING, decisions_folder, has_catalog
from leopold_hooks.store.project import Project

if TYPE_CHECKING:
    from leopold_hooks.decisions.result import Result

LEVELS = ("low", "medium", "high", "xhigh", "max")
_PATH = re.compile(r"[/\\]|\.\w")
__all__ = ["Effort", "route_effort"]
_QUESTIONS = ("effort", "irreversible", "cosmetic")
_CHARTER_EXCERPT = 2000
_MOST_FILES = 20
_SEARCH_SECONDS = 2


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


def _named_files(root: Path, item_text: str) -> list[str]:
    """Only what exists in the project, so that an invented path is no evidence."""
    words = dict.fromkeys(word.rstrip(".") for word in re.findall(r"[\w./@+-]{1,255}", item_text))
    paths = [word for word in words if ("/" in word or "." in word) and Path(word).name]
    inside = [path for path in paths if not path.startswith("/") and ".." not in path.split("/")]
    return [path for path in inside if os.path.exists(root / path)][:_MOST_FILES]


def _reference_counts(root: str, files: list[str]) -> dict[str, int]:
    """How many other tracked files mention each. Code counts better than a model does."""
    counts = {}
    deadline = time.monotonic() + _SEARCH_SECONDS
    for path in files:
        search = ("grep", "-lwIF", "-e", Path(path).stem, "--", ":!.leopold", f":!{path}")
        try:
            counts[path] = len(git(root, *search, deadline=deadline).splitlines())
        except GitTimeoutError:
            break
        except GitError:  # which is how `git grep` says that nothing matches
            counts[path] = 0
    return counts


def _moves(result: "Result[Effort]") -> dict[str, str | bool]:
    """The new value for each answer that moves the verdict. Lowering scrutiny has its own bar."""
    level, critical = result.fallback.level, result.fallback.critical
    moves: dict[str, str | bool] = {}
    rank = LEVELS.index(level)
    if (higher := result.choice("effort", "raise")) in LEVELS[rank + 1 :]:
        moves["effort"] = level = str(higher)
    elif (lower := result.choice("effort", "lower")) in LEVELS[:rank]:
        moves["effort"] = level = str(lower)
    if result.noul("irreversible", "lower" if critical else "raise") == (not critical):
        moves["irreversible"] = critical = not critical
    # "This is smaller than it looks" is the one answer that could take scrutiny off a risk.
    if not critical and level != "low" and result.noul("cosmetic", "lower"):
        moves["cosmetic"] = "low"
    return moves


def _moved(before: Effort, moves: dict[str, str | bool], credit: str) -> Effort:
    level = str(moves.get("cosmetic") or moves.get("effort") or before.level)
    critical = bool(moves.get("irreversible", before.critical))
    changes = [f"effort {before.level}->{level}"] if level != before.level else []
    if critical != before.critical:
        changes.append("critical" if critical else "not critical")
    if not changes:
        return before
    return Effort(
        level, critical, f"{credit}: {', '.join(changes)} (was: {before.reason})", "model"
    )


def route_effort(project: Project, item_text: str, charter: str) -> Effort:
    by_keywords = effort_by_keywords(item_text, charter)
    if not has_catalog(project, ROUTING):
        return by_keywords
    files = _named_files(Path(project.root), item_text)
    state = {
        "item": item_text,
        "files": files,
        "references": _reference_counts(project.root, files),
        "charter_excerpt": charter[:_CHARTER_EXCERPT],
    }
    from leopold_hooks.decisions.ask import ask  # slow to load, and most projects ask no model
    from leopold_hooks.decisions.record import record

    result = ask(decisions_folder(project), ROUTING, _QUESTIONS, state, fallback=by_keywords)
    moves = _moves(result)
    record(project, ROUTING, result, item_text, acted=moves)
    return _moved(by_keywords, moves, result.credit)
