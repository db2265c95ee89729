"""Masks credentials in text that is about to be logged or sent to a provider.

Only the secret goes. The rest must stay readable, since a model judges a command by it.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

MASK = "***"
_SHORTEST_KNOWN = 8  # a shorter value, such as "true", occurs in ordinary text
_EXCERPT = 1000

# Every repeat below is bounded, or ends where its next match could start. That keeps time linear.
_PASSWORD = r"pass(?:word|wd|phrase)|senha|(?<=[_.-])(?:pass|pwd|pw)|(?<![a-z0-9])pass"
_CREDENTIAL = r"secret|token|credentials?|(?:api|access|private|secret|account)[_-]?key"
_KEY = r"(?<![a-z0-9])(?<!config_)key(?:_base)?|(?<=_)(?:auth|pat)"  # not git's GIT_CONFIG_KEY_0
_NAME = rf"(?:{_PASSWORD}|{_CREDENTIAL}|{_KEY})(?:_?\d\d?)?"
# In `grep 'token=' x; rm 'y'` the quote closes a string, and `$(…)` is a command: both must show.
_QUOTED = (
    r"""(?:\$?'(?![\s;&|)])[^'\n]{1,4096}+'"""
    r"""|\\"[^"\\\s]{1,4096}+\\\""""
    r"""|"(?![\s;&|)]|\$\{?\w+\}?")(?:\\.|(?!\$\()[^"`\n\\]){1,4096}+")"""
)
_BARE = r"""(?![$=])(?:\\[^"\n]|[^\s;&|<>()'"`\\])++"""
_VALUE = rf"(?:{_QUOTED}(?!\w)|{_BARE})"
# How code sorts: `key=len`, `key=lambda row: …`, `key=itemgetter(1)`.
_SORT_KEY = r"(?<![^\s(`])key=(?:(?:len|abs|int|str|lambda)\b(?![-+/=])|[a-z_.]{1,40}+[()])"
_ARGUMENTS = r"[^\n;&|]{0,300}?"
_TAKES_DASH_P = r"sshpass|(?:docker|podman|az|oc|helm registry) login|mongo(?:sh|dump|restore)?"
_READS_A_PASSWORD = r"sudo -S|chpasswd|--password-stdin|--with-token"

_NAME_HINTS = "pass|senha|pw|secret|token|credential|key|_auth|_pat"
_TOKEN_HINTS = (
    "ghp_|gho_|ghu_|ghs_|ghr_|_pat_|k_live_|k_test_|npm_|hf_"
    "|sk-|glpat-|xox|aiza|pypi-|akia|asia|eyj"
)

#: What leads up to a secret, and the secret. A rule is compiled only for a text that holds one of
#: its group's hints in any letter case, since compiling all costs more than the guard's whole run.
_RULES = {
    "private key": [
        (
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----",
            r"(?:\s*+(?:[\w+/=]{16,}+|\\n|[\w+/]*+=++))++",
        ),
    ],
    "@": [
        (
            r"""://[^\s:/@'"]{0,256}+:""",
            r"""(?!\d{1,5}[/?]|\$\{?\w+\}?@)[^\s'"]{1,256}(?=@[\w\[$])""",
        ),
        (r"https?://", r"[\w.~%-]{20,256}+(?=@)"),
    ],
    "hooks.slack|webhooks": [(r"hooks\.slack\.com/services/|/api/webhooks/", r"[\w/-]++")],
    "authorization|bearer|cookie": [
        (r"(?i:authorization[\\'\"]{0,2}: ?[\\'\"]{0,2}(?:(?:bearer|basic|token) )?+)", _BARE),
        (r"\bBearer ", r"[\w.~+/=-]{8,}+"),
        (r"(?i:cookie: )", r"""[^\s'"]++(?:(?<=;) [\w.-]{1,64}=[^\s'"]++)*+"""),
    ],
    _NAME_HINTS: [
        (rf"(?!{_SORT_KEY})(?i:{_NAME})(?:=| = )", _VALUE),
        (r"(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]{1,40}+(?<!_FILE)(?<!_PATH)=", _VALUE),
        (rf"(?i:{_PASSWORD}|{_CREDENTIAL})\\?['\"]: ?", _QUOTED),
        (rf"(?i:pass(?:word|wd|phrase)|senha|[_-](?:{_CREDENTIAL})|api[_-]?key): ", _VALUE),
        (rf"(?<![\w-])--?[\w-]{{0,40}}?(?i:{_PASSWORD}|{_CREDENTIAL}) +(?!-)", _VALUE),
        (rf"\bset [\w./:-]{{0,80}}?(?i:{_NAME}) +(?!-)", _VALUE),
    ],
    "password|identified by": [(r"(?i:\b(?:password|identified by) )", _QUOTED)],
    "-u": [
        (r"""\s(?:-u ?|--user[ =]|--proxy-user[ =])['"]?[\w.@+-]{1,256}+:(?!//|\d+\s)""", _BARE),
    ],
    "mysql|mariadb|7z": [(rf"\b(?:mysql\w{{0,8}}|mariadb|7z){_ARGUMENTS} -p", _VALUE)],
    "sshpass|login|mongo": [(rf"\b(?:{_TAKES_DASH_P})\b{_ARGUMENTS}(?<= )-p ?", _VALUE)],
    "redis-cli|sqlcmd|zip": [
        (rf"\b(?:redis-cli{_ARGUMENTS} -a|(?:sqlcmd|zip){_ARGUMENTS} -P) ", _VALUE),
    ],
    _READS_A_PASSWORD.lower(): [
        (
            r"\becho (?:-n )?",
            rf"(?=[^\n|]{{1,300}}+\|{_ARGUMENTS}(?:{_READS_A_PASSWORD})){_VALUE}",
        ),
    ],
    _TOKEN_HINTS: [
        (
            r"(?<![\w-])",
            r"(?:(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|AIza|pypi-Ag)"
            r"[\w-]{16,}+|(?:npm|hf)_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16}\b"
            r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)",
        ),
    ],
}


_GROUP_OF_HINT = {hint: group for group in _RULES for hint in group.split("|")}


def _hinted_groups(text: str) -> list[str]:
    hints = filter(text.casefold().__contains__, _GROUP_OF_HINT)
    return list(dict.fromkeys(map(_GROUP_OF_HINT.__getitem__, hints)))


def _names_a_secret(name: str) -> bool:
    if name in ("PWD", "OLDPWD"):  # every shell sets these, and they would cost the compiling
        return False
    return _NAME_HINTS in _hinted_groups(name) and re.search(rf"(?i:{_NAME})$", name) is not None


def secret_values(environment: Mapping[str, str]) -> list[str]:
    """The values of the variables that are named like credentials."""
    return [value.strip() for name, value in environment.items() if _names_a_secret(name)]


def mask_known(text: str, known: Collection[str]) -> str:
    """`known` holds values that are secret whatever they look like."""
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= _SHORTEST_KNOWN:
            text = text.replace(value, MASK)
    return text


def mask_secrets(text: str, known: Collection[str] = (), *, is_code: bool = False) -> str:
    """Masks the `known` values, and whatever looks like a credential.

    In code, a value without quotes is an expression, as in `key=len`.
    """
    text = mask_known(text, known)
    for group in _hinted_groups(text):
        for lead, secret in _RULES[group]:
            value = _QUOTED if is_code and secret == _VALUE else secret
            text = re.sub(f"({lead})(?:{value})", rf"\1{MASK}", text)
    return text


def mask_json(value: object, known: Collection[str] = ()) -> object:
    """Masks every string in a JSON value, and the whole of a field such as `"password"`."""
    if isinstance(value, dict):
        return {
            name: MASK
            if isinstance(part, str) and _names_a_secret(name)
            else mask_json(part, known)
            for name, part in value.items()
        }
    if isinstance(value, list | tuple):
        return [mask_json(part, known) for part in value]
    return mask_secrets(value, known) if isinstance(value, str) else value


def masked_excerpt(text: str, known: Collection[str] = (), length: int = _EXCERPT) -> str:
    """The masked start of a text, for a log. Masking reads on, so the cut halves no secret."""
    masked = mask_secrets(text[: length + 9 * _EXCERPT], known)
    return masked if len(masked) <= length else masked[: length - 1] + "…"
